"""What a running search tells whoever started it."""

from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Progress:
    done: int
    """Evaluations spent."""
    total: int
    """A guess, which the budget caps."""
    seconds_left: float | None
    doing: str


class Watcher(Protocol):
    def notify(self, text: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...

    def decided(self, trial: dict[str, Any]) -> None:
        """A trial, as `views.trials` lists it."""
