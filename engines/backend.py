"""What a served and an embedded model have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from engines.calls import Message, Sampling
from visits.errors import Unscored
from visits.types import Turn

TOO_LONG = Unscored("the prompt is too long for the model's context")


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    sampling: Sampling
    schema: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Clip:
    """A request to transcribe."""

    wav: bytes
    timed: bool = False
    language: str | None = None
    hint: str | None = None


@dataclass(frozen=True, slots=True)
class Completion:
    """A reply as the model gave it."""

    text: str
    finish_reason: str
    seconds: float
    input_tokens: int | None
    output_tokens: int | None
    segments: tuple[Turn, ...] | None = None
    """A clip's text with its times, if the server gives them."""


class Backend(Protocol):
    slots: int

    async def open(self) -> object:
        """Reach the model, and return JSON-like data that identifies its weights."""

    async def complete(self, request: Request) -> Completion | Unscored: ...

    async def close(self) -> None: ...
