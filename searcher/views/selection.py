"""Which trials to list, and in what order."""

from dataclasses import dataclass
from enum import StrEnum

from searcher.states import Outcome, Reason

MAX_TEXT = 200


class Sort(StrEnum):
    DECIDED = "decided"
    """The order of decision, and then the trials that are still open."""
    NUMBER = "number"
    CHANGE = "change"
    """By knob, and then by value."""
    OUTCOME = "outcome"
    VALIDATION = "validation"
    """By the difference on validation. Trials without one come last."""


@dataclass(frozen=True)
class Selection:
    outcome: Outcome | None = None
    reason: Reason | None = None
    knob: str | None = None
    text: str | None = None
    """Sought in the knob, the value, the idea and the sentence."""
    sort: Sort = Sort.DECIDED
    descending: bool = False


EVERY_TRIAL = Selection()
