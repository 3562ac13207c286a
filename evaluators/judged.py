"""The metrics that only a judge can give."""

from collections.abc import Collection

from evaluators.claim_counts import evidence
from evaluators.judges.review import Review
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores

COMPOSITE = {"composite_safety": 0.5, "composite_coverage": 0.3, "composite_quality": 0.2}
"""Omi's weights. It does not publish how the parts are built, so those are ours."""

_NEEDS = frozenset({Need.NOTE, Need.TRANSCRIPT, Need.JUDGE})
_METRICS = (
    ("omissions", "per note", Better.LOWER, "facts that matter for care and that the note lacks"),
    ("misattributions", "per note", Better.LOWER, "claims given to the wrong person"),
    ("majority_major", "%", Better.LOWER, "notes in which most judges found a major claim"),
    ("composite", "0–5", Better.HIGHER, "0.5 safety + 0.3 coverage + 0.2 quality"),
    ("composite_safety", "0–5", Better.HIGHER, "evidence, less one more for each misattribution"),
    ("composite_coverage", "0–5", Better.HIGHER, "the judges' rating of the facts kept"),
    ("composite_quality", "0–5", Better.HIGHER, "the judges' rating for a general clinician"),
    ("missing_judges", "per note", Better.LOWER, "judges of the panel with no readable reply"),
)


def judged_scores(review: Review) -> dict[str, float]:
    """Of one judge's review, or of a panel's."""
    misattributions = sum(finding.misattributed for finding in review.findings)
    parts = {
        "composite_safety": max(0.0, evidence(review.findings) - misattributions),
        "composite_coverage": review.coverage,
        "composite_quality": review.quality,
    }
    return {
        "omissions": float(review.omissions),
        "misattributions": float(misattributions),
        "majority_major": 100.0 * review.found_major,
        "composite": sum(weight * parts[name] for name, weight in COMPOSITE.items()),
        **parts,
        "missing_judges": float(review.missing),
    }


class Judged(Family):
    metrics = tuple(
        Metric(name, unit, better, _NEEDS, 2, summary) for name, unit, better, summary in _METRICS
    )

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.review
        return {**judged_scores(sample.review)}
