"""Asks a judge until its reply can be read."""

from collections.abc import Callable
from typing import Any, TypeVar

from engines.calls import Message, Sampling
from engines.models import Model
from visits.errors import Unscored

T = TypeVar("T")
ATTEMPTS = 8
"""One missing score vetoes a trial. If a third of replies are unreadable, one note in 6,500 is."""
HOPELESS = 3
"""Notes after which a judge that has never been readable gets one attempt at each."""
_RETRY_TEMPERATURE = 0.4


class Asker:
    """`stage` is what the calls are logged under."""

    def __init__(self, model: Model, stage: str, schema: dict[str, Any]) -> None:
        self._model, self._stage, self._schema = model, stage, schema
        self._was_readable, self._given_up = False, 0

    async def ask(
        self,
        render: Callable[..., str],
        read: Callable[[str], T | Unscored],
        max_tokens: int = Sampling().max_tokens,
    ) -> T | Unscored:
        """`render` takes the last `fault` and the `attempt`, so that the words change too, for a
        server that ignores the seed and the temperature."""

        def check(text: str) -> str | None:
            reply = read(text)
            return (
                f"the reply was unreadable: {reply.reason}" if isinstance(reply, Unscored) else None
            )

        fault, hopeless = None, self._given_up >= HOPELESS and not self._was_readable
        for attempt in range(1, 2 if hopeless else ATTEMPTS + 1):
            messages = [Message(role="user", content=render(fault=fault, attempt=attempt))]
            sampling = Sampling(
                temperature=_RETRY_TEMPERATURE if fault else 0.0,
                max_tokens=max_tokens,
                seed=attempt - 1,
            )
            call = await self._model.complete(
                messages, sampling, stage=self._stage, schema=self._schema, check=check
            )
            if not isinstance(call, Unscored):
                self._was_readable = True
                return read(call.text)
            fault = call.reason
            if not fault.startswith("the reply"):
                break  # The request is at fault, so another attempt would fare no better.
        else:
            self._given_up += 1
        return Unscored(f"judge {self._model.alias}: {fault}")
