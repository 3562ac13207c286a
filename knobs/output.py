"""What a pipeline is, be it the built-in one or the user's harness."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from knobs.space import Value
from visits.errors import Unscored
from visits.types import Transcript, Visit


@dataclass(frozen=True, slots=True)
class Output:
    note: str | None = None
    transcript: Transcript | None = None
    """What the note was written from."""
    metrics: Mapping[str, float | Unscored] = field(default_factory=dict)
    """The pipeline's own numbers."""
    signature: str | None = None
    """Equal for two configs that did the very same work on this visit; None if unknown."""


class Pipeline(Protocol):
    fingerprint: str
    """All that shapes its output, apart from the knobs' values."""
    slots: int
    """How many visits it can usefully work on at once."""

    async def run(self, values: Mapping[str, Value], visit: Visit) -> Output | Unscored: ...
