"""A pipeline kept started on a thread of its own, for callers that are not asynchronous."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread

from engines.calls import Call
from knobs.blueprint import Blueprint, Started
from knobs.output import Output
from knobs.space import Value
from visits.errors import Unscored
from visits.types import Visit


class _NoCache:
    """A process that lives for months must not keep every note that it wrote."""

    def get(self, key: str) -> Call | None:
        return None

    def put(self, call: Call) -> None:
        pass


class Resident:
    """Its event loop is its own, so the caller may be inside another, as a notebook is."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self._loop, ready = asyncio.new_event_loop(), Future[Started]()
        self._staying = self._loop.create_task(self._stay(ready))
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()
        try:
            self.started = ready.result()
        except BaseException:
            self.close()
            raise
        self._places = asyncio.Semaphore(2 * self.started.pipeline.slots)

    def write(self, values: Mapping[str, Value], visit: Visit) -> Future[str | Unscored]:
        return asyncio.run_coroutine_threadsafe(self._write(values, visit), self._loop)

    def close(self) -> None:
        with suppress(RuntimeError):  # The loop has already ended.
            self._loop.call_soon_threadsafe(self._staying.cancel)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._staying]))

    async def _stay(self, ready: Future[Started]) -> None:
        try:
            async with self.blueprint.start(_NoCache()) as started:
                ready.set_result(started)
                await asyncio.Event().wait()
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    async def _write(self, values: Mapping[str, Value], visit: Visit) -> str | Unscored:
        async with self._places:
            output = await self.started.pipeline.run(values, visit)
        if isinstance(output, Output):
            return output.note or Unscored("the pipeline wrote no note")
        return output
