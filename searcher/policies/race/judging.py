"""When a trial's validation run may stop."""

from enum import Enum, auto

from evaluators.paired import Difference

SURE = 0.92
"""The pooled chance of a gain that sends a candidate on to the test slice."""
PROBABLE = 0.8
"""The same when validation has no visit left to give."""
PLAIN = 0.999
"""A paired lead this certain needs no model. It is strict because it is looked at many times."""
HOPELESS = 0.1
FEWEST = 8
"""The fewest visits on which a trial is decided."""


class Standing(Enum):
    LEADS = auto()
    """It gains, and may go on to the test slice."""
    BEHIND = auto()
    """A gain worth having is ruled out."""
    OPEN = auto()
    """More visits are needed."""


def judge(gain: Difference, expected: float, chance: float, hope: float, last: bool) -> Standing:
    """`gain` is the paired result. The rest is the pooled model's view, which includes it: the
    expected gain, the chance of any gain, and the chance of one worth having."""
    bar, paired = PROBABLE if last else SURE, gain.chance_above()
    if expected - gain.mean > 2 * gain.error:  # The paired result outranks a model that it belies.
        chance, hope = min(chance, paired), min(hope, paired)
    if gain.mean > 0 and gain.patients > 1 and (chance >= bar or paired >= PLAIN):
        return Standing.LEADS
    if (hope < HOPELESS and paired < SURE) or (gain.mean <= 0 and (last or not gain.error)):
        return Standing.BEHIND
    return Standing.OPEN
