"""Notes from anywhere, and the references that they are scored against."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from visits import panel_folder
from visits.columns import NOTE_NAMES, VISIT_NAMES, Columns
from visits.errors import InputError
from visits.folders import list_files
from visits.slicing import drawn_slice, named_slice
from visits.sources import BUNDLED, PANEL, read_visits
from visits.strata import is_label
from visits.tables import read_table
from visits.text import read_document
from visits.types import Visit
from visits.visit_table import as_visits
from visits.writing import as_written

_REFERENCES = Columns(VISIT_NAMES, ("note", "transcript"))
_NOTES = Columns(NOTE_NAMES, ("note",))
_SPARE_ZEROS = re.compile(r"^0+(?=\d)|\.0+$|(?<=\.\d)0+$")


def read_references(path: Path | str) -> list[Visit]:
    """Like `read_visits`, but a table may have notes alone."""
    path = Path(path)
    if not _is_table(path):
        return read_visits(path)
    rows = read_table(path, _REFERENCES)
    slices = [named_slice(row.cells.get("slice", "")) or drawn_slice(row.id, 0) for row in rows]
    return as_visits(rows, slices, path)


def _is_table(path: Path) -> bool:
    named = str(path) == BUNDLED or (str(path) == PANEL and not path.exists())
    return not (named or path.is_dir() or panel_folder.find(path))


def read_notes(path: Path | str) -> dict[str, str]:
    """Id → note, from a table or a folder of files named by id. An empty note is ""."""
    path = Path(path)
    if not path.is_dir():
        rows = read_table(path, _NOTES)
        text = as_written if path.suffix.lower() == ".csv" else str
        return {text(row.id): text(row.cells["note"]) for row in rows}
    files: dict[str, Path] = {}
    for file in list_files(path):
        id = unicodedata.normalize("NFC", file.stem)
        if file.suffix.lower() in (".txt", ".md") and files.setdefault(id, file) != file:
            raise InputError(f"{files[id].name} and {file.name} have the same id", path)
    if not files:
        raise InputError("holds no .txt or .md file", path)
    return {id: read_document(file) for id, file in files.items()}


def check_no_column_missed(references: Path, notes: Path) -> None:
    """For notes that all equal their references: a sign that one column was read as both."""
    for path, columns in (notes, _NOTES), (references, _REFERENCES):
        for row in read_table(path, columns) if _is_table(path) else []:
            for name, text in row.extras.items():
                prose = text and text != row.cells["note"] and not is_label(text)
                if prose and "transcript" not in _REFERENCES.matches([name]):
                    raise InputError(
                        f"every note is its own reference, and the column '{name}' was not read; "
                        "name the notes to score `prediction`, and the references `reference_note`",
                        path,
                    )


def near_miss(unmatched: Iterable[str], ids: Iterable[str]) -> str | None:
    """Why two sets of ids fail to match, if it is a change that spreadsheets and typists make."""

    def loose(id: str) -> str:
        return _SPARE_ZEROS.sub("", id.casefold())

    known = {loose(id): id for id in ids}
    for id in unmatched:
        if other := known.get(loose(id)):
            return (
                f"'{id}' is not '{other}': ids are matched as typed, and a spreadsheet drops the "
                "zeros of a number unless its column is formatted as text"
            )
    return None
