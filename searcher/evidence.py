"""The results that a search has taken in, and paired comparisons over them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evaluators.paired import Difference, paired_difference
from knobs.space import Config
from searcher.goal import Result
from visits.types import Slice, Visit

LIKELY = 0.8
"""Harms are rare and visits few, so a harm that is merely this likely is acted on."""


@dataclass(frozen=True)
class Cohort:
    """The visits, as numbers. A policy never learns of the audit slice."""

    validation: Sequence[int]
    test: Sequence[int]
    patients: Sequence[int]
    """For each visit, a number that visits of one patient share."""

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> "Cohort":
        first: dict[object, int] = {}
        return cls(
            [i for i, visit in enumerate(visits) if visit.slice is Slice.VALIDATION],
            [i for i, visit in enumerate(visits) if visit.slice is Slice.TEST],
            [first.setdefault(visit.patient or i, i) for i, visit in enumerate(visits)],
        )


@dataclass(frozen=True)
class Comparison:
    """Two configs' objective on the visits that both ran on."""

    gain: Difference | None
    """None if no visit could be scored under both."""
    failures: Difference | None
    """In the share of visits that could not be scored."""
    lost: list[int]
    """The visits that failed only under the candidate."""
    failure: str | None
    """The commonest cause on the lost visits, or else of any failure of the candidate."""
    identical: bool
    """The two did the very same work on every visit."""

    @property
    def unreliable(self) -> bool:
        """The candidate likely fails more often than its reference."""
        return self.failures is not None and self.failures.chance_above() >= LIKELY


class Evidence:
    def __init__(self, cohort: Cohort) -> None:
        self._patients = np.asarray(cohort.patients)
        self.validation = frozenset(cohort.validation)
        self._results: dict[Config, dict[int, Result] | tuple[Config, int, Result]] = {}
        """Most scouts run once, and a dict for each would be a third of a long night's memory."""
        self.validation_log: list[tuple[Config, int, Result]] = []
        """Every validation result in order of arrival: all that may guide the choice of moves."""

    def add(self, config: Config, visit: int, result: Result) -> None:
        entry = config, visit, result
        if earlier := self.of(config):
            earlier[visit] = result
        self._results[config] = earlier or entry
        if visit in self.validation:
            self.validation_log.append(entry)

    def of(self, config: Config) -> dict[int, Result]:
        """Its results so far, by visit."""
        found = self._results.get(config, {})
        return {found[1]: found[2]} if isinstance(found, tuple) else found

    def pairs(
        self, candidate: Config, reference: Config, visits: Iterable[int]
    ) -> Iterator[tuple[int, Result, Result]]:
        ours, theirs = self.of(candidate), self.of(reference)
        return ((v, ours[v], theirs[v]) for v in visits if v in ours and v in theirs)

    def summarise(self, differences: Sequence[tuple[int, float]]) -> Difference | None:
        """The mean of (visit, difference) pairs."""
        visits = [visit for visit, _ in differences]
        return paired_difference([value for _, value in differences], self._patients[visits])

    def compare(self, candidate: Config, reference: Config, visits: Iterable[int]) -> Comparison:
        """Visits that fail under both are set aside. Failures never earn the candidate anything:
        each that it has beyond the reference's counts as the worst result seen."""
        pairs = list(self.pairs(candidate, reference, visits))
        both = [
            (visit, ours.objective, theirs.objective)
            for visit, ours, theirs in pairs
            if ours.objective is not None and theirs.objective is not None
        ]
        gains = [(visit, ours - theirs) for visit, ours, theirs in both]
        failing = [(v, float((a.objective is None) - (b.objective is None))) for v, a, b in pairs]
        lost = [visit for visit, excess in failing if excess > 0]
        if both and lost:
            worst = min(min(ours, theirs) for _, ours, theirs in both)
            worst_gain = min(0.0, *(gain for _, gain in gains))
            for visit in lost[sum(excess < 0 for _, excess in failing) :]:
                missed = self.of(reference)[visit].objective
                assert missed is not None
                gains.append((visit, min(worst - missed, worst_gain)))
        blamed = [self.of(candidate)[visit] for visit in lost] or [ours for _, ours, _ in pairs]
        causes = Counter(result.failure for result in blamed if result.failure)
        return Comparison(
            gain=self.summarise(gains),
            failures=self.summarise(failing) if lost else None,
            lost=lost,
            failure=causes.most_common(1)[0][0] if causes else None,
            identical=bool(both)
            and all(a.signature == b.signature for _, a, b in pairs)
            and any(ours.signature for _, ours, _ in pairs),
        )
