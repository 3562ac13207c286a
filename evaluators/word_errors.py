"""The metrics that come from aligning the words heard with the words said."""

from collections.abc import Collection
from functools import lru_cache

from evaluators.alignment import Reference
from evaluators.lexicon import load_lexicon
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.rate import percents
from evaluators.schema import ScoringSection
from visits.limits import MAX_VISITS

_NEEDS = frozenset({Need.HEARD, Need.REFERENCE_TRANSCRIPT})
_SUMMARIES = {
    "wer": "words substituted, deleted or inserted, over the words said",
    "medical_term_miss": "the medical words said that were substituted or deleted",
    "drug_miss": "the words of drug names said that were substituted or deleted",
    "wrong_speaker": "aligned words that were not given to their speaker's role",
}


class WordErrors(Family):
    metrics = tuple(
        Metric(name, "%", Better.LOWER, _NEEDS, 2, summary) for name, summary in _SUMMARIES.items()
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        lexicon = load_lexicon(settings.terms)
        self.fingerprint = lexicon.version
        self._reference = lru_cache(256)(lambda said: Reference(said, lexicon))
        # A search over notes hears the truth itself, under every config.
        self._against_itself = lru_cache(MAX_VISITS)(
            lambda said: percents(Reference(said, lexicon).align(said).rates)
        )

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        said, heard = sample.visit.transcript, sample.transcript
        assert said and heard
        if heard == said:
            return self._against_itself(said)
        return percents(self._reference(said).align(heard).rates)
