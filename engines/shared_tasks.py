"""Work that several callers wait for at once."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class SharedTasks(Generic[T]):
    """Runs one task for each key, and cancels it only when its last caller is cancelled."""

    def __init__(self) -> None:
        self._by_key: dict[str, asyncio.Task[T]] = {}
        self._callers: Counter[asyncio.Task[T]] = Counter()
        self._running: set[asyncio.Task[T]] = set()

    async def join(self, key: str, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        task = self._by_key.get(key)
        if task is None or task.done():
            task = self._by_key[key] = asyncio.create_task(start())
            self._running.add(task)
            task.add_done_callback(self._forget)
        self._callers[task] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._callers[task] -= 1
            if not self._callers[task]:
                del self._callers[task]
                if self._by_key.get(key) is task:
                    del self._by_key[key]
                task.cancel()

    def _forget(self, task: asyncio.Task[T]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # its callers may all have left; asyncio would then log it

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
