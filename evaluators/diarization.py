"""The `der` metric."""

from collections.abc import Collection
from functools import lru_cache

from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.rate import percents
from evaluators.schema import ScoringSection
from evaluators.speaker_time import diarization_error
from visits.limits import MAX_VISITS


class Diarization(Family):
    metrics = (
        Metric(
            "der",
            "%",
            Better.LOWER,
            frozenset({Need.HEARD, Need.REFERENCE_TRANSCRIPT}),
            1,
            "speaker time missed, added or confused, over the time spoken",
        ),
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self._against_itself = lru_cache(MAX_VISITS)(lambda said: diarization_error(said, said))

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        said, heard = sample.visit.transcript, sample.transcript
        assert said and heard
        rate = self._against_itself(said) if heard == said else diarization_error(said, heard)
        return percents({"der": rate})
