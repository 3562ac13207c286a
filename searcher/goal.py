"""What a search maximises and what it must not harm."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from evaluators.metric import Better
from evaluators.objective import objective_value
from visits.errors import Unscored


@dataclass(frozen=True)
class Guardrail:
    metric: str
    better: Better
    margin: float | None = None
    """The harm that is tolerated; the candidate must then be shown to lie within it."""
    optional: bool = False
    """Guards only where the metric is reported, as a harness may or may not return notes."""


@dataclass(frozen=True, slots=True)
class Result:
    """One evaluation, as a policy sees it."""

    objective: float | None
    """None if it could not be run or scored."""
    harms: tuple[float | None, ...] = ()
    """Each guardrail's score, signed so that more is worse. NaN where scoring failed, None where
    the metric is undefined. Empty if the pipeline gave nothing to score."""
    failure: str | None = None
    """What is missing, if anything is."""
    signature: str | None = None
    """Equal for configs that did the very same work on this visit."""
    carried: bool = False
    """Another search paid for it."""


@dataclass(frozen=True)
class Goal:
    objective: Mapping[str, float]
    guardrails: tuple[Guardrail, ...] = ()

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys([*self.objective, *(rail.metric for rail in self.guardrails)]))

    def result(
        self,
        scores: Mapping[str, float | Unscored] | Unscored,
        signature: str | None = None,
        carried: bool = False,
    ) -> Result:
        if isinstance(scores, Unscored):
            return Result(None, failure=scores.reason)
        value = objective_value(self.objective, scores)
        failure = value.reason if isinstance(value, Unscored) else None
        harms: list[float | None] = []
        for rail in self.guardrails:
            score = scores.get(rail.metric, Unscored("not reported", undefined=rail.optional))
            if not isinstance(score, Unscored):
                harms.append(score if rail.better is Better.LOWER else -score)
            elif score.undefined:
                harms.append(None)
            else:
                harms.append(math.nan)
                failure = failure or f"{rail.metric}: {score.reason}"
        objective = None if isinstance(value, Unscored) else value
        return Result(objective, tuple(harms), failure, signature, carried)
