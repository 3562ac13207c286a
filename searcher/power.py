"""How small a gain a number of visits can show."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from searcher.verdict import level_of

POWER = 0.8
_QUANTILES = (1 + level_of(1)) / 2, POWER
_NORMAL = float(ndtri(_QUANTILES).sum())


def paired_spread(groups: Iterable[Sequence[float]]) -> float | None:
    """The standard deviation of paired differences, each group about its own mean."""
    groups = [group for group in groups if len(group) > 1]
    freedom = sum(len(group) - 1 for group in groups)
    if freedom < 2:
        return None
    return math.sqrt(sum(float(np.var(group)) * len(group) for group in groups) / freedom)


def detectable_gain(spread: float, patients: int) -> float | None:
    """The true gain whose 95% interval lies above zero four times in five."""
    if patients < 2:
        return None
    quantiles = stdtrit(patients - 1, _QUANTILES)
    return float(quantiles.sum() * spread / math.sqrt(patients))


def patients_needed(spread: float, gain: float) -> int:
    count = max(2, math.floor(min(_NORMAL * spread / gain, 1e6) ** 2))
    for _ in range(10):
        count += (detectable_gain(spread, count) or 0) > gain
    return count
