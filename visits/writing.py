"""Write rows as a table."""

import csv
import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from visits.errors import InputError

Rows = Sequence[Mapping[str, Any]]

# Text that has apostrophes of its own in front gets one more, so that reading can undo it.
_FORMULA = re.compile(r"'*\s*[=+@-]")


def write_jsonl(file: TextIO, rows: Rows) -> None:
    file.writelines(json.dumps(row, allow_nan=False) + "\n" for row in rows)


def write_json(file: TextIO, rows: Rows) -> None:
    file.write(json.dumps(rows, indent=1, allow_nan=False) + "\n")


def write_csv(file: TextIO, rows: Rows, columns: Sequence[str] = ()) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def cell(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    if columns := columns or list(rows[0] if rows else ()):
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(cell, columns))
        writer.writerows([cell(row[column]) for column in columns] for row in rows)


def as_written(cell: str) -> str:
    """The text that `write_csv` was given for this cell."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


_WRITERS = {".jsonl": write_jsonl, ".json": write_json, ".csv": write_csv}


def table_writer(path: Path | None) -> Callable[[TextIO, Rows], None]:
    """The writer for a file's ending; JSON Lines for stdout."""
    ending = path.suffix.lower() if path else ".jsonl"
    if ending not in _WRITERS:
        raise InputError(f"the name must end in one of {', '.join(_WRITERS)}", path)
    return _WRITERS[ending]
