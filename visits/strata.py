"""Which of a table's other columns are strata.

Strata go to the user's harness, so a column that could hold any of the reference note is left out.
"""

import re
from collections.abc import Sequence

from visits.tables import Row

_MAX_CHARACTERS = 60
_MAX_WORDS = 6
_NOTE_NAME = re.compile(
    r"note|summar|transcri|dialog|conversation|reference|predict|generated|soap|assessment"
    r"|subjective|objective|impression|groundtruth|remark|comment"
    r"|\b(?:ref|gold|truth|target|answer|expected|output|completion|response|text|plan|hpi)s?\b"
)
_KIND_NAME = re.compile(r"\b(?:type|kind|style|format|template|language)$")
_SENTENCE = re.compile(r"\n|\s\S+[.!?]$|[。！？]")


def strata_names(rows: Sequence[Row]) -> list[str]:
    """The columns that hold only short labels, under a name that suggests no note."""
    return [
        name
        for name in rows[0].extras
        if not _names_a_note(name) and all(_is_label(row.extras[name], row) for row in rows)
    ]


def _names_a_note(name: str) -> bool:
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    return bool(_NOTE_NAME.search(words)) and not _KIND_NAME.search(words)


def _is_label(value: str | None, row: Row) -> bool:
    if not value:
        return value is not None
    return is_label(value) and value != row.cells.get("note")


def is_label(value: str) -> bool:
    """Short, and no sentence."""
    short = len(value) <= _MAX_CHARACTERS and len(value.split()) <= _MAX_WORDS
    return short and not _SENTENCE.search(value)
