"""Print results to stdout and progress to stderr. Whatever is printed stays plain text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
QueueOption = Annotated[Path, typer.Option("--queue", help="The queue file.", metavar="PATH")]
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
