"""Users' text files, in whatever encoding and line endings they were saved."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from visits.errors import InputError
from visits.limits import MAX_TEXT_BYTES, MAX_TEXT_CHARACTERS

# What Windows and Excel write. Offered more, the library reads the ’s of English as Japanese.
_ENCODINGS = ["utf_16", "utf_32", "cp1252"]


def read_text(path: Path | str, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text, with `\\n` line ends and no NULs. `limit` is in bytes."""
    return "".join(read_lines(path, limit))


def read_lines(path: Path | str, limit: int = MAX_TEXT_BYTES) -> Iterator[str]:
    """The same text line by line, so that one emoji does not quadruple a whole table in memory."""
    with open_bytes(path, limit) as file:
        data = file.read(limit + 1)
    check_size(len(data), limit, path)  # a pipe has no size until it is read
    return io.TextIOWrapper(io.BytesIO(_as_utf8(data, path).replace(b"\0", b"")), "utf-8-sig")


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


def _as_utf8(data: bytes, path: Path | str) -> bytes:
    chunks = (data[at : at + 65536] for at in range(0, len(data), 65536))
    try:
        # The library weighs plausibility, and can prefer another reading of valid UTF-8.
        for _ in codecs.iterdecode(chunks, "utf-8"):
            pass
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        if match is None:
            raise InputError("is not text in a known encoding; save it as UTF-8", path) from None
        return str(match).encode()
    return data
