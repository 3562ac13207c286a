"""Which values to scout: top-two Thompson sampling, knob by knob."""

from collections.abc import Sequence

import numpy as np

from searcher.policies.race.sample import Floats, Ints

BLOCK = 8
"""Scouts on one visit at a time."""
ORTHOGONAL = np.array([[0, *np.roll([1, 2, 4, 3, 6, 7, 5], shift)] for shift in range(7)])
"""The multiplication table of GF(8): the lower half of each row splits every other row evenly."""
GOLDEN = (np.sqrt(5) - 1) / 2
STAY = 0.15
"""The least share of the incumbent's value, against which all others are measured."""
DOUBT = 0.2
"""A knob whose chance of a gain is below this is changed less and less often."""


def shares(draws: Floats) -> Floats:
    """How often to run each value of one knob, the incumbent's first, given draws of the others'
    gains. Half goes to the likely best, and half to what would be best without it."""
    gains = np.column_stack([np.zeros(len(draws)), draws])
    top_two = np.argpartition(-gains, 1, axis=1)[:, :2]
    share = np.bincount(top_two.ravel(), minlength=gains.shape[1]) / top_two.size
    hope = float(np.mean(top_two[:, 0] > 0))
    share[1:] *= min(1 - max(share[0], STAY), 0.5 * hope / DOUBT) / share[1:].sum()
    share[0] = 1 - share[1:].sum()
    return np.asarray(share)


def deal(shares: Sequence[Floats], turn: int, rng: np.random.Generator) -> list[Ints]:
    """One block of scouts: for each knob, the index of its value in each.

    Sampling is systematic: a block has the values in their shares as nearly as it can, and later
    turns make up for what it left out. The knobs with the fewest values are mutually orthogonal.
    """
    orders = rng.permuted(np.tile(np.arange(BLOCK), (len(shares), 1)), axis=1)
    simplest = np.argsort([len(share) for share in shares], kind="stable")[: len(ORTHOGONAL)]
    orders[simplest] = rng.permutation(ORTHOGONAL)[: len(simplest)] ^ orders[simplest, :1]
    offsets = (turn + np.arange(len(shares)) / BLOCK) * GOLDEN % 1
    points = (orders + offsets[:, None]) / BLOCK
    return [
        np.searchsorted(np.cumsum(share[:-1]), own, side="right")
        for share, own in zip(shares, points, strict=True)
    ]
