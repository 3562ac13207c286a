"""Made-up inputs for `commands.py`, and the models that answer for them."""

import csv
import json
import random
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import yaml

from tests.scripted_gate import SLIP, grades, is_rubric, part
from tests.scripted_judge import is_for_judge
from tests.scripted_referee import scripted_referee
from visits.sources import read_visits

TURNS, SENTENCES = 100, 40
"""Of a transcript and a note: about 6,000 and 2,000 characters."""
HARNESS = """\
import json, sys, zlib
for line in sys.stdin:
    score = 50 + 9 * (json.loads(line)["config"]["k0"] == "v1") + zlib.crc32(line.encode()) % 5
    print(json.dumps({"metrics": {"score": score}}), flush=True)
"""
_PANEL = read_visits("panel")
_BY_TRAP = {visit.sheet.trap_type: visit for visit in _PANEL[:4]}
_REFEREE = scripted_referee()


class Writer:
    """Joins halves of the bundled visits' sentences, so that no cache meets one text twice."""

    def __init__(self, seed: object) -> None:
        self._random = random.Random(str(seed))

    def _sentences(self, halves: tuple[list[str], list[str]], count: int) -> list[str]:
        starts, ends = (self._random.choices(half, k=count) for half in halves)
        return [f"{start} {end}." for start, end in zip(starts, ends, strict=True)]

    def transcript(self) -> str:
        turns = enumerate(self._sentences(_SPOKEN, TURNS))
        return "\n".join(f"{('Doctor', 'Patient')[n % 2]}: {turn}" for n, turn in turns)

    def note(self) -> str:
        return " ".join(self._sentences(_WRITTEN, SENTENCES))


def _halves(texts: list[str]) -> tuple[list[str], list[str]]:
    sentences = (re.sub(r"^\w+: ", "", s).split() for s in re.split(r"[.?]\s|\n", "\n".join(texts)))
    long = [words for words in sentences if len(words) >= 7]
    return (
        [" ".join(words[: len(words) // 2]) for words in long],
        [" ".join(words[len(words) // 2 :]).rstrip(".?") for words in long],
    )


_SPOKEN = _halves([visit.transcript.text for visit in read_visits("bundled")])
_WRITTEN = _halves([visit.note for visit in read_visits("bundled")])


def reply(request: dict) -> str:
    """For the scribe, the judges, the gate's judge and the panel's author."""
    text = request["messages"][-1]["content"]
    if request["model"] == "author":
        if trap := re.search(r"^Trap: (\w+)", text, re.MULTILINE):
            return json.dumps(_BY_TRAP[trap[1]].sheet.as_json())
        return next(v for v in _BY_TRAP.values() if v.sheet.trap_detail in text).transcript.text
    if request["model"] == "scribe":
        return Writer(request["messages"]).note()
    if is_rubric(request) and not is_for_judge(request):
        return grades(fell_into_trap=SLIP in part(request, "NOTE"))
    return _REFEREE(request)


def write_tables(folder: Path, count: int) -> list[tuple[str, str]]:
    """`visits.csv` and `notes.csv`. Returns each visit's id and transcript."""
    writer = Writer(0)
    slices = ["validation"] * 8 + ["test"] * 7 + ["audit"] * 5
    talks = [(f"v{number}", writer.transcript()) for number in range(count)]
    visits = ([id, slices[n % 20], talk, writer.note()] for n, (id, talk) in enumerate(talks))
    _write_table(folder / "visits.csv", ["id", "slice", "transcript", "note"], visits)
    _write_table(folder / "notes.csv", ["id", "note"], ([id, writer.note()] for id, _ in talks))
    return talks


def write_project(folder: Path, scale: int, url: str) -> None:
    """At scale 1: 60 visits, 15 fresh ones, 8 cases, and 3 knobs of a harness."""
    writer = Writer(1)
    talks = write_tables(folder, 60 * scale)
    fresh = ([f"f{n}", writer.transcript(), writer.note()] for n in range(15 * scale))
    _write_table(folder / "fresh.csv", ["id", "transcript", "note"], fresh)
    _write_table(folder / "other.csv", ["id", "note"], ([id, writer.note()] for id, _ in talks))
    (folder / "heard").mkdir()
    for id, talk in talks:
        words = talk.split(" ")
        heard = (word for n, word in enumerate(words) if n % 12 != 5 or "\n" in word)
        (folder / f"heard/{id}.txt").write_text(" ".join(heard))
    _write_panel(folder / "cases", 8 * scale)
    _write_mirror(folder / "mirror", 60 * scale)
    (folder / "harness.py").write_text(HARNESS)

    def models(*names: str) -> dict:
        return {name: {"model": f"hosted_vllm/{name}", "api_base": url} for name in names}

    table, scribe = {"source": "table", "path": "visits.csv"}, {"model": ["scribe"]}
    queues = {
        "queue": {
            "models": models("scribe"),
            "knobs": {"asr": [{"folder": "heard"}], "prompt": ["thin", "soap"]},
            "policy": "plain",
        },
        "harness": {
            "harness": {"command": [sys.executable, "-S", "harness.py"]},
            "knobs": {f"k{knob}": ["v0", "v1", "v2"] for knob in range(3)},
            "objective": {"score": 1},
        },
        "judged": {"models": models("scribe", "judge"), "judges": ["judge"], "knobs": scribe},
        "gate": {
            "visits": {"source": "panel", "path": "cases"},
            "models": models("scribe", "judge"),
            "judges": ["judge"],
        },
        "author": {"visits": {"source": "panel", "path": "made"}, "models": models("author")},
    }
    for name, sections in queues.items():
        queue = {"visits": table, "database": f"sqlite:///{name}.db"} | sections
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(queue, sort_keys=False))


def _write_table(path: Path, header: list[str], rows) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(header)
        table.writerows(rows)


def _write_panel(folder: Path, cases: int) -> None:
    (folder / "transcripts").mkdir(parents=True)
    shipped = json.loads(files("visits").joinpath("shipped_panel/case_sheets.json").read_text())
    sheets = [shipped[n % len(shipped)] | {"id": f"case-{n + 1:02}"} for n in range(cases)]
    (folder / "case_sheets.json").write_text(json.dumps(sheets))
    for n in range(cases):
        talk = f"Doctor: Come into room {n}.\n{_PANEL[n % len(shipped)].transcript.text}"
        (folder / f"transcripts/encounter_{n + 1:02}.md").write_text(talk)


def _write_mirror(folder: Path, count: int) -> None:
    """A repository in MTS-Dialog's layout."""
    (folder / "Main-Dataset").mkdir(parents=True)
    writer = Writer(2)
    for name in "TrainingSet", "ValidationSet", "TestSet-1-MEDIQA-Chat-2023":
        rows = ([n, writer.note(), writer.transcript()] for n in range(count // 3))
        path = folder / f"Main-Dataset/MTS-Dialog-{name}.csv"
        _write_table(path, ["ID", "section_text", "dialogue"], rows)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    for words in ["init"], ["add", "."], ["commit", "-m", "Add"]:
        subprocess.run([*git, *words], cwd=folder, check=True, capture_output=True)
