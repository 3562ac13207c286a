"""Write rows as a table."""

import csv
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from visits.errors import InputError

Rows = Sequence[Mapping[str, Any]]


def write_jsonl(file: TextIO, rows: Rows) -> None:
    file.writelines(json.dumps(row, allow_nan=False) + "\n" for row in rows)


def write_json(file: TextIO, rows: Rows) -> None:
    file.write(json.dumps(rows, indent=1, allow_nan=False) + "\n")


def write_csv(file: TextIO, rows: Rows) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def cell(value: Any) -> Any:
        risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if risky else value

    if rows:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(cell, row) for row in [rows[0], *(row.values() for row in rows)])


_WRITERS = {".jsonl": write_jsonl, ".json": write_json, ".csv": write_csv}


def table_writer(path: Path | None) -> Callable[[TextIO, Rows], None]:
    """The writer for a file's ending; JSON Lines for stdout."""
    ending = path.suffix.lower() if path else ".jsonl"
    if ending not in _WRITERS:
        raise InputError(f"the name must end in one of {', '.join(_WRITERS)}", path)
    return _WRITERS[ending]
