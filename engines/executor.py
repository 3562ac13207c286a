"""Where CPU work and long-lived workers run: on this machine, or on a Ray cluster."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from typing import Any, Protocol, TypeVar

from engines.cores import cores

T = TypeVar("T")
Notify = Callable[[str], None]
Work = Callable[..., Coroutine[Any, Any, T]]

MAX_HELPERS = 2
"""Each holds its own lexicon. Two score about 70 long notes a second."""
WORTH_STARTING = 0.5
"""Seconds of work on the event loop before the first helper is started, which takes as many."""
WORTH_SENDING = 0.003
"""The mean seconds of a piece of work below which a helper saves the event loop too little."""
BUSY = 0.1
"""The share of the event loop's time that work may take without holding up calls."""


class Closing(Protocol):
    def close(self) -> Awaitable[None]: ...


W = TypeVar("W", bound=Closing)


class Executor(Protocol):
    """All arguments and results must be able to be pickled, and paths must be absolute."""

    nodes: int

    async def run(self, work: Work[T], *arguments: Any) -> T:
        """Do work that needs only the CPU, and whose result depends on its arguments alone."""

    def worker(self, make: Callable[..., W], *arguments: Any, notify: Notify) -> W:
        """`make(*arguments, notify)`, on the next node in turn. Use only its async methods."""

    async def close(self) -> None: ...


class LocalExecutor:
    """Work runs on the event loop until there is enough of it to repay helper processes."""

    nodes = 1

    def __init__(self) -> None:
        self._began, self._seconds, self._count = time.monotonic(), 0.0, 0
        self._helpers: ProcessPoolExecutor | None = None
        self._first: Future[Any] | None = None

    async def run(self, work: Work[T], *arguments: Any) -> T:
        if self._helpers and self._first and self._first.done():
            try:
                sent = self._helpers.submit(_finish, work, *arguments)
                return await asyncio.wrap_future(sent)
            except BrokenExecutor:
                self._first = None  # A helper was killed. The event loop gives the same results.
        began = time.thread_time()
        result = await work(*arguments)
        self._seconds, self._count = self._seconds + time.thread_time() - began, self._count + 1
        if not self._helpers and self._helpers_pay():
            count = min(cores(), MAX_HELPERS)
            self._helpers = ProcessPoolExecutor(count, get_context("spawn"), _follow_parent)
            # No caller waits while the helpers start and load what the work needs.
            self._first, *_ = [
                self._helpers.submit(_finish, work, *arguments) for _ in range(count)
            ]
        return result

    def _helpers_pay(self) -> bool:
        if self._count == 1:  # It paid for imports and for filling caches.
            self._began, self._seconds = time.monotonic(), 0.0
        elapsed = time.monotonic() - self._began
        enough = max(WORTH_STARTING, WORTH_SENDING * self._count, BUSY * elapsed)
        return self._seconds >= enough and cores() > 1

    def worker(self, make: Callable[..., W], *arguments: Any, notify: Notify) -> W:
        return make(*arguments, notify)

    async def close(self) -> None:
        if self._helpers:
            await asyncio.to_thread(self._helpers.shutdown, cancel_futures=True)


def _finish(work: Work[T], *arguments: Any) -> T:
    return asyncio.run(work(*arguments))


def _follow_parent() -> None:
    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
