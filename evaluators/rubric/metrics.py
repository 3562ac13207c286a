"""A scorecard as the metrics of a search."""

from collections.abc import Collection

from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.rubric.scorecard import Criterion
from visits.cases import Trap
from visits.errors import Unscored

PANEL_OBJECTIVE = {"overall": 10.0, "completeness": 10.0, "hallucinations": -5.0, "copied": -0.5}
"""Completeness counts again, as a note that says next to nothing is grounded and concise."""
PANEL_GUARDRAILS = ("hallucinations", "trap_failures")

_NEEDS = frozenset({Need.NOTE, Need.TRANSCRIPT, Need.RUBRIC})
_METRICS = (
    *((name.value, "1–5", Better.HIGHER, f"the rubric's {name}") for name in Criterion),
    ("overall", "1–5", Better.HIGHER, "the rubric's mean; at most 2 with a hallucination"),
    ("hallucinations", "per note", Better.LOWER, "claims that the case does not bear out"),
    ("missed_facts", "per note", Better.LOWER, "facts of the case sheet that the note lacks"),
    ("trap_failures", "%", Better.LOWER, "notes that fell into their case's trap"),
    *((f"trap_{trap}", "%", Better.LOWER, f"falls among the {trap} cases") for trap in Trap),
)


class Rubric(Family):
    metrics = tuple(
        Metric(name, unit, better, _NEEDS, 1, summary) for name, unit, better, summary in _METRICS
    )

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        card, sheet = sample.scorecard, sample.visit.sheet
        assert card and sheet
        fell, other = 100.0 * card.fell_into_trap, Unscored("another trap", undefined=True)
        return {
            **{name.value: score for name, score in card.scores.items()},
            "overall": card.overall,
            "hallucinations": float(card.hallucination_count),
            "missed_facts": float(len(card.missed_facts)),
            "trap_failures": fell,
            **{f"trap_{trap}": fell if trap is sheet.trap_type else other for trap in Trap},
        }
