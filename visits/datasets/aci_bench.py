"""ACI-Bench (Yim, Fu, Ben Abacha, Snider, Lin and Yetisgen, 2023; CC BY 4.0)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from visits.columns import VISIT_NAMES, Columns
from visits.datasets.layout import folder_with, without_leaks
from visits.errors import InputError
from visits.tables import Row, read_table
from visits.types import Slice, Transcript, Visit

_FILES = {
    "train.csv": Slice.VALIDATION,
    "valid.csv": Slice.VALIDATION,
    "clinicalnlp_taskB_test1.csv": Slice.TEST,
    "clinicalnlp_taskC_test2.csv": Slice.AUDIT,
    "clef_taskC_test3.csv": Slice.AUDIT,
}
_OPTIONAL = "clef_taskC_test3.csv"
_KINDS = {"asr": "asr", "asrcorr": "corrected", "humantrans": "corrected"}
# Which kind each subset's challenge transcript is. Training visits have it in no other file.
_CHALLENGE_KIND = {"aci": "asr", "virtscribe": "corrected"}
_STRATA = ("dataset", "patient_gender", "patient_age", "cc", "2nd_complaints")

_VISITS = Columns(VISIT_NAMES, ("transcript",))
_METADATA = Columns({"id": ("encounter_id",), "source_id": ("id",)}, ("source_id",))


def find(path: Path) -> Path | None:
    return folder_with(path, "data/challenge_data", [name for name in _FILES if "test" in name])


def read(folder: Path) -> list[Visit]:
    recorded = _recorded(folder.resolve().parent / "src_experiment_data")
    files = [name for name in _FILES if name != _OPTIONAL or (folder / name).exists()]
    return without_leaks(
        [visit for name in files for visit in _visits(folder / name, _FILES[name], recorded)]
    )


def _visits(
    path: Path, slice_: Slice, recorded: Mapping[str, Mapping[str, Transcript]]
) -> Iterator[Visit]:
    metadata_path = path.with_stem(f"{path.stem}_metadata")
    metadata = {row.id: row for row in read_table(metadata_path, _METADATA)}
    for row in read_table(path, _VISITS):
        if row.id not in metadata:
            raise InputError(f"has no row for '{row.id}'", metadata_path)
        transcript, strata = Transcript(row.cells["transcript"]), _strata(metadata[row.id])
        others = dict(recorded.get(metadata[row.id].cells["source_id"], {}))
        if others and (kind := _CHALLENGE_KIND.get(strata.get("dataset", ""))):
            others.setdefault(kind, transcript)
            if kind == "asr":
                transcript = others.get("corrected", transcript)
        note = row.cells.get("note") or None
        yield Visit(row.id, slice_, transcript, note, strata=strata, recorded=others)


def _strata(row: Row) -> dict[str, str]:
    # The files spell one value in several ways: "Male" and "male", "45.0" and "45".
    values = {name: row.extras.get(name) for name in _STRATA}
    return {name: value.lower().removesuffix(".0") for name, value in values.items() if value}


def _recorded(folder: Path) -> dict[str, dict[str, Transcript]]:
    """By the metadata's `id`, which is not the challenge's `encounter_id`."""
    found: dict[str, dict[str, Transcript]] = defaultdict(dict)
    for ending, kind in _KINDS.items():
        for path in sorted(folder.glob(f"[!.]*_{ending}.csv")):
            for row in read_table(path, _VISITS):
                found[row.id][kind] = Transcript(row.cells["transcript"])
    return found
