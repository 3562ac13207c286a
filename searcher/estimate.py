"""What a night has learned about one value of one knob."""

from dataclasses import dataclass

from knobs.space import Move
from searcher.states import Outcome


@dataclass(frozen=True)
class Estimate:
    move: Move
    difference: float | None
    """Its effect against the knob's baseline value, on validation. None without evidence."""
    low: float | None
    high: float | None
    """The ends of the 95% interval."""
    visits: int
    """The validation visits on which it was scored."""
    outcome: Outcome
    reason: str | None
