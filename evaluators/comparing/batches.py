"""Run many calls side by side, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Batches:
    slots: int
    """How many calls the models can usefully run at once."""
    progress: Callable[[int, int, str], None]
    """Hears how many are done, of how many, and of what."""

    async def map(
        self, work: Callable[[T], Awaitable[R]], items: Sequence[T], doing: str
    ) -> list[R]:
        """The results are in the order of the items. An error cancels the rest."""
        waiting, done = enumerate(items), dict[int, R]()

        async def worker() -> None:
            for index, item in waiting:
                done[index] = await work(item)
                self.progress(len(done), len(items), doing)

        workers = [asyncio.create_task(worker()) for _ in range(min(2 * self.slots, len(items)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for task in workers:
                task.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        return [done[index] for index in range(len(items))]
