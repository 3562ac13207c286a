"""MTS-Dialog (Ben Abacha, Yim, Fan and Lin, 2023; CC BY 4.0)."""

from dataclasses import replace
from pathlib import Path

from visits.columns import VISIT_NAMES, Columns
from visits.datasets.layout import folder_with, without_leaks
from visits.tables import read_table
from visits.types import Slice, Visit
from visits.visit_table import as_visits

# Every file counts its ids from 0, so each has a prefix.
_FILES = {
    "MTS-Dialog-TrainingSet.csv": ("train", Slice.VALIDATION),
    "MTS-Dialog-ValidationSet.csv": ("valid", Slice.TEST),
    "MTS-Dialog-TestSet-1-MEDIQA-Chat-2023.csv": ("test1", Slice.AUDIT),
    "MTS-Dialog-TestSet-2-MEDIQA-Sum-2023.csv": ("test2", Slice.AUDIT),
}
_OPTIONAL = "test2"


def find(path: Path) -> Path | None:
    return folder_with(path, "Main-Dataset", _FILES)


def read(folder: Path) -> list[Visit]:
    visits = []
    for name, (prefix, slice_) in _FILES.items():
        if prefix != _OPTIONAL or (folder / name).exists():
            rows = read_table(folder / name, Columns(VISIT_NAMES, ("transcript",)))
            for visit in as_visits(rows, [slice_] * len(rows), folder / name):
                visits.append(replace(visit, id=f"{prefix}-{visit.id}"))
    return without_leaks(visits)
