"""How much typing turns a note into the reference note."""

from collections.abc import Collection

from rapidfuzz.distance import Levenshtein

from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.rouge import split_words
from visits.errors import Unscored

MAX_WORDS = 30_000
"""Time grows with the product of the two lengths."""


class EditEffort(Family):
    metrics = (
        Metric(
            "edit_effort",
            "%",
            Better.LOWER,
            frozenset({Need.NOTE, Need.REFERENCE_NOTE}),
            1,
            "word edits from the note to the reference, over the reference's length",
        ),
    )

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.visit.note
        written, wanted = split_words(sample.note), split_words(sample.visit.note)
        if not wanted:
            return {"edit_effort": Unscored("the reference note has no words", undefined=True)}
        if max(len(written), len(wanted)) > MAX_WORDS:
            return {"edit_effort": Unscored(f"a note has more than {MAX_WORDS:,} words")}
        return {"edit_effort": 100 * Levenshtein.distance(written, wanted) / len(wanted)}
