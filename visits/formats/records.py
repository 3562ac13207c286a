"""What every format hands over, and how a grid of cells becomes it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from visits.columns import Columns
from visits.errors import InputError
from visits.limits import MAX_COLUMNS, MAX_EMPTY_ROWS, MAX_VISITS

Record = tuple[int, dict[str, Any]]
"""A line or row number, and the cells there by column name."""


@dataclass(frozen=True)
class Records:
    """A table as its file has it."""

    header: Sequence[str]
    header_line: int | None
    rows: Iterable[Record]


def check_shape(path: Path, *, rows: int = 0, columns: int = 0, empty: int = 0) -> None:
    for count, limit, unit in (
        (rows, MAX_VISITS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (empty, MAX_EMPTY_ROWS, "empty rows"),
    ):
        if count > limit:
            raise InputError(f"has more than the limit of {limit:,} {unit}", path)


def no_header(tried: Sequence[tuple[int, list[str]]], columns: Columns, path: Path) -> InputError:
    """The error for a grid without a header, from the row that came closest to one."""
    if not tried:
        return InputError("is empty", path)
    line, cells = max(tried, key=lambda row: len(columns.matches(row[1])))
    return InputError(f"the header has {columns.lacks(cells)}", path, line)


def under_header(
    header: list[str], line: int, grid: Iterable[tuple[int, Sequence[Any]]], path: Path
) -> Records:
    """The rows below a header, less the empty ones and the header's repeats in joined files."""
    names = [name.strip() for name in header]
    while not names[-1]:
        names.pop()
    check_shape(path, columns=len(names))

    def rows() -> Iterator[Record]:
        empty = 0
        for number, cells in grid:
            if not _filled(cells) or _repeats(cells, names):
                empty += 1
                if empty > MAX_EMPTY_ROWS:
                    check_shape(path, empty=empty)
            elif _filled(cells[len(names) :]):
                cause = f"more cells than the header's {len(names)}; name every column"
                raise InputError(f"{cause}, and quote text that holds the separator", path, number)
            else:
                yield number, dict(zip(names, cells, strict=False))

    return Records(names, line, rows())


def _filled(cells: Sequence[Any]) -> bool:
    return cells.count("") < len(cells) and any(str(cell).strip() for cell in cells)


def _repeats(cells: Sequence[Any], names: list[str]) -> bool:
    pairs = zip(cells, names, strict=False)
    return len(cells) >= len(names) and all(str(a).strip(' "\ufeff') == b for a, b in pairs)
