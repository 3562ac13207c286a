"""Print results to stdout and progress to stderr. Whatever is printed stays plain text."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, TextIO

import typer

from visits.errors import InputError

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
QueueOption = Annotated[Path, typer.Option("--queue", help="The queue file.", metavar="PATH")]
OutOption = Annotated[
    Path | None, typer.Option(metavar="PATH", help="Write to a file, not stdout.")
]
QUEUE = Path("queue.yaml")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the control characters by which text could command a terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "") -> None:
    print(printable(text))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None, allow_nan=False))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Aligned columns. Rich's tables take a millisecond a row and fold lines that are piped."""
    cells = [list(headers), *([" ".join(str(cell).split()) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["─" * width for width in widths])
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    if title:
        say(title)
    say("\n".join(lines))


def command(words: str, queue: Path) -> str:
    """A command that the user can paste, even if their environment is not activated."""
    program = "scribe-search"
    if not shutil.which(program) and Path(sys.argv[0]).name == program:
        program = shlex.quote(sys.argv[0])
    return f"{program} {words}" + f" --queue {shlex.quote(str(queue))}" * (queue != QUEUE)


@contextmanager
def writing_to(out: Path | None) -> Iterator[TextIO]:
    """Stdout, or a file that only its owner can read and that appears once it is whole."""
    if out is None:
        yield sys.stdout
        return
    try:
        # A pipe or a device is written to, never replaced.
        special = out.exists() and not out.is_file()
        with out.open("w", encoding="utf-8") if special else _replacing(out.resolve()) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(0o600)
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
