"""A model call, and the cache protocol that the store fills."""

import re
from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
"""Characters that a database refuses."""


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Sampling:
    """Every value is sent, since a server fills unset ones from the model's own defaults."""

    temperature: float = 0.0
    top_p: float = 1.0
    max_tokens: int = 2048
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Call:
    """One finished call. `key` covers all that shaped it; None means the server did not say."""

    key: str
    stage: str
    model: str
    text: str
    seconds: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    failure: str | None = None
    """Why the reply is unusable. Such a call is logged for what it cost, and never served again."""


class Cache(Protocol):
    def get(self, key: str) -> Call | None:
        """The successful call with this key, if any."""

    def put(self, call: Call) -> None:
        """Keep a call, successful or not, before returning."""


class MemoryCache:
    """For commands that have no database."""

    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}

    def get(self, key: str) -> Call | None:
        return self._calls.get(key)

    def put(self, call: Call) -> None:
        if call.failure is None:
            self._calls[call.key] = call
