"""A table in any format, as rows of text with an id and a line number."""

import json
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from visits.columns import Columns
from visits.errors import InputError
from visits.formats.records import Records, check_shape
from visits.limits import MAX_ID_CHARACTERS, MAX_TEXT_CHARACTERS
from visits.slicing import wording

# Modules of `visits.formats`, imported on use. Any other suffix is delimited text.
_FORMATS = {
    ".json": "json_records",
    ".jsonl": "json_records",
    ".ndjson": "json_records",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsm": "xlsx",
    ".xlsx": "xlsx",
}
_UNREAD = {".xls", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".gz"}
# What pandas, R, databases and spreadsheets write for a missing value. A clinician may write N/A.
_MISSING = {"nan", "NaN", "<NA>", "NA", "NULL", "\\N", "#N/A", "#NAME?", "#REF!", "#VALUE!"}


@dataclass(frozen=True, slots=True)
class Row:
    """One row. `line` is where it starts in a text file, or its number in a sheet or Parquet."""

    line: int
    cells: Mapping[str, str]
    """Those of our columns that the table has, by our names. An empty cell is ""."""
    extras: Mapping[str, str | None]
    """The other named columns, by their own names. None stands for a list or an object."""

    @property
    def id(self) -> str:
        return self.cells["id"]


def read_table(path: Path, columns: Columns) -> list[Row]:
    """The rows in the file's order, each with an id of its own."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError("save the table as CSV, TSV, JSON Lines, xlsx or Parquet", path)
    reader = import_module(f"visits.formats.{_FORMATS.get(suffix, 'delimited')}")
    records: Records = reader.read(path, columns)
    ours = columns.locate(records.header, path, records.header_line)
    others = [name for name in records.header if name and name not in ours.values()]
    if len(set(others)) < len(others):
        twice = next(name for name in others if others.count(name) > 1)
        raise InputError(f"two columns are named '{twice}'", path, records.header_line)
    kept = []
    for record in records.rows:
        kept.append(record)
        check_shape(path, rows=len(kept))
    rows: dict[str, Row] = {}
    seen: Counter[str] = Counter()
    for line, values in kept:
        row = _row(line, values, ours, others, path)
        if any(row.cells.values()) or any(row.extras.values()):
            if "id" not in ours:
                row = _with_id(row, seen, path)
            _check_id(row, rows.setdefault(row.id, row), path)
    if not rows:
        raise InputError("has a header but no rows", path)
    return list(rows.values())


def _row(
    line: int, values: Mapping[str, Any], ours: Mapping[str, str], others: list[str], path: Path
) -> Row:
    cells = {}
    for name, theirs in ours.items():
        value = values.get(theirs)
        if name == "audio" and isinstance(value, list) and all(isinstance(v, str) for v in value):
            value = json.dumps(value) if value else ""
        text = _text(value)
        if text is None:
            raise InputError(f"'{theirs}' must be text, not a list or an object", path, line)
        if len(text) > MAX_TEXT_CHARACTERS:
            cause = f"'{theirs}' is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
            raise InputError(cause, path, line)
        if name == "id":
            text = unicodedata.normalize("NFC", text)
        elif name in ("note", "transcript") and text in _MISSING:
            text = ""
        cells[name] = text
    return Row(line, cells, {name: _text(values.get(name)) for name in others})


def _text(value: object) -> str | None:
    if isinstance(value, str):
        if not value.isascii():
            value = value.encode(errors="replace").decode()  # JSON can hold half an emoji
        if "\r" in value:
            value = value.replace("\r\n", "\n").replace("\r", "\n")
        return value.replace("\0", "").strip()
    if isinstance(value, list | dict | bytes):
        return None
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _with_id(row: Row, seen: Counter[str], path: Path) -> Row:
    """An id made from the row's speech, which other rows and a mended note leave as it is."""
    speech = row.cells.get("transcript") or row.cells.get("audio")
    if not speech:
        raise InputError("the row has no id, transcript or audio", path, row.line)
    id = f"visit-{wording(speech).hex()[:12]}"
    seen[id] += 1
    return replace(row, cells={**row.cells, "id": id if seen[id] == 1 else f"{id}-{seen[id]}"})


def _check_id(row: Row, first: Row, path: Path) -> None:
    if not row.id:
        raise InputError("the id is empty", path, row.line)
    if len(row.id) > MAX_ID_CHARACTERS or "\n" in row.id or ": " in row.id:
        cause = f"the id looks like prose (over {MAX_ID_CHARACTERS} characters, or holds ': '"
        raise InputError(f"{cause} or a line break); quote cells that span lines", path, row.line)
    if first is not row:
        raise InputError(f"duplicate id '{row.id}', first on line {first.line}", path, row.line)
