"""How soon the command line refuses input that is past each limit, under a memory cap.

python -m benchmarks.limits [WORD]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from knobs import yaml_file
from knobs.kinds.prompt import MAX_CHARACTERS
from knobs.schema import MAX_KNOBS, MAX_VALUES
from visits import limits

CAP = 10**9
SHEET = {"trap_type": "stopped_med", "plan": "Rest."}
MODELS = 'models: {m: {model: hosted_vllm/m, api_base: "http://127.0.0.1:9/v1"}}\n'
SCORE = "score notes {} good.csv --metric rouge_1"

Write = Callable[[Path], object]
Case = tuple[str, str, Write]
"""A name, the command with {} for the input, and what writes the input."""


def repeated(head: str, part: str, times: int, tail: str = "") -> Callable[[Path], None]:
    """Each `@` in `part` stands for its number."""

    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write(head)
            file.writelines(part.replace("@", str(number)) for number in range(times))
            file.write(tail)

    return write


def sparse(size: int, path: Path) -> None:
    path.touch()
    os.truncate(path, size + 1)


def beside(name: str, write: Write, **others: str) -> Callable[[Path], None]:
    """A folder with one such file, and the `others`, whose last `_` stands for a dot."""

    def fill(folder: Path) -> None:
        folder.mkdir()
        write(folder / name)
        for other, text in others.items():
            (folder / ".".join(other.rsplit("_", 1))).write_text(text)

    return fill


def packed(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book, book.open("x", "w") as part:
        part.writelines([bytes(10**6)] * (limits.MAX_TABLE_BYTES // 10**6 + 1))


def long_parquet(path: Path) -> None:
    import pyarrow.parquet

    cells = list(map(str, range(limits.MAX_VISITS + 1)))
    pyarrow.parquet.write_table(pyarrow.table({"id": cells, "note": cells}), path)


def crowd(folder: Path) -> None:
    folder.mkdir()
    for number in range(limits.MAX_VISITS + 1):
        (folder / f"{number}.txt").touch()


def tables() -> Iterator[Case]:
    head, rows, text = "id,note\n", limits.MAX_VISITS + 1, "It’s a dry cough. " * 200
    inputs: dict[str, Write] = {
        "bytes.csv": partial(sparse, limits.MAX_TABLE_BYTES),
        "unpacked.xlsx": packed,
        "rows.csv": repeated(head, f"@,{text[:350]}\n", rows),
        "heavy.csv": repeated(head, f"@,{text[:3500]}\n", rows),
        "heavy.jsonl": repeated("", f'{{"id": @, "note": "{text[:3400]}"}}\n', rows),
        "heavy.json": repeated("[", f'{{"id": @, "note": "{text[:3400]}"}},', rows, "]"),
        "rows.parquet": long_parquet,
        "empty-rows.csv": repeated(head, ",\n", limits.MAX_EMPTY_ROWS + 1),
        "columns.csv": repeated("id,note", ",c@", limits.MAX_COLUMNS),
        "titles.csv": repeated("", "Title\n", limits.MAX_TITLE_ROWS + 1, f"{head}a,b"),
        "cell.csv": repeated(f"{head}a,", "x", limits.MAX_TEXT_CHARACTERS + 1),
        "row.csv": repeated(f"{head}a,😀", "x" * 10**6, 190),
        "id.csv": repeated(head, "x", limits.MAX_ID_CHARACTERS + 1, ",b"),
        "nesting.jsonl": repeated('{"id": ', "[", 100_000),
    }
    for name, write in inputs.items():
        yield name, SCORE, write


def folders() -> Iterator[Case]:
    asr, check = "score asr good.csv {}", "panel --check {}"
    turn = "SPEAKER a 1 @ 1 <NA> <NA> s@ <NA> <NA>\n"
    yield "files", asr, crowd
    yield "transcript-bytes", asr, beside("a.txt", partial(sparse, limits.MAX_TEXT_BYTES))
    yield "transcript-length", asr, beside("a.txt", repeated("", "Doctor: Hi.\n", 1_600_000))
    yield "speakers", asr, beside("a.rttm", repeated("", turn, limits.MAX_SPEAKERS + 1), a_txt="Hi")
    sheet = json.dumps(SHEET)
    inputs: dict[str, Write] = {
        "cases": repeated("[", f"{sheet},", limits.MAX_CASES + 1, "]"),
        "sheet": repeated(f'{sheet[:-1]}, "ros": "', "x", limits.MAX_SHEET_CHARACTERS, '"}'),
        "sheet-depth": repeated(f'{sheet[:-1]}, "ros": ', "[", 10, "]" * 10 + "}"),
    }
    for name, write in inputs.items():
        yield name, check, beside("case_sheets.json", write)


def queues() -> Iterator[Case]:
    head = f"visits: bundled\n{MODELS}knobs:\n"
    inputs: dict[str, Write] = {
        "queue-bytes": partial(sparse, yaml_file.MAX_BYTES),
        "queue-depth": repeated("a: ", "[", 100_000),
        "queue-entries": repeated("a: [", "@, ", yaml_file.MAX_NODES + 1, "]"),
        "queue-aliases": repeated(f"a: &a {'x' * 1000}\nb: [", "*a, ", 3000, "]"),
        "knobs": repeated(head, "  k@: [a]\n", MAX_KNOBS + 1),
        "values": repeated(f"{head}  max_tokens: [", "1@, ", MAX_VALUES + 1, "]"),
        "ideas": repeated(f"{head}  prompt: [thin]\nqueue: [", "{prompt: thin}, ", 1001, "]"),
        "prompt": repeated(f"{head}  prompt: [{{name: a, text: ", "x", MAX_CHARACTERS + 1, "}]"),
    }
    for name, write in inputs.items():
        yield name, "run --queue {}", write


def main() -> None:
    for name, command, write in *tables(), *folders(), *queues():
        if "".join(sys.argv[1:]) not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "good.csv").write_text("id,transcript,note\na,Hi,Fine")
            write(Path(folder, name))
            with subprocess.Popen(
                [sys.executable, "-m", "cli", *command.format(name).split()],
                cwd=folder,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=partial(resource.setrlimit, resource.RLIMIT_AS, (CAP, CAP)),
            ) as process:
                assert process.stderr
                message = process.stderr.read().strip().rpartition("\n")[2]
                _, status, used = os.wait4(process.pid, 0)
        code, seconds = os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime
        print(f"{name:18} exit {code} {seconds:5.2f} s {used.ru_maxrss // 1000:4} MB  {message}")


if __name__ == "__main__":
    main()
