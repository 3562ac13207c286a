"""How much of the plan a note keeps."""

from collections.abc import Collection

from evaluators.lexicon import load_lexicon
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.schema import ScoringSection
from visits.errors import Unscored


class FollowUps(Family):
    metrics = (
        Metric(
            "follow_up_recall",
            "%",
            Better.HIGHER,
            frozenset({Need.NOTE, Need.REFERENCE_NOTE, Need.TRANSCRIPT, Need.ANY_JUDGE}),
            1,
            "the reference's spoken plan and follow-up instructions that the note keeps",
        ),
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self._lexicon = load_lexicon(settings.terms)
        self.fingerprint = self._lexicon.version

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        from evaluators.claims.follow_up import follow_up_recall

        assert sample.note and sample.visit.note and sample.spoken
        recall = follow_up_recall(sample.note, sample.visit.note, sample.spoken.text, self._lexicon)
        kept = [one.kept for one in sample.review.follow_ups if one.spoken] if sample.review else []
        # The visit alone settles whether there is a score: a judge's whim would veto a trial.
        if kept and not isinstance(recall, Unscored):
            recall = 100 * sum(kept) / len(kept)
        return {"follow_up_recall": recall}
