"""How much of the transcript a note takes word for word. Unlike `copied`, no padding thins it."""

from collections.abc import Collection
from dataclasses import replace

from evaluators.copied import RUN, Copied
from evaluators.metric import Better, Metric, Need, Sample, Scores
from visits.types import Transcript


class TranscriptCopied(Copied):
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
        swapped = Sample(
            replace(sample.visit, transcript=Transcript(sample.note)), sample.spoken.text
        )
        return {"transcript_copied": (await super().score(swapped, names))["copied"]}
