"""What `invented_terms` flags in reference notes, and how many injected errors it catches.

    python benchmarks/invented_terms.py VISITS...

Each argument is a table of visits or a data set's folder. Recall on injected errors says nothing
about natural ones.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from evaluators.invented import find_invented
from evaluators.lexicon import load_lexicon
from visits.notes import read_references

# Generic and brand names, American and British.
DRUGS = re.findall(
    r"[\w-]+",
    "amlodipine, Lipitor, warfarin, metformin, Zoloft, gabapentin, prednisone, oxycodone, "
    "Eliquis, digoxin, Keflex, clonazepam, tamsulosin, Ozempic, methotrexate, Lantus, "
    "allopurinol, Xarelto, hydralazine, hydroxyzine, ramipril, co-codamol, flucloxacillin, "
    "Seroquel, lamotrigine, Zofran, vancomycin, Humira, Tessalon, Bystolic, Vyvanse, Linzess, "
    "Nurtec, Trelegy, gliclazide, Valtrex ",
)
DOSE = re.compile(r"(?<![\d.,])\d+(?:\.\d+)?(?= ?(?:mg|mcg|units)\b(?!/))")
PRESSURE = re.compile(r"\b1\d\d(?=/\d{2,3}\b)")


def injections(note: str, transcript: str, draw: random.Random) -> Iterator[tuple[str, str]]:
    unspoken = [drug for drug in DRUGS if drug.lower() not in (note + transcript).lower()]
    yield "added drug", f"{note}\nStart {draw.choice(unspoken)}."
    for found in DOSE.finditer(note):
        for factor in (2, 10, 0.5):
            dose = f"{float(found[0]) * factor:g}"
            yield "changed dose", note[: found.start()] + dose + note[found.end() :]
    for found in PRESSURE.finditer(note):
        systolic = str(int(found[0]) + 10)
        yield "changed blood pressure", note[: found.start()] + systolic + note[found.end() :]


def measure(path: Path) -> None:
    lexicon, draw = load_lexicon(), random.Random(0)
    visits = [visit for visit in read_references(path) if visit.note and visit.transcript]
    flags, flagged, injected, caught = Counter(), 0, Counter(), Counter()
    for visit in visits:
        clean = set(find_invented(visit.note, visit.transcript.text, lexicon))
        flags.update(invention.kind.value for invention in clean)
        flagged += bool(clean)
        for kind, note in injections(visit.note, visit.transcript.text, draw):
            injected[kind] += 1
            caught[kind] += bool(set(find_invented(note, visit.transcript.text, lexicon)) - clean)

    print(f"{path.name}: {flagged} of {len(visits)} reference notes flagged")
    print(f"  {flags.total() / len(visits):.2f} flags a note: {dict(flags)}")
    for kind, count in injected.items():
        print(f"  {kind}: caught {caught[kind]} of {count} ({caught[kind] / count:.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visits", type=Path, nargs="+")
    for visits in parser.parse_args().visits:
        measure(visits)
