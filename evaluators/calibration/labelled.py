"""A table of notes, each labelled as hallucinating or not."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from evaluators.metric import Sample
from visits.columns import NOTE_NAMES, VISIT_NAMES, Columns, Names, fold
from visits.errors import InputError
from visits.tables import Row, read_table
from visits.types import Slice, Transcript, Visit

_NAMES: Names = {
    **NOTE_NAMES,
    "transcript": VISIT_NAMES["transcript"],
    "patient": VISIT_NAMES["patient"],
    "label": (
        "hallucinated hallucination has_hallucination is_hallucinated hallucinates",
        "hallucination_rate hallucinations hallucination_count unsupported_rate unsupported",
        "label",
        "error_rate has_error errors rate",
    ),
}
_WORDS = {
    **dict.fromkeys("true yes y hallucinated hallucination unsupported unfaithful".split(), True),
    **dict.fromkeys("false no n clean supported faithful correct".split(), False),
}


@dataclass(frozen=True, slots=True)
class Labelled:
    samples: list[Sample]
    hallucinated: list[bool]
    left_out: list[int]
    """The lines that have no note or no label."""

    def limited(self, limit: int, seed: int) -> "Labelled":
        """Drawn at random, since a table is often sorted by label."""
        count = len(self.samples)
        kept = sorted(Random(seed).sample(range(count), min(limit, count)))
        labels = [self.hallucinated[index] for index in kept]
        return Labelled([self.samples[index] for index in kept], labels, self.left_out)


class _Columns(Columns):
    def matches(self, header: Iterable[str]) -> dict[str, list[str]]:
        """Beside a transcript the id is not read, so that several notes may share one."""
        found = super().matches(header)
        return {k: v for k, v in found.items() if k != "id" or "transcript" not in found}

    def lacks(self, header: Iterable[str]) -> str | None:
        found = self.matches(header)
        for names in ("transcript", "id"), ("note",), ("label",):
            if not found.keys() & names:
                return f"no '{' or '.join(names)}' column; {_NEEDED}"
        return None


_NEEDED = "the table needs `transcript` or `id`, `note`, and `hallucinated` or `label`"


def read_labelled(path: Path, visits: Sequence[Visit]) -> Labelled:
    """A table without transcripts takes them from `visits`, by id."""
    known, found = {visit.id: visit for visit in visits}, Labelled([], [], [])
    for row in read_table(path, _Columns(_NAMES, ("note",))):
        if not (row.cells["note"] and row.cells["label"]):
            found.left_out.append(row.line)
            continue
        found.samples.append(Sample(_visit(row, known, path), row.cells["note"]))
        found.hallucinated.append(_label(row, path))
    if not found.samples:
        raise InputError("no row has both a note and a label", path)
    return found


def _visit(row: Row, known: dict[str, Visit], path: Path) -> Visit:
    if text := row.cells.get("transcript"):
        return Visit(row.id, Slice.VALIDATION, Transcript(text), patient=row.cells.get("patient"))
    if row.id not in known or not known[row.id].transcript:
        cause = f"no visit with a transcript has the id '{row.id}'; add a `transcript` column"
        raise InputError(cause, path, row.line)
    return known[row.id]


def _label(row: Row, path: Path) -> bool:
    cell = row.cells["label"]
    try:
        number = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        number = _WORDS.get(fold(cell), math.nan)
    if not 0 <= number < math.inf:
        cause = "the label must be yes or no, true or false, or a count or rate of 0 or more"
        raise InputError(cause, path, row.line)
    return number > 0
