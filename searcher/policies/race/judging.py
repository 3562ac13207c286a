"""When a trial's validation run may stop."""

from enum import Enum, auto

from evaluators.paired import Difference

DOUBT_EARLY, DOUBT_LATE = 0.22, 0.1
"""The chance of no gain with which a candidate may go on to the test slice."""
DOUBT_GUARDED = 0.18
"""Late in the night, for a trial that a guardrail will put through all of validation first."""
EARLY = 5
"""Early lasts until validation has cost this many test slices."""
SLACK = 0.08
"""How far below the bar an open trial may slip and still go on."""
PLAIN = 0.999
"""A paired lead this certain needs no model. It is strict because it is looked at many times."""
HOPELESS = 0.1
FEWEST = 5
"""The fewest visits on which a trial is decided."""
AMPLE = 32
"""The visits that it takes to say that nothing happens."""


class Standing(Enum):
    LEADS = auto()
    """It gains, and may go on to the test slice."""
    BEHIND = auto()
    """A gain worth having is ruled out."""
    OPEN = auto()
    """More visits are needed."""


def bar(length: int, test: int, first: bool, guarded: bool) -> float:
    """The chance of a gain that a candidate needs. The large gains come early and are seldom
    false. Later ones are slight, and each adds to the night's risk of accepting a false one."""
    lateness = 1.0 if first else max(length / (EARLY * max(test, 1)), 1.0)
    return 1 - max(DOUBT_EARLY / lateness, DOUBT_GUARDED if guarded else DOUBT_LATE)


def judge(
    gain: Difference, expected: float, chance: float, hope: float, needed: float, last: bool
) -> Standing:
    """`gain` is the paired result. The rest is the pooled model's view, which includes it: the
    expected gain, the chance of any gain, and the chance of one worth having."""
    paired = gain.chance_above()
    if expected - gain.mean > 2 * gain.error:  # The paired result outranks a model that it belies.
        chance, hope = min(chance, paired), min(hope, paired)
    if gain.mean > 0 and gain.patients > 1 and (chance >= needed or paired >= PLAIN):
        return Standing.LEADS
    if (hope < HOPELESS and paired < 1 - HOPELESS) or (gain.mean <= 0 and (last or not gain.error)):
        return Standing.BEHIND
    return Standing.OPEN
