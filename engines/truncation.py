"""Catches a server that cuts a long prompt without saying so, by the usage that it reports."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from engines.backend import Request
from visits.errors import Unscored

CUT = Unscored("the server cut the prompt to fit its context; give it a longer context")
PADDING = 64
"""Words, each of at least one token."""
SLACK = 8
"""Tokens by which a cut prompt may miss the size of the context."""

Count = Callable[[Request], Awaitable[int | None]]


class Truncation:
    """`count` sends a request, and returns the prompt tokens that the server says it read."""

    def __init__(self, count: Count, short: Request) -> None:
        self._count, self._short = count, short
        self._floor: int | None = None

    async def happened(self, request: Request, read: int | None) -> bool:
        """A doubtful count is tested: a longer prompt must give a larger one."""
        if not read or not _doubtful(request, read):
            return False
        self._floor = self._floor or await self._count(self._short)
        if not self._floor or read <= self._floor:  # it reports one figure for every prompt
            return False
        padded = await self._count(_padded(request))
        return padded is not None and padded < read + PADDING // 2


def _doubtful(request: Request, read: int) -> bool:
    """Fewer tokens than words, or as many as a context usually holds."""
    words = sum(len(message["content"].split()) for message in request.messages)
    return read < words or any(abs(read - 2**power) <= SLACK for power in range(11, 21))


def _padded(request: Request) -> Request:
    longest = max(request.messages, key=lambda message: len(message["content"]))
    padded = longest.copy()
    padded["content"] = "and " * PADDING + longest["content"]
    return replace(request, messages=[padded if m is longest else m for m in request.messages])
