"""The `gate:` section of the queue file."""

from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt, field_validator

from evaluators.rubric.scorecard import HIGHEST, PASS_CRITERION, PASS_OVERALL
from knobs.fixes import load_fixes
from knobs.locating import under
from visits.schema import QueuePath, Section, wrong

SHIPPED_CASES = 8
MAX_ROUNDS = 20


class GateSection(Section):
    cases: PositiveInt | None = None
    """How many climb; the rest are held out. By default `SHIPPED_CASES`, or all of a user's."""
    rounds: int = Field(3, ge=1, le=MAX_ROUNDS)
    """The most notes for one case, the first included."""
    pass_threshold: float = Field(PASS_OVERALL, ge=PASS_CRITERION, le=HIGHEST)
    """The overall score that a note needs."""
    pass_rate: float = Field(75.0, gt=0, le=100)
    """The percentage of cases that must pass."""
    prompt: Any = "thin"
    """Where each climb starts: any value of the `prompt` knob."""
    fixes: QueuePath | None = None
    out: QueuePath | None = None

    @field_validator("pass_rate", mode="before")
    @classmethod
    def _without_sign(cls, rate: Any) -> Any:
        return rate.rstrip("% ") if isinstance(rate, str) else rate

    @field_validator("pass_rate")
    @classmethod
    def _no_share(cls, rate: float) -> float:
        if rate <= 1:
            raise wrong(f"expected a percentage, such as {100 * rate:g}")
        return rate

    @field_validator("fixes")
    @classmethod
    def _readable(cls, path: Path | None) -> Path | None:
        with under():
            load_fixes(path)
        return path
