"""How much of a note is the transcript word for word.

A copy of the transcript invents nothing and has most of the reference's terms, so on the other
metrics alone it can outscore a real note.
"""

from collections.abc import Collection, Iterator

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
        written, spoken = split_words(sample.note), split_words(sample.spoken.text)
        length = min(RUN, len(spoken))
        runs = set(_runs(spoken, length))
        copied = end = 0
        for start, run in enumerate(_runs(written, length)):
            if run in runs:
                copied += start + length - max(start, end)
                end = start + length
        return {"copied": 100 * copied / len(written) if copied else 0.0}


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(length)), strict=False)
