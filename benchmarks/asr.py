"""`score asr` against a script with jiwer and whisper-normalizer, start-up included, in CPU time.

    python benchmarks/asr.py REFERENCE FOLDER...

The script computes WER alone, and is handed its references as plain text. `score asr` reads them
as they are, and adds the other metrics and the intervals. The large case repeats each visit ten
times under new ids, which flatters our cache of words somewhat.
"""

import argparse
import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from visits.notes import read_references
from visits.recorded import read_folder
from visits.turns import parse_turns

PEER = """
import json, sys
import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

normalise = EnglishTextNormalizer()
said, *systems = json.load(open(sys.argv[1]))
said = [normalise(text) for text in said]
print([100 * jiwer.wer(said, [normalise(text) for text in heard]) for heard in systems])
"""
RUNS = 5


def run(*arguments: object) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, *map(str, arguments)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


def compare(label: str, reference: Path, folders: list[Path], scratch: Path, runs: int) -> None:
    truths = {v.id: v.transcript.text for v in read_references(reference) if v.transcript}
    systems = [read_folder(folder, truths).transcripts for folder in folders]
    ids = [id for id in truths if all(id in system for system in systems)]
    said = [" ".join(turn.text for turn in parse_turns(truths[id])) for id in ids]
    heard = [[system[id].text for id in ids] for system in systems]
    (scratch / "texts.json").write_text(json.dumps([said, *heard]))

    commands = (
        ("-m", "cli", "score", "asr", reference, *folders, "--json"),
        ("-c", PEER, scratch / "texts.json"),
    )
    ours, theirs = zip(*([run(*command) for command in commands] for _ in range(runs)), strict=True)
    our_time, their_time = (median(seconds for seconds, _ in side) for side in (ours, theirs))
    our_wer = [system["metrics"]["wer"] for system in json.loads(ours[0][1])["systems"]]
    print(
        f"{label:<12}{len(ids):5} visits {our_time:6.2f} s against {their_time:6.2f} s: "
        f"{our_time / their_time:.2f} of the time. WER {[round(x, 2) for x in our_wer]} "
        f"against {[round(x, 2) for x in sorted(json.loads(theirs[0][1]))]}"
    )


def repeated(reference: Path, folder: Path, times: int, into: Path) -> tuple[Path, list[Path]]:
    truths = {v.id: v.transcript.text for v in read_references(reference) if v.transcript}
    (into / "heard").mkdir()
    with (into / "visits.jsonl").open("w") as table:
        for id, heard in read_folder(folder, truths).transcripts.items():
            for copy in range(times):
                print(json.dumps({"id": f"{copy}-{id}", "transcript": truths[id]}), file=table)
                (into / "heard" / f"{copy}-{id}.txt").write_text(heard.text, "utf-8")
    return into / "visits.jsonl", [into / "heard"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    reference, folders = arguments.reference, arguments.folders
    with TemporaryDirectory() as name:
        scratch = Path(name)
        compare("one system", reference, folders[:1], scratch, RUNS)
        compare("all systems", reference, folders, scratch, RUNS)
        compare("ten times", *repeated(reference, folders[0], 10, scratch), scratch, 1)


if __name__ == "__main__":
    main()
