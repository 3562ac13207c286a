"""A trial: one knob of the incumbent, changed."""

from dataclasses import dataclass, field
from typing import Any

from knobs.space import Config, Move
from searcher.states import Outcome
from visits.types import Slice


@dataclass(frozen=True)
class Idea:
    """A move that the user asked for."""

    move: Move
    why: str | None = None


@dataclass(eq=False)
class Trial:
    number: int
    move: Move
    incumbent: Config
    parent: int | None
    """The trial that made its incumbent; None for the baseline."""
    why: str | None = None
    reached: Slice = Slice.VALIDATION
    outcome: Outcome = Outcome.RUNNING
    reason: str | None = None
    sentence: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)
    position: int | None = None
    """Its place in the order of decision."""
    spent: int | None = None
    seen: int | None = None
    """How many results the search had taken in when it was decided."""
    reopened: bool = False
    """What stopped it, a budget or a fault, no longer does: its move counts as untried."""

    @property
    def config(self) -> Config:
        return self.move.on(self.incumbent)

    @property
    def held_back(self) -> bool:
        """It was not accepted, and results that could not be scored counted against it."""
        checks = self.evidence.get("guardrails", ())
        unscored = self.evidence.get("lost_visits") or any(check["missing"] for check in checks)
        return self.outcome is Outcome.FAILED or (
            self.outcome is Outcome.REJECTED and bool(unscored)
        )
