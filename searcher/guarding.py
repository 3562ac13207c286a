"""Whether a candidate harms a guardrail. A gain never buys one off."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evaluators.metric import Better
from evaluators.paired import Difference
from knobs.space import Config
from searcher.evidence import LIKELY, Evidence
from searcher.goal import Guardrail


@dataclass(frozen=True)
class Check:
    """One guardrail against one reference."""

    rail: Guardrail
    against: str
    harm: Difference | None
    """Signed so that more is worse. None if no visit could be scored under both."""
    missing: int
    """Visits on which only the candidate lacks a score. A check with any never passes."""
    counts: bool
    """Every difference was a whole number."""

    def bound(self, level: float = 0.95) -> float:
        """The largest harm that the data cannot rule out."""
        if self.harm is None or self.missing:
            return math.inf
        # A count that never differed has no spread, yet one more visit could have brought an event.
        unseen = 1 - (1 - level) ** (1 / self.harm.patients) if self.counts else 0.0
        return max(self.harm.interval(level)[1], self.harm.mean + unseen)

    @property
    def passed(self) -> bool:
        if self.harm is None or self.missing:
            return False
        if self.rail.margin:
            return self.bound() <= self.rail.margin
        if self.harm.patients < 2:
            return self.harm.mean <= 0
        return self.harm.chance_above() < LIKELY

    def document(self, level: float = 0.95) -> dict[str, Any]:
        """In the metric's own sign, apart from `harm_bound`."""
        harm, bound = self.harm, self.bound(level)
        if harm and self.rail.better is Better.HIGHER:
            harm = Difference(-harm.mean, harm.error, harm.visits, harm.patients)
        return {
            "metric": self.rail.metric,
            "better": self.rail.better,
            "margin": self.rail.margin,
            "against": self.against,
            "passed": self.passed,
            "chance_of_harm": self.harm.chance_above() if self.harm else None,
            "harm_bound": bound if math.isfinite(bound) else None,
            "missing": self.missing,
            "evidence": harm.document(level) if harm else None,
        }


def check_guardrails(
    evidence: Evidence,
    rails: Sequence[Guardrail],
    matches: Iterable[tuple[Config, Config]],
    visits: Sequence[int],
    against: str,
) -> list[Check]:
    """Pool the visits of each (candidate, reference) match. A visit that recurs is one patient."""
    pairs = [
        (visit, ours.harms, theirs.harms)
        for candidate, reference in matches
        for visit, ours, theirs in evidence.pairs(candidate, reference, visits)
        if ours.harms and theirs.harms
    ]
    checks = []
    for index, rail in enumerate(rails):
        scores = [(visit, ours[index], theirs[index]) for visit, ours, theirs in pairs]
        if rail.optional and all(ours is None and theirs is None for _, ours, theirs in scores):
            continue
        harms, missing = [], []
        for visit, ours, theirs in scores:
            if theirs is None or math.isnan(theirs):
                continue
            if ours is None or math.isnan(ours):
                missing.append(visit)
            else:
                harms.append((visit, ours - theirs))
        counts = all(float(harm).is_integer() for _, harm in harms)
        checks.append(Check(rail, against, evidence.summarise(harms), len(missing), counts))
    return checks
