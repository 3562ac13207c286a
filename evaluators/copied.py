"""How much of a note is the transcript word for word.

A copy of the transcript invents nothing and has most of the reference's terms, so on the other
metrics alone it can outscore a real note.
"""

from collections.abc import Collection, Iterator, Sequence

from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.rouge import split_words

RUN = 10
"""Longer than a quoted symptom or a dosing instruction."""


class Copied(Family):
    metrics = (
        Metric(
            "copied",
            "%",
            Better.LOWER,
            frozenset({Need.NOTE, Need.TRANSCRIPT}),
            1,
            f"the note's words that lie in runs of {RUN} or more taken from the transcript",
        ),
    )

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.spoken
        return {"copied": share_copied(sample.note, sample.spoken.text)}


def share_copied(text: str, source: str) -> float:
    """The percentage of the text's words that lie in long runs which the source has too."""
    words, original = split_words(text), split_words(source)
    length = min(RUN, len(original))
    runs = set(word_runs(original, length))
    copied = end = 0
    for start, run in enumerate(word_runs(words, length)):
        if run in runs:
            copied += start + length - max(start, end)
            end = start + length
    return 100 * copied / len(words) if copied else 0.0


def word_runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(length)), strict=False)
