"""95% intervals for bounded scores that count patients, and stay wide when nothing has happened.

Each end is a quantile of the Bayesian bootstrap over patients, with one more patient who lies at
that end of the scale (Gaffke's bound), taken from the beta distribution of the same mean and
variance. For a share, with one visit a patient, that is Clopper and Pearson's interval.

NaN stands for an unscored note. An interval covers every score that such a note could have had.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

from visits.identity import talk_key
from visits.types import Visit

Floats = NDArray[np.float64]
_TAIL = 0.025


class Scale(NamedTuple):
    worst: float
    best: float


GOOD_SHARE, BAD_SHARE = Scale(0, 100), Scale(100, 0)


class Figure(NamedTuple):
    value: float | None
    """With the unscored at their worst. None for a ratio to zero."""
    low: float
    high: float | None
    """None where the data set no limit."""
    scored_only: float | None
    """With the unscored left out, which may flatter."""


class Patients:
    """Whose each score is. Every method gives None if nothing was scored."""

    def __init__(self, patients: Sequence[str]) -> None:
        self._groups = np.unique(np.asarray(patients, dtype=str), return_inverse=True)[1]
        self._sizes = np.bincount(self._groups)

    def mean(self, scores: ArrayLike, scale: Scale) -> Figure | None:
        values = np.asarray(scores, dtype=float)
        if np.isnan(values).all():
            return None
        least, most = sorted(scale)
        return Figure(
            float(_filled(values, scale.worst).mean()),
            self._low(_filled(values, least), least, most),
            self._high(_filled(values, most), least, most),
            float(np.nanmean(values)),
        )

    def difference(self, scores: ArrayLike, others: ArrayLike, scale: Scale) -> Figure | None:
        """Paired. The value gives `scores` no credit for what is unscored on either side."""
        ours, theirs = np.asarray(scores, dtype=float), np.asarray(others, dtype=float)
        if np.isnan(ours - theirs).all():
            return None
        least, most = sorted(scale)
        span = most - least
        return Figure(
            float((_filled(ours, scale.worst) - _filled(theirs, scale.best)).mean()),
            self._low(_filled(ours, least) - _filled(theirs, most), -span, span),
            self._high(_filled(ours, most) - _filled(theirs, least), -span, span),
            float(np.nanmean(ours - theirs)),
        )

    def relative_risk(self, events: ArrayLike, others: ArrayLike) -> Figure | None:
        """Paired, from 0s and 1s. The value treats the unscored as `difference` does."""
        ours, theirs = np.asarray(events, dtype=float), np.asarray(others, dtype=float)
        if not (both := ~np.isnan(ours - theirs)).any():
            return None
        inverse = self._least_ratio(_filled(theirs, 0), _filled(ours, 1))
        return Figure(
            _ratio(_filled(ours, 1).sum(), _filled(theirs, 0).sum()),
            self._least_ratio(_filled(ours, 0), _filled(theirs, 1)),
            _ratio(1, inverse),
            _ratio(ours[both].sum(), theirs[both].sum()),
        )

    def _least_ratio(self, ours: Floats, theirs: Floats) -> float:
        """Fieller's way: the ratio is above r where the mean of ours - r × theirs is above 0."""

        def is_above(share: float) -> bool:
            return self._low((1 - share) * ours - share * theirs, -share, 1 - share) > 0

        share = _last_true(is_above) if ours.any() else 0.0
        return share / (1 - share)

    def _low(self, values: Floats, least: float, most: float) -> float:
        sizes = self._sizes
        totals = np.bincount(self._groups, (values - least) / (most - least))
        added = sizes @ sizes / sizes.sum()  # The size of the patient of a visit drawn at random.
        whole = sizes.sum() + added
        if (mean := totals.sum() / whole) <= 0:
            return float(least)
        squares = ((totals - mean * sizes) ** 2).sum() + (mean * added) ** 2
        count = whole / added
        weight = mean * (1 - mean) / (squares / whole**2 * count / (count + 1)) - 1
        return float(least + (most - least) * betaincinv(mean * weight, (1 - mean) * weight, _TAIL))

    def _high(self, values: Floats, least: float, most: float) -> float:
        return 0.0 - self._low(-values, -most, -least)


def _filled(values: Floats, stand_in: float) -> Floats:
    return np.where(np.isnan(values), stand_in, values)


def _ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None


def _last_true(holds: Callable[[float], bool]) -> float:
    """Between 0 and 1, by halving. Importing scipy's root finders takes longer than this."""
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def document(figure: Figure | None) -> dict[str, float | None] | None:
    return figure._asdict() if figure else None


def patient_of(visit: Visit) -> str:
    """Where none is named, notes of one consultation still count as one patient's."""
    return f"patient {visit.patient.casefold()}" if visit.patient else talk_key(visit)
