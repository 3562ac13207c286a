"""Whether a candidate harms a guardrail. A gain never buys one off."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evaluators.metric import Better
from evaluators.paired import Difference
from knobs.space import Config
from searcher.evidence import LIKELY, Evidence
from searcher.goal import Guardrail

SHOWN = 0.975
"""A harm this likely in the paired results is a veto, whatever the scouts found."""
BACKSTOP = 0.9
"""How likely a common harm must be to veto in a second comparison, after that with the incumbent.
Each further comparison is one more chance to veto a harmless value."""
COMMON = 5
"""A harm is no rare event once the reference did worse than the candidate on this many visits."""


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
    pooled: Difference | None = None
    """The harm once scouts' results are counted too, if they add to what the pairs show."""
    common: bool = False
    """The reference has such harms too. See `COMMON`."""
    likely: float = LIKELY
    """The chance of harm that vetoes."""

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
        return self.harm.chance_above() < (SHOWN if self._lifted(self.harm) else self.likely)

    def _lifted(self, paired: Difference) -> bool:
        """Chance alone makes one harm in five look likely, however many visits there are. So more
        evidence lifts the doubt if harm is then no longer likely or, for a common harm, if it is
        smaller than one that the pairs would have let pass. A rare harm is never too small."""
        if self.pooled is None:
            return False
        slight = self.common and replace(paired, mean=self.pooled.mean).chance_above() < LIKELY
        return self.pooled.chance_above() < (SHOWN if slight else self.likely)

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
            "vetoes_from": self.likely,
            "pooled_chance_of_harm": self.pooled.chance_above() if self.pooled else None,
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
    scouted: Mapping[str, Mapping[str, float]] | None = None,
    backstop: bool = False,
) -> list[Check]:
    """Pool the visits of each (candidate, reference) match. A visit that recurs is one patient.

    `scouted` has, by metric, the `harm` that all validation results together show, its `error`,
    and the paired `visits` that it is worth.
    """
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
        harm, pooled = evidence.summarise(harms), None
        if harm and scouted and rail.metric in scouted:
            tested = evidence.summarise([p for p in harms if p[0] not in evidence.validation])
            pooled = _with_scouts(harm, tested, scouted[rail.metric])
        common = len({visit for visit, excess in harms if excess < 0}) >= COMMON
        likely = BACKSTOP if backstop and common else LIKELY
        checks.append(Check(rail, against, harm, len(missing), counts, pooled, common, likely))
    return checks


def _with_scouts(
    paired: Difference, tested: Difference | None, scouted: Mapping[str, float]
) -> Difference | None:
    """None if the scouts add little, or if the test slice shows harm by itself."""
    if tested is None or tested.chance_above() >= SHOWN:
        return None
    visits = scouted["visits"] + tested.visits
    if visits < 1.25 * paired.patients:
        return None
    share = tested.visits / visits
    mean = share * tested.mean + (1 - share) * scouted["harm"]
    error = math.hypot(share * tested.error, (1 - share) * scouted["error"])
    return Difference(mean, error, round(visits), paired.patients)
