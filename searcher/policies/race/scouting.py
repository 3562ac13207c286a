"""Which values to scout: top-two Thompson sampling, knob by knob."""

import numpy as np

from searcher.policies.race.sample import Floats, Ints

GOLDEN = (np.sqrt(5) - 1) / 2
STAY = 0.15
"""The least share of the incumbent's value, against which all others are measured."""
DOUBT = 0.03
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


def deal(share: Floats, size: int, turn: float, rng: np.random.Generator) -> Ints:
    """Systematic sampling: each block has the values in their shares as nearly as it can, and
    successive turns make up for what the last ones left out."""
    points = (rng.permutation(size) + turn * GOLDEN % 1) / size
    return np.minimum(np.searchsorted(np.cumsum(share), points, side="right"), len(share) - 1)
