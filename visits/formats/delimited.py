"""CSV and TSV, with any usual separator."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from visits.columns import Columns
from visits.errors import InputError
from visits.formats.records import Records, no_header, under_header
from visits.limits import MAX_ROW_CHARACTERS, MAX_TABLE_BYTES, MAX_TEXT_CHARACTERS, MAX_TITLE_ROWS
from visits.text import read_lines

_SEPARATORS = "\t;|,"  # the comma is last because a column's name may hold one
_SNIFFED_CHARACTERS = 1000  # the sniffer's time is quadratic
_HEADER_CHARACTERS = 20_000


def read(path: Path, columns: Columns) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
    lines = read_lines(path, MAX_TABLE_BYTES, longest=MAX_ROW_CHARACTERS + 1)
    tried = []
    for number, line in enumerate(islice(lines, MAX_TITLE_ROWS + 1), 1):
        if not line.strip():
            continue
        separator = _separator(line)
        cells = next(
            csv.reader([line[:_HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True)
        )
        if not columns.lacks(cells):
            return under_header(cells, number, _grid(lines, separator, number, path), path)
        tried.append((number, cells))
    raise no_header(tried, columns, path)


def _separator(line: str) -> str:
    """Sniffed from the header alone, since the commas of speech outnumber any separator."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(line[:_SNIFFED_CHARACTERS], _SEPARATORS).delimiter
    except csv.Error:
        return ","  # a line of one cell


def _grid(
    lines: Iterator[str], separator: str, above: int, path: Path
) -> Iterator[tuple[int, list[str]]]:
    start = above + 1

    def bounded(line: str) -> str:
        if len(line) > MAX_ROW_CHARACTERS:
            cause = f"the row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters"
            raise InputError(cause, path, start)
        return line

    reader = csv.reader(
        map(bounded, lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            yield start, cells
            start = above + reader.line_num + 1
    except csv.Error as error:
        cause = 'a quoted cell does not end at a separator; write a quote inside a cell as ""'
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
        raise InputError(cause, path, start) from None
