"""Users' text files, in whatever encoding and line endings they were saved."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from visits.errors import InputError
from visits.limits import MAX_TEXT_BYTES, MAX_TEXT_CHARACTERS

# Unicode, and what Windows and Excel write. Offered more, the library misreads Western accents.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = [*(f"cp{page}" for page in range(1250, 1257)), "cp932", "cp949", "gb18030", "cp950"]
_NOT_TEXT = "is not text in a known encoding; save it as UTF-8"


def read_text(path: Path | str, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text, with `\\n` line ends and no NULs. `limit` is in bytes."""
    return "".join(read_lines(path, limit))


def read_lines(path: Path | str, limit: int = MAX_TEXT_BYTES, longest: int = -1) -> Iterator[str]:
    """The same text line by line, so that one emoji does not quadruple a whole table in memory.

    A line of more than `longest` characters comes in pieces.
    """
    import chardet

    data = read_bytes(path, limit)
    encoding = chardet.detect(
        data, max_bytes=limit, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )["encoding"]
    if encoding is None:
        raise InputError(_NOT_TEXT, path)
    if encoding not in _UNICODE:
        _tell_guess(Path(path), encoding)
    text = io.TextIOWrapper(io.BytesIO(data), encoding)
    try:
        while line := text.readline(longest):
            yield line.replace("\0", "")
    except UnicodeError:
        raise InputError(_NOT_TEXT, path) from None


def read_bytes(path: Path | str, limit: int) -> bytes:
    with open_bytes(path, limit) as file:
        data = file.read(limit + 1)
    check_size(len(data), limit, path)  # a pipe has no size until it is read
    return data


def read_document(path: Path) -> str:
    """A file that holds one transcript or note, read as a table's cell would be."""
    text = read_text(path).strip()
    check_length(text, path)
    return text


def check_length(text: str, path: Path) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"longer than the limit of {MAX_TEXT_CHARACTERS:,} characters", path)


@contextmanager
def open_bytes(path: Path | str, limit: int) -> Iterator[BinaryIO]:
    """The open file, or an InputError if it is missing, unreadable or too large."""
    try:
        with Path(path).open("rb") as file:
            check_size(Path(path).stat().st_size, limit, path)
            yield file
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or 'it is damaged'}", path) from None


def check_size(size: int, limit: int, path: Path | str) -> None:
    if size > limit:
        raise InputError(f"holds more than the limit of {limit / 1e6:g} MB", path)


@cache
def _tell_guess(path: Path, encoding: str) -> None:
    """Nothing in a file names its code page, so the best guess can be wrong."""
    logging.getLogger(__name__).warning(
        f"{path} is not UTF-8, and was read as {encoding}. If that is wrong, save it as UTF-8."
    )
