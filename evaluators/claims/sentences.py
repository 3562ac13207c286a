"""A transcript's sentences, numbered so that a note or a judge can cite them."""

from collections.abc import Sequence

from evaluators.claims.boundaries import sentence_spans
from evaluators.claims.types import Sentence
from visits.turns import parse_turns

_LONGEST = 320
"""Characters. Speech that runs on without a stop is cut into pieces of about half this."""


def number_sentences(transcript_text: str) -> list[Sentence]:
    """The same text always gives the same numbers, so citations can be stored."""
    sentences: list[Sentence] = []
    done = 0
    for turn in parse_turns(transcript_text):
        for line in turn.text.splitlines():
            at = transcript_text.find(line, done)
            done = at + len(line)
            for start, end in sentence_spans(line, _LONGEST):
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
