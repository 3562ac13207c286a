"""How far judges agree with each other and with labels. None stands for undefined."""

import math
from collections.abc import Hashable, Sequence
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Level(StrEnum):
    """How two ratings differ."""

    NOMINAL = "nominal"
    """They are the same or they are not."""
    INTERVAL = "interval"
    """By the square of their difference."""


def cohen_kappa(a: Sequence[Hashable], b: Sequence[Hashable]) -> float | None:
    """Over the items that both rated. Undefined if they gave one and the same label throughout."""
    codes = _codes([a, b])
    first, second = codes[:, ~np.isnan(codes).any(axis=0)].astype(int)
    count = len(first)
    labels = int(max(first.max(initial=0), second.max(initial=0))) + 1
    chance = int(np.bincount(first, minlength=labels) @ np.bincount(second, minlength=labels))
    if chance == count**2:
        return None
    return (count * int((first == second).sum()) - chance) / (count**2 - chance)


def krippendorff_alpha(
    table: Sequence[Sequence[Hashable]], level: Level | str = Level.NOMINAL
) -> float | None:
    """A row for each judge and a column for each item; None or NaN where there is no rating.

    Undefined unless the items that were rated at least twice hold two different values.
    """
    nominal = Level(level) is Level.NOMINAL
    values = _codes(table) if nominal else np.array(table, dtype=float, ndmin=2)
    ratings = (~np.isnan(values)).sum(axis=0)
    values, ratings = values[:, ratings > 1], ratings[ratings > 1]
    pooled = values[~np.isnan(values)]
    totals = np.unique(pooled, return_counts=True)[1]
    if len(totals) < 2:
        return None
    # Both are sums of distances over ordered pairs of ratings: within each item, and overall.
    if nominal:
        within = ratings**2 - sum((values == row).sum(axis=0) for row in values)
        overall = len(pooled) ** 2 - totals @ totals
    else:
        within = 2 * ratings**2 * np.nanvar(values, axis=0)
        overall = 2 * len(pooled) ** 2 * pooled.var()
    return float(1 - (len(pooled) - 1) * (within / (ratings - 1)).sum() / overall)


def auroc(scores: Sequence[float], labels: Sequence[bool]) -> float | None:
    """The chance that a positive outscores a negative, with ties as half. It needs one of each."""
    values, positive = np.asarray(scores, dtype=float), np.asarray(labels, dtype=bool)
    if values.shape != positive.shape or np.isnan(values).any():
        raise ValueError("each label needs one score")
    positives, negatives = values[positive], np.sort(values[~positive])
    if not len(positives) or not len(negatives):
        return None
    below = np.searchsorted(negatives, positives, "left").sum()
    not_above = np.searchsorted(negatives, positives, "right").sum()
    return float((below + not_above) / (2 * len(positives) * len(negatives)))


def _codes(table: Sequence[Sequence[Hashable]]) -> NDArray[np.float64]:
    """Labels of any type as numbers, and missing ones as NaN."""
    seen: dict[Hashable, int] = {}
    rows = [
        [math.nan if x is None or x != x else seen.setdefault(x, len(seen)) for x in row]
        for row in table
    ]
    return np.array(rows, dtype=float, ndmin=2)
