"""A transcript's sentences, numbered so that a note or a judge can cite them."""

import re
from collections.abc import Iterator, Sequence

from evaluators.claims.boundaries import sentence_spans, trimmed
from evaluators.claims.types import Sentence
from visits.turns import parse_turns

_LONGEST = 320
"""Characters. Speech that runs on without a stop is cut into pieces of about half this."""
# From the best place to cut to the worst. None parts a number from its neighbours.
_CUTS = [
    re.compile(cut, re.IGNORECASE)
    for cut in (
        r"[;，、；]|,(?=\s)|\s(?=(?:okay|ok|alright|all right|so|now|but|do you|have you)\s)",
        r"(?<!hundred)\s(?=(?:and|um|uh|i|we|you)\s(?!a half))",
        r"(?<=[^\W\d]{2})\s(?=(?:the|that|with|for|in|is|it)\s)",
        r"(?<!\d)\s(?!\d)",
    )
]


def number_sentences(transcript_text: str) -> list[Sentence]:
    """The same text always gives the same numbers, so citations can be stored."""
    sentences: list[Sentence] = []
    done = 0
    for turn in parse_turns(transcript_text):
        for line in turn.text.splitlines():
            at = transcript_text.find(line, done)
            done = at + len(line)
            for span in sentence_spans(line):
                for start, end in _pieces(line, *span):
                    number = len(sentences) + 1
                    sentences.append(
                        Sentence(number, turn.speaker, line[start:end], at + start, at + end)
                    )
    return sentences


def numbered(sentences: Sequence[Sentence]) -> str:
    """`[3] Doctor: Any fever?`, one a line."""
    return "\n".join(
        f"[{sentence.number}] {f'{sentence.speaker}: ' if sentence.speaker else ''}{sentence.text}"
        for sentence in sentences
    )


def _pieces(line: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _LONGEST:
        low, high = start + _LONGEST // 3, start + _LONGEST * 3 // 4
        cuts = (found.end() for cut in _CUTS if (found := cut.search(line, low, high)))
        middle = next(cuts, high)
        yield from trimmed(line, start, middle)
        start = middle
    yield from trimmed(line, start, end)
