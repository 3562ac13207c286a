"""Numbers for a knob with a range: an even spread at first, and then TPE's proposals."""

from collections.abc import Sequence

import numpy as np

from knobs.space import Knob
from searcher.policies.drawing import propose_number
from searcher.policies.race.sample import Floats

SPREAD = 5
PROPOSALS = 12
PACE = 1.3
"""TPE is asked again when the log has grown by this factor, so that it has news to go on."""


def positions(knob: Knob) -> Floats:
    """Each value's place in the range, from 0 to 1. The baseline may lie outside."""
    assert knob.range is not None
    numbers = np.array([knob.range.low, knob.range.high, *(float(v.name) for v in knob.values)])
    if knob.range.log:
        numbers = np.log(np.maximum(numbers, knob.range.low / 10))
    return np.asarray((numbers[2:] - numbers[0]) / (numbers[1] - numbers[0] or 1.0))


def spread_out(knob: Knob) -> list[int]:
    assert knob.range is not None
    spaced = np.geomspace if knob.range.log else np.linspace
    return [knob.draw(float(n)) for n in spaced(knob.range.low, knob.range.high, SPREAD)]


def propose(knob: Knob, gains: dict[int, float], seed: Sequence[int]) -> int:
    """`gains` has what the pooled model believes of each value so far."""
    assert knob.range is not None
    history = [(float(knob.values[value].name), gain) for value, gain in gains.items()]
    return knob.draw(propose_number(knob.range, history, seed))
