"""Medical terms that a note shares with the reference note."""

from collections.abc import Collection

from evaluators.lexicon import load_lexicon
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.normalise import tokens
from evaluators.schema import ScoringSection
from visits.errors import Unscored

_SUMMARIES = {
    "term_recall": "the reference note's medical terms that the note has",
    "term_precision": "the note's medical terms that the reference note has",
}


class TermOverlap(Family):
    metrics = tuple(
        Metric(name, "%", Better.HIGHER, frozenset({Need.NOTE, Need.REFERENCE_NOTE}), 1, summary)
        for name, summary in _SUMMARIES.items()
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self._lexicon = load_lexicon(settings.terms)
        self.fingerprint = self._lexicon.version

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.visit.note
        wanted, written = self._names(sample.visit.note), self._names(sample.note)
        if not wanted:
            reason = "the reference note has no medical terms"
            return dict.fromkeys(_SUMMARIES, Unscored(reason, undefined=True))
        shared = 100 * len(wanted & written)
        no_terms = Unscored("the note has no medical terms", undefined=True)
        return {
            "term_recall": shared / len(wanted),
            "term_precision": shared / len(written) if written else no_terms,
        }

    def _names(self, note: str) -> set[str]:
        return {mention.term.name for mention in self._lexicon.find(tokens(note))}
