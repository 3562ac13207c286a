"""The objective: a weighted sum of per-visit metrics in their own units, to be maximised."""

from collections.abc import Mapping

from visits.errors import Unscored

DEFAULT_OBJECTIVE = {
    "term_recall": 0.3,
    "term_precision": 0.3,
    "rouge_l": 0.3,
    "follow_up_recall": 0.1,
    "invented_terms": -3.0,
    "major_unsupported": -2.0,
    "minor_unsupported": -0.5,
    "traceable": 0.05,
    "copied": -0.15,
    "transcript_copied": -0.25,
}
"""Unsupported claims are counted, since padding would thin out a rate. A judge's ratings have no
part in it, since a note could argue for them."""
SPEECH_OBJECTIVE = {"wer": -1.0, "medical_term_miss": -1.0}
"""For a search that writes no notes."""


def objective_value(
    weights: Mapping[str, float], scores: Mapping[str, float | Unscored]
) -> float | Unscored:
    """Sum the parts that are defined on this visit. A part that failed leaves it unscored."""
    total, defined = 0.0, False
    for name, weight in weights.items():
        score = scores.get(name, Unscored("not reported"))
        if not isinstance(score, Unscored):
            total, defined = total + weight * score, True
        elif not score.undefined:
            return Unscored(f"{name}: {score.reason}")
    return total if defined else Unscored("no part of the objective is defined on this visit")
