"""How much of the transcript a note takes word for word. Unlike `copied`, no padding thins it."""

from collections.abc import Collection

from evaluators.copied import RUN, share_copied
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores


class TranscriptCopied(Family):
    metrics = (
        Metric(
            "transcript_copied",
            "%",
            Better.LOWER,
            frozenset({Need.NOTE, Need.TRANSCRIPT}),
            1,
            f"the transcript's words that the note takes in runs of {RUN} or more",
        ),
    )

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.spoken
        return {"transcript_copied": share_copied(sample.spoken.text, sample.note)}
