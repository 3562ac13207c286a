"""Notes from anywhere, and the references that they are scored against."""

from pathlib import Path

from visits import panel_folder
from visits.columns import NOTE_NAMES, VISIT_NAMES, Columns
from visits.errors import InputError
from visits.folders import list_files
from visits.recorded import ids_in, read_folder
from visits.slicing import drawn_slice, named_slice
from visits.sources import BUNDLED, DATASETS, PANEL, read_visits
from visits.tables import read_table
from visits.text import read_document
from visits.types import Visit
from visits.visit_table import as_visits


def read_references(path: Path | str) -> list[Visit]:
    """Like `read_visits`, but also a folder of transcripts, or a table with notes alone.

    A table's slices are not checked.
    """
    path = Path(path)
    if panel_folder.find(path) or (str(path) == PANEL and not path.exists()):
        return read_visits(path)
    if path.is_dir() and not any(dataset.find(path) for dataset in DATASETS.values()):
        return _folder_of_transcripts(path)
    if str(path) == BUNDLED or path.is_dir():
        return read_visits(path)
    rows = read_table(path, Columns(VISIT_NAMES, ("note", "transcript")))
    slices = [named_slice(row.cells.get("slice", "")) or drawn_slice(row.id, 0) for row in rows]
    return as_visits(rows, slices, path)


def _folder_of_transcripts(folder: Path) -> list[Visit]:
    found = read_folder(folder, ids_in(folder))
    if found.unreadable:
        raise InputError(f"a reference cannot be read: {next(iter(found.unreadable.values()))}")
    if not found.transcripts:
        raise InputError(f"holds no transcripts, and is no clone of {', '.join(DATASETS)}", folder)
    return [
        Visit(id, drawn_slice(id, 0), transcript if transcript.text else None)
        for id, transcript in found.transcripts.items()
    ]


def read_notes(path: Path | str) -> dict[str, str]:
    """Id → note, from a table or a folder of files named by id. An empty note is ""."""
    path = Path(path)
    if not path.is_dir():
        rows = read_table(path, Columns(NOTE_NAMES, ("note",)))
        return {row.id: row.cells["note"] for row in rows}
    files: dict[str, Path] = {}
    for file in list_files(path):
        if file.suffix.lower() in (".txt", ".md") and files.setdefault(file.stem, file) != file:
            raise InputError(f"{files[file.stem].name} and {file.name} have the same id", path)
    if not files:
        raise InputError("holds no .txt or .md file", path)
    return {id: read_document(file) for id, file in files.items()}
