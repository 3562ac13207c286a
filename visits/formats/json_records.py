"""JSON Lines, and a JSON array of objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from visits.columns import Columns
from visits.errors import InputError
from visits.formats.records import Record, Records, check_shape
from visits.limits import MAX_ROW_CHARACTERS, MAX_TABLE_BYTES
from visits.text import read_lines

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_FIRST_WINDOW = 8192


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _RepeatedKeyError
    return record


# Numbers stay as typed. NaN is how pandas writes an empty cell.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda _: None,
    strict=False,
)


def read(path: Path, columns: Columns) -> Records:
    rows: list[Record] = []
    header: dict[str, None] = {}
    for line, record in read_values(path):
        if not isinstance(record, dict):
            raise InputError('expected one object a visit, like {"id": ...}', path, line)
        rows.append((line, record))
        header |= dict.fromkeys(record)
        check_shape(path, rows=len(rows), columns=len(header))
    if not rows:
        raise InputError("is empty", path)
    return Records(list(header), None, rows)


def read_values(path: Path, whole: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value of the file, or of its array, with its line. Numbers are text.

    With `whole`, any value may run over several lines, and a model's code fence is passed over.
    """
    lines = read_lines(path, MAX_TABLE_BYTES)
    if whole:
        lines = ("\n" if line.startswith("```") else line for line in lines)
    for number, line in enumerate(lines, 1):
        if line.isspace():
            check_shape(path, empty=number)
        elif line.lstrip().startswith("[") or line.strip() == "{" or whole:
            yield from _walk("".join(chain([line], lines)), number, path)
        else:
            yield from _walk(line, number, path)


def _walk(text: str, line: int, path: Path) -> Iterator[tuple[int, Any]]:
    """Values one at a time, so that each has its line and a limit stops the reading."""
    counted = at = _skip(text, 0)
    in_array = text.startswith("[", at)
    at += in_array
    length = _FIRST_WINDOW
    while (at := _skip(text, at)) < len(text):
        line += text.count("\n", counted, at)
        counted = at
        if in_array and text[at] == "]":
            in_array, at = False, at + 1
            continue
        value, length = _decode(text, at, length + _FIRST_WINDOW, line, path)
        at += length
        yield line, value
    if in_array:
        raise InputError("the array never closes; the file may be cut short", path, line)


def _decode(text: str, at: int, window: int, line: int, path: Path) -> tuple[Any, int]:
    """The value at `at` and its length, read through a window that bounds its memory."""
    window = min(window, MAX_ROW_CHARACTERS)
    while True:
        try:
            return _DECODER.raw_decode(text[at : at + window])
        except json.JSONDecodeError as error:
            cut = at + window < len(text)
            if cut and window < MAX_ROW_CHARACTERS:
                window = min(window * 4, MAX_ROW_CHARACTERS)
                continue
            cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            if cut:
                cause += f", or a record over the limit of {window:,} characters"
            elif error.pos >= len(text[at:].rstrip()):
                raise InputError("not valid JSON: the record is cut short", path, line) from None
            raise InputError(cause, path, line + error.lineno - 1) from None
        except _RepeatedKeyError:
            raise InputError("an object has the same key twice", path, line) from None
        except RecursionError:
            raise InputError("nested too deeply", path, line) from None


def _skip(text: str, at: int) -> int:
    match = _BETWEEN.match(text, at)
    return match.end() if match else at
