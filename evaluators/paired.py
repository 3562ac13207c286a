"""The mean of paired differences, with an interval that counts patients rather than visits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

_ROUNDING = 1e-9
"""Gains and losses that cancel leave a trace in floating point, whose sign must decide nothing."""


@dataclass(frozen=True, slots=True)
class Difference:
    """Candidate minus reference, averaged over the visits that both ran on."""

    mean: float
    error: float
    """The standard error; infinite with fewer than two patients."""
    visits: int
    patients: int

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        half = self.error * float(stdtrit(max(self.patients - 1, 1), (1 + level) / 2))
        return self.mean - half, self.mean + half

    def chance_above(self, value: float = 0.0) -> float:
        """The chance that the true difference exceeds `value`, under a flat prior."""
        if self.error == 0:
            return float(self.mean > value)
        return float(stdtr(max(self.patients - 1, 1), (self.mean - value) / self.error))

    def document(self, level: float = 0.95) -> dict[str, float | int | None]:
        low, high = (end if math.isfinite(end) else None for end in self.interval(level))
        return {
            "difference": self.mean,
            "low": low,
            "high": high,
            "visits": self.visits,
            "patients": self.patients,
        }


def paired_difference(
    differences: ArrayLike, patients: ArrayLike | None = None
) -> Difference | None:
    """Summarise per-visit differences; None if there are none.

    The error is the jackknife's, leaving out one patient at a time. With one visit a patient that
    is the paired t-test's.
    """
    values = np.asarray(differences, dtype=float)
    if not values.size:
        return None
    groups = np.arange(values.size)
    if patients is not None:
        groups = np.unique(np.asarray(patients), return_inverse=True)[1]
    mean, sizes = float(values.mean()), np.bincount(groups)
    if abs(mean) < _ROUNDING * float(np.abs(values).max()):
        mean = 0.0
    count = sizes.size
    if count < 2:
        return Difference(mean, math.inf, values.size, count)
    shifts = np.bincount(groups, values - mean) / (values.size - sizes)
    return Difference(mean, math.sqrt((count - 1) / count * shifts @ shifts), values.size, count)
