"""Error rates pooled over visits, with 95% intervals that count patients rather than words.

Plain Python: importing numpy and scipy takes as long as scoring fifty visits.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from evaluators.rate import Rate
from evaluators.wilson import wilson


class Estimate(NamedTuple):
    """In percentage points. One patient gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None


def pooled_rate(rates: Sequence[Rate], patients: Sequence[str], *, counted: bool) -> Estimate:
    """All the errors over all the totals, with the jackknife's interval.

    That has no width when nothing was missed, so a rate that is `counted` in words gets at least
    Wilson's interval: none of 20 drugs missed does not show that none ever is.
    """
    whole, without = _leave_one_out(rates, patients)
    value, low, high = _jackknife(whole.percent, without)
    if low is None or high is None:
        return Estimate(value)
    if counted and whole.errors <= whole.total and (least := wilson(*whole)):
        low, high = min(low, 100 * least[0]), max(high, 100 * least[1])
    if all(rate.errors <= rate.total for rate in rates):
        high = min(high, 100)
    return Estimate(value, max(low, 0), high)


def pooled_difference(
    rates: Sequence[Rate], others: Sequence[Rate], patients: Sequence[str]
) -> Estimate:
    """One pooled rate less another on the same visits."""
    whole, without = _leave_one_out(rates, patients)
    other, other_without = _leave_one_out(others, patients)
    differences = [a - b for a, b in zip(without, other_without, strict=True)]
    return _jackknife(whole.percent - other.percent, differences)


def _leave_one_out(rates: Sequence[Rate], patients: Sequence[str]) -> tuple[Rate, list[float]]:
    groups = defaultdict(list)
    for rate, patient in zip(rates, patients, strict=True):
        groups[patient].append(rate)
    whole = _sum(rates)
    parts = map(_sum, groups.values()) if len(groups) > 1 else ()
    return whole, [Rate(whole.errors - e, whole.total - t).percent for e, t in parts]


def _sum(rates: Sequence[Rate]) -> Rate:
    return Rate(sum(rate.errors for rate in rates), sum(rate.total for rate in rates))


def _jackknife(value: float, without: list[float]) -> Estimate:
    if not (count := len(without)):
        return Estimate(value)
    mean = sum(without) / count
    half = _t(count - 1) * math.sqrt((count - 1) / count * sum((x - mean) ** 2 for x in without))
    return Estimate(value, value - half, value + half)


def _t(freedom: int) -> float:
    """Student's 97.5% point, to three figures (Abramowitz and Stegun, 26.7.5)."""
    if freedom < 4:
        return (12.7062, 4.3027, 3.1824)[freedom - 1]
    terms = (1.959964, 2.37227, 2.82250, 2.55585, 1.58953)
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
