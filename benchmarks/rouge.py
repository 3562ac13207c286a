"""All four ROUGEs against rouge-score, in CPU time, with each pair of notes seen once.

    python benchmarks/rouge.py REFERENCE NOTES

The two tables are those of `score notes`. Other sizes are cut from, or joined from, their notes.
"""

import argparse
import time
from pathlib import Path

from rouge_score.rouge_scorer import RougeScorer

from evaluators.rouge import rouge
from visits.notes import read_notes, read_references

THEIR_NAMES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def compare(label: str, pairs: list[tuple[str, str]], stemming: bool = False) -> None:
    scorer = RougeScorer(THEIR_NAMES, use_stemmer=stemming)
    start = time.process_time()
    ours = [rouge(reference, note, stemming=stemming) for reference, note in pairs]
    middle = time.process_time()
    theirs = [scorer.score(reference, note) for reference, note in pairs]
    our_time, their_time = middle - start, time.process_time() - middle
    gap = max(
        abs(value - 100 * expected[name].fmeasure)
        for found, expected in zip(ours, theirs, strict=True)
        for value, name in zip(found.values(), THEIR_NAMES, strict=True)
    )
    print(
        f"{label:<18}{1000 * our_time / len(pairs):8.2f} ms against "
        f"{1000 * their_time / len(pairs):8.2f} ms: {their_time / our_time:5.1f} times as fast, "
        f"largest difference {gap:.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("notes", type=Path)
    arguments = parser.parse_args()
    notes = read_notes(arguments.notes)
    visits = read_references(arguments.reference)
    pairs = [(visit.note, notes[visit.id]) for visit in visits if visit.note and visit.id in notes]

    rouge("é", "é")  # imports are left out of the time on both sides
    compare("as given", pairs)
    compare("with stemming", pairs, stemming=True)
    compare("300 characters", [(reference[:300], note[:300]) for reference, note in pairs])
    references, written = zip(*pairs[:10], strict=True)
    compare("ten notes in one", [("\n".join(references), "\n".join(written))])


if __name__ == "__main__":
    main()
