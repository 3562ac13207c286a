"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from visits.columns import Columns
from visits.errors import InputError
from visits.formats.records import Records, check_shape, no_header, under_header
from visits.limits import MAX_TABLE_BYTES, MAX_TITLE_ROWS
from visits.text import check_size, open_bytes

_FULL_CELL = 32_767
# A filled cell past column GZ or row 99,999. The library would allocate every cell up to it.
_FAR_CELL = re.compile(rb'c r="((?:[A-Z]{3}|[H-Z][A-Z])\d+|[A-Z]+\d{6,})"[^>/]{0,80}>')


def read(path: Path, columns: Columns) -> Records:
    """The one visible sheet that has our header."""
    tables, tried = {}, []
    for sheet in _sheets(path):
        grid = _grid(sheet, path)
        for number, row in islice(grid, MAX_TITLE_ROWS + 1):
            cells = [str(cell) for cell in row]
            if not columns.lacks(cells):
                tables[sheet.name] = under_header(cells, number, grid, path)
                break
            tried.append((number, cells))
    if not tables:
        raise no_header(tried, columns, path)
    if len(tables) > 1:
        names = " and ".join(f"'{name}'" for name in tables)
        raise InputError(f"sheets {names} each hold a table; join them, or hide all but one", path)
    return tables.popitem()[1]


def _sheets(path: Path) -> list[CalamineSheet]:
    try:
        with open_bytes(path, MAX_TABLE_BYTES) as file, zipfile.ZipFile(file) as archive:
            _check_extent(archive, path)
        with CalamineWorkbook.from_path(path) as book:
            shown = (s for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
            sheets = [book.get_sheet_by_name(s.name, load_merged_cells=False) for s in shown]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError("is not an xlsx workbook, or is damaged or encrypted", path) from None
    return [sheet for sheet in sheets if sheet.start is not None]


def _check_extent(archive: zipfile.ZipFile, path: Path) -> None:
    check_size(sum(part.file_size for part in archive.infolist()), MAX_TABLE_BYTES, path)
    for name in archive.namelist():
        if "worksheets/" in name and (far := _FAR_CELL.search(archive.read(name))):
            raise InputError(f"cell {far[1].decode()} is past the limit of rows or columns", path)


def _grid(sheet: CalamineSheet, path: Path) -> Iterator[tuple[int, list[Any]]]:
    check_shape(path, columns=sheet.width)
    for number, row in enumerate(sheet.iter_rows(), 1):
        if any(isinstance(cell, str) and len(cell) == _FULL_CELL for cell in row):
            cause = f"a cell was cut at Excel's {_FULL_CELL:,} characters; export the source as CSV"
            raise InputError(cause, path, number)
        yield number, row
