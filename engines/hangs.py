"""How many time-outs show that a request itself hangs, and not that it was unlucky."""

from dataclasses import dataclass

FEWEST = 4
CHANCE = 1e-9
"""Of blaming a request for time-outs that came at random."""
ENOUGH_ANSWERS = 64
"""With this many answers and no stray time-out, five time-outs suffice."""


@dataclass
class Hangs:
    strays: int = 0
    """Time-outs of requests that another try then answered."""

    def convict(self, time_outs: int, answers: int) -> bool:
        rate = (self.strays + 1) / (self.strays + answers + 2)
        return time_outs >= FEWEST and rate**time_outs < CHANCE
