"""Where two texts differ, word by word."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rapidfuzz.distance import Indel

from evaluators.citations import CITATION

Span = tuple[int, int]
Run = tuple[str, bool]
"""A stretch of text, and whether it is marked."""

MAX_WORDS = 20_000
"""Two hours of speech. Comparing takes memory by the product of the lengths."""
_WORD = re.compile(r"\w+(?:['’.,/]\w+)*|[^\w\s]")
_WORD_OF_VISIT = re.compile(rf"{CITATION.pattern}|(\w+(?:['’.,/]\w+)*|[<>≤≥+%])", re.IGNORECASE)


def only_in(text: str, others: Iterable[str], exact: bool = False) -> list[Span] | None:
    """The stretches of `text` that any of the others lacks; None if one is too long to compare.

    Unless `exact`, letter case, punctuation and citations make no difference.
    """
    words, spans = _words(text, exact)
    lacking: set[int] = set()
    for other in others:
        theirs, _ = _words(other, exact)
        if max(len(words), len(theirs)) > MAX_WORDS:
            return None
        # One order for both sides, so that they agree on which words they share.
        if words <= theirs:
            lacking |= {e.src_pos for e in Indel.editops(words, theirs) if e.tag == "delete"}
        else:
            lacking |= {e.dest_pos for e in Indel.editops(theirs, words) if e.tag == "insert"}
    stretches = groupby(range(len(words)), lacking.__contains__)
    runs = (list(run) for lacks, run in stretches if lacks)
    return [(spans[run[0]][0], spans[run[-1]][1]) for run in runs]


def _words(text: str, exact: bool) -> tuple[list[str], list[Span]]:
    found = list(
        _WORD.finditer(text) if exact else (m for m in _WORD_OF_VISIT.finditer(text) if m[1])
    )
    return [m[0] if exact else m[0].casefold() for m in found], [m.span() for m in found]


class Marked:
    """A text with marked stretches, to be cut wherever a link or a sentence ends."""

    def __init__(self, text: str, spans: Sequence[Span] | None) -> None:
        self._text, self._marks = text, bytearray(len(text))
        for start, end in spans or ():
            self._marks[start:end] = b"\1" * (end - start)

    def runs(self, start: int = 0, end: int | None = None) -> Iterator[Run]:
        for marked, run in groupby(self._marks[start:end]):
            length = len(bytes(run))
            yield self._text[start : start + length], bool(marked)
            start += length
