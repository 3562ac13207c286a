"""Servers that share a GPU take turns on it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from engines.shared_tasks import SharedTasks

POLL_SECONDS = 0.05
SHORTEST_LINGER = 0.25
LINGER_SHARE = 0.05
"""An idle server keeps its GPUs for this share of its start's time, as a next stage may follow."""
SHORTEST_TURN = 600.0
TURN_STARTS = 10
"""A busy server keeps a rival waiting for this many times its start's time, or SHORTEST_TURN."""


class Tenant(Protocol):
    gpus: frozenset[int]
    start_seconds: float

    async def stop(self) -> None: ...


@dataclass
class _Seat:
    admitting: bool = False
    calls: int = 0
    used_at: float = 0.0


class Turns:
    """A turn lasts while there is work, so that all the calls that wait share one start."""

    def __init__(self) -> None:
        self._seats: defaultdict[Tenant, _Seat] = defaultdict(_Seat)
        self._queues: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._claims: SharedTasks[None] = SharedTasks()

    @asynccontextmanager
    async def turn(self, tenant: Tenant) -> AsyncIterator[None]:
        """Within it, no other tenant of the same GPUs is running."""
        seat = self._seats[tenant]
        while not seat.admitting:
            await self._claims.join(str(id(tenant)), lambda: self._claim(tenant))
        seat.calls += 1
        try:
            yield
        finally:
            seat.calls -= 1
            seat.used_at = time.monotonic()

    def forget(self, tenant: Tenant) -> None:
        """It has stopped for good."""
        self._seats.pop(tenant, None)

    async def close(self) -> None:
        await self._claims.close()

    async def _claim(self, tenant: Tenant) -> None:
        async with AsyncExitStack() as held:
            for gpu in sorted(tenant.gpus):  # first come, first served; sorted against deadlock
                await held.enter_async_context(self._queues[gpu])
            for rival in list(self._seats):
                if rival is not tenant and rival.gpus & tenant.gpus:
                    await self._unseat(rival)
            seat = self._seats[tenant]
            seat.admitting, seat.used_at = True, time.monotonic()

    async def _unseat(self, rival: Tenant) -> None:
        seat, asked_at = self._seats[rival], time.monotonic()
        while seat.admitting or seat.calls:
            await asyncio.sleep(POLL_SECONDS)
            now, start = time.monotonic(), rival.start_seconds
            linger = max(SHORTEST_LINGER, LINGER_SHARE * start)
            idle = not seat.calls and now > seat.used_at + linger
            if idle or now > asked_at + max(SHORTEST_TURN, TURN_STARTS * start):
                seat.admitting = False
        await rival.stop()
