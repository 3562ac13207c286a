"""Errors out of a total, kept apart so that visits can be pooled."""

from collections.abc import Mapping
from typing import NamedTuple

from visits.errors import Unscored


class Rate(NamedTuple):
    """In words or seconds. The total is above zero."""

    errors: float
    total: float

    @property
    def percent(self) -> float:
        return 100 * self.errors / self.total


Rates = dict[str, Rate | Unscored]


def percents(rates: Mapping[str, Rate | Unscored]) -> dict[str, float | Unscored]:
    return {name: r if isinstance(r, Unscored) else r.percent for name, r in rates.items()}
