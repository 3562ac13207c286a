"""The harness as a pipeline: spreads requests over its workers and survives their deaths."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from engines.calls import Cache, Call
from engines.executor import Executor
from knobs.harness.masking import Mask
from knobs.harness.replies import read_reply
from knobs.harness.schema import HarnessSection
from knobs.harness.worker import Lost, Worker
from knobs.kind import Context
from knobs.output import Output
from knobs.space import Value
from visits.errors import Unscored
from visits.identity import audio_key
from visits.keys import content_key
from visits.types import Visit

ATTEMPTS = 3


class Harness:
    def __init__(
        self,
        section: HarnessSection,
        digests: Mapping[str, str],
        context: Context,
        calls: Cache,
        executor: Executor,
    ) -> None:
        self.fingerprint = content_key(section.command, section.version, digests)
        self.slots = section.workers * section.concurrency
        self._calls, self._mask = calls, Mask(section.source(context.folder))
        self._say_once: Callable[[str], None] = cache(context.notify)
        self._workers = [
            executor.worker(
                Worker, section, context.folder.absolute(), digests, notify=self._say_once
            )
            for _ in range(section.workers)
        ]
        self._free: asyncio.Queue[Worker] = asyncio.Queue()
        for worker in self._workers * section.concurrency:
            self._free.put_nowait(worker)

    async def run(self, values: Mapping[str, Value], visit: Visit) -> Output | Unscored:
        request = {
            "config": {knob: value.setting for knob, value in values.items()},
            "visit": _shown(visit),
        }
        contents = [value.content for value in values.values()]
        key = content_key(self.fingerprint, request, contents, audio_key(visit))
        if kept := self._calls.get(key):
            return read_reply(json.loads(kept.text), visit, self._mask)
        worker = await self._free.get()
        try:
            started = time.perf_counter()
            reply = await self._ask(worker, request, visit)
        finally:
            self._free.put_nowait(worker)
        if isinstance(reply, Unscored):
            return reply
        output = read_reply(reply, visit, self._mask)
        if isinstance(output, Output) and _worth_keeping(output):
            seconds = time.perf_counter() - started
            self._calls.put(Call(key, "harness", "harness", json.dumps(reply), seconds))
        return output

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))

    async def _ask(
        self, worker: Worker, request: dict[str, Any], visit: Visit
    ) -> dict[str, Any] | Unscored:
        for attempt in range(ATTEMPTS):
            try:
                return await worker.ask(request, attempt > 0)
            except Lost as lost:
                self._say_once(f"The harness {lost.cause}; starting it again.")
                # Only a request that ran alone is sure to be the one that stderr speaks of.
                said = self._mask(lost.last_words, visit) if attempt else ""
                reason = f"the harness {lost.cause}" + f" ({said})" * bool(said)
                if attempt and lost.hung:  # Each further try would cost a whole timeout.
                    break
        return Unscored(reason)


def _worth_keeping(output: Output) -> bool:
    """Text is kept so that other metrics can score it later; numbers live in their evaluation."""
    whole = not any(isinstance(score, Unscored) for score in output.metrics.values())
    return whole and bool(output.note or output.transcript)


def _shown(visit: Visit) -> dict[str, Any]:
    """What the harness may see of a visit: never its reference note or its slice."""
    shown: dict[str, Any] = {"id": visit.id}
    if visit.transcript:
        shown["transcript"] = visit.transcript.text
    if paths := [str(path.resolve()) for path in visit.audio]:
        shown["audio"] = paths if len(paths) > 1 else paths[0]
    if visit.strata:
        shown["strata"] = dict(visit.strata)
    return shown
