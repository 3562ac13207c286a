"""Hold a search's priced calls to the money that is left."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from searcher.store.calls import StoredCalls


class Spent(Exception):
    """The money left cannot pay for a call."""


class Purse:
    """A call is taken to cost as much as the dearest of its kind. That is judged from the calls
    already paid for, so no more than these are in flight at once."""

    def __init__(self, calls: StoredCalls, left: Callable[[], float]) -> None:
        self._calls, self._left = calls, left
        self._in_flight: Counter[tuple[str, str]] = Counter()
        self._door, self._returned = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def paying(self, stage: str, model: str) -> AsyncIterator[None]:
        kind = stage, model
        async with self._door:
            while not self._allows(kind):
                if not self._in_flight.total():
                    raise Spent
                self._returned.clear()
                await self._returned.wait()
            self._in_flight[kind] += 1
        try:
            yield
        finally:
            self._in_flight[kind] -= 1
            self._returned.set()

    def _allows(self, kind: tuple[str, str]) -> bool:
        dearest, left = self._calls.dearest, self._left()
        owed = sum(dearest.get(each, 0) * count for each, count in self._in_flight.items())
        known = self._in_flight[kind] < max(self._calls.priced[kind], 1)
        return known and left > owed and left >= owed + dearest.get(kind, 0)
