"""A user's table, as visits in slices."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from visits.columns import VISIT_NAMES, Columns
from visits.errors import InputError
from visits.slicing import drawn_slice, named_slice, wording
from visits.strata import strata_names
from visits.tables import Row, read_table
from visits.types import Slice, Transcript, Visit

_NO_PATIENT = {"-", "?", "n/a", "na", "nan", "none", "null", "unknown"}


def read_visit_table(
    path: Path, columns: Mapping[str, str], seed: int, *, searched: bool = True
) -> list[Visit]:
    """The visits in the file's order.

    If they are to be `searched`, no transcript, recording or patient may be in two slices.
    """
    rows = read_table(path, Columns(VISIT_NAMES, ("transcript", "audio"), columns))
    for row in rows:
        if not row.cells.get("transcript") and not _audio(row, path):
            raise InputError("the row has neither a transcript nor audio", path, row.line)
    return as_visits(rows, _slices(rows, seed, path, searched), path)


def as_visits(rows: Sequence[Row], slices: Sequence[Slice], path: Path) -> list[Visit]:
    strata = strata_names(rows)
    return [
        Visit(
            id=row.id,
            slice=slice_,
            transcript=Transcript(text) if (text := row.cells.get("transcript")) else None,
            note=row.cells.get("note") or None,
            patient=_patient(row) or None,
            strata={name.strip(): value for name in strata if (value := row.extras[name])},
            audio=_audio(row, path),
        )
        for row, slice_ in zip(rows, slices, strict=True)
    ]


def _patient(row: Row) -> str:
    patient = row.cells.get("patient", "")
    return "" if patient.lower() in _NO_PATIENT else patient


def _audio(row: Row, path: Path) -> tuple[Path, ...]:
    cell = row.cells.get("audio", "")
    names = cell.split(";")
    if cell.startswith("[") and cell.endswith("]"):
        try:
            names = list(map(str.strip, json.loads(cell)))
        except (ValueError, TypeError, RecursionError):
            cause = 'write several audio files as a.wav;b.wav or as JSON, ["a.wav", "b.wav"]'
            raise InputError(cause, path, row.line) from None
    names = [name.strip().replace("\\", "/") for name in names]
    return tuple((path.parent / name).absolute() for name in names if name)


def _slices(rows: Sequence[Row], seed: int, path: Path, searched: bool) -> list[Slice]:
    named = any(row.cells.get("slice") for row in rows)
    first: dict[tuple[str, object], tuple[Row, Slice]] = {}
    slices = []
    for row in rows:
        patient = _patient(row).casefold()
        marks = _marks(row, patient, path)
        if named and (searched or named_slice(row.cells["slice"])):
            slice_ = _named(row, path)
        elif patient:
            slice_ = drawn_slice(patient, seed)
        else:
            twins = (first[mark][1] for mark in marks if mark in first)
            slice_ = next(twins, None) or drawn_slice(row.id, seed)
        for mark in marks:
            other, other_slice = first.setdefault(mark, (row, slice_))
            if searched and other_slice is not slice_:
                raise InputError(
                    f"one {mark[0]} is in two slices: '{row.id}' is in {slice_}, and '{other.id}'"
                    f" (line {other.line}) in {other_slice}; remove one, or put both in one slice",
                    path,
                    row.line,
                )
        slices.append(slice_)
    return slices


def _marks(row: Row, patient: str, path: Path) -> list[tuple[str, object]]:
    """What the row must not share with another slice."""
    marks: list[tuple[str, object]] = [("recording", file) for file in _audio(row, path)]
    if text := row.cells.get("transcript"):
        marks.insert(0, ("transcript", wording(text)))
    return [*marks, ("patient", patient)] if patient else marks


def _named(row: Row, path: Path) -> Slice:
    name = row.cells["slice"]
    if slice_ := named_slice(name):
        return slice_
    cause = "the slice is empty, while other rows have one"
    if name:  # a shifted row puts speech in this cell
        cause = f"unknown slice '{name}'" if len(name) < 16 and " " not in name else "unknown slice"
    raise InputError(f"{cause}; choose from {', '.join(Slice)}", path, row.line)
