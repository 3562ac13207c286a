"""A base model and its adapters on one vLLM server, started whenever a call needs it."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

from engines.embedded.files import loading
from engines.schema import ModelSection
from engines.served import ServedModel
from engines.shared_tasks import SharedTasks
from engines.vllm import command, flags, weights
from engines.vllm.process import FailedStart, Process, free_port
from engines.wire import DEFAULT_CONCURRENCY, Endpoint
from visits.errors import RunError, SetUpError

RESTART_PAUSE = 10.0
MOST_DEATHS = 10
"""In a row, with no call answered between them."""


@dataclass(frozen=True)
class Files:
    base: weights.Weights
    adapters: dict[str, weights.Weights]
    """By alias."""
    flags: list[str]
    """Those that shape replies, with a digest in place of each file that they name."""


@dataclass
class Running:
    process: Process
    endpoint: Endpoint
    clients: dict[str, ServedModel] = field(default_factory=dict)


class Server:
    def __init__(self, sections: Mapping[str, ModelSection], notify: Callable[[str], None]) -> None:
        self.sections, self._notify = sections, notify
        self.alias, self._section = next(iter(sections.items()))
        self.gpus = frozenset(self._section.gpus)
        limits = (section.concurrency for section in sections.values())
        self.slots = min(filter(None, limits), default=DEFAULT_CONCURRENCY)
        self.start_seconds = 0.0
        self._key, self._name = secrets.token_hex(24), f"base-{secrets.token_hex(4)}"
        self._files: Files | None = None
        self._surveyed = False
        self._running: Running | None = None
        self._start_task: asyncio.Task[Running] | None = None
        self._surveys: SharedTasks[Files] = SharedTasks()
        self._places, self._door = asyncio.Semaphore(self.slots), asyncio.Lock()
        self._deaths, self._due_by = 0, 0.0
        self.fatal: RunError | None = None

    @property
    def starting(self) -> bool:
        """Its turn has come, and its start is not overdue. A restart is an outage instead."""
        return time.monotonic() < self._due_by

    async def identify(self, alias: str) -> object:
        """What identifies one of its models. Nothing is started."""
        self._program = command.program(alias, self._section)
        self._devices = command.devices(alias, self._section)
        files = await self._surveys.join("", self._current_files)
        adapter = files.adapters.get(alias)
        return files.base.digest, adapter and adapter.digest, files.flags, self._section.context

    def served_name(self, alias: str) -> str:
        if self.sections[alias].adapter:
            return f"adapter-{list(self.sections).index(alias)}"
        return self._name

    async def take_place(self, held: AsyncExitStack, alone: bool) -> None:
        """With `alone` no other call is in flight, so a crash is this one's doing."""
        async with self._door:
            for _ in range(self.slots if alone else 1):
                await held.enter_async_context(self._places)

    async def running(self) -> Running:
        if self.fatal:
            raise self.fatal
        if self._running and not self._running.process.ended.done():
            return self._running
        # A start goes on when its callers leave, as those of an edited queue will want it too.
        if not self._start_task or self._start_task.done():
            self._start_task = asyncio.create_task(self._restart())
        return await asyncio.shield(self._start_task)

    async def renew(self) -> None:
        """Keep the process for another queue, which looks at the files afresh."""
        self._surveyed = False
        while self._running and self._running.clients:
            await self._running.clients.popitem()[1].close()

    async def stop(self) -> None:
        if self._start_task:
            self._start_task.cancel()
            await asyncio.gather(self._start_task, return_exceptions=True)
        await self._clear_away()

    async def close(self) -> None:
        await self._surveys.close()
        await self.stop()

    async def _clear_away(self) -> None:
        if running := self._running:
            if running.process.answers:
                self._deaths = 0
            for client in running.clients.values():
                await client.close()
            await running.endpoint.close()
            await running.process.stop()
            self._running = None

    async def _current_files(self) -> Files:
        if not (self._files and self._surveyed):
            if (files := await self._survey()) != self._files:
                await self.stop()  # It holds other weights than the new fingerprint will stand for.
                self._files, self.fatal = files, None
            self._surveyed = True
        assert self._files
        return self._files

    async def _survey(self) -> Files:
        def survey(notify: weights.Notify) -> Files:
            named = {alias: s.adapter for alias, s in self.sections.items() if s.adapter}
            adapters = {alias: weights.find(name, notify) for alias, name in named.items()}
            for adapter in adapters.values():
                weights.lora_rank(adapter.folder)
            shaping = [
                _contents(word, notify) for word in flags.shaping_replies(self._section.flags)
            ]
            return Files(weights.find(self._section.model, notify), adapters, shaping)

        return await loading(survey, self.alias, self._section.model, self._notify)

    async def _restart(self) -> Running:
        if self._running:
            how = self._running.process.ended.result()
            await self._clear_away()
            self._deaths += 1
            if self._deaths >= MOST_DEATHS:
                raise self._give_up(
                    f"vLLM ended {MOST_DEATHS} times without answering a call; last, it {how}. If "
                    "the GPU's memory runs out, lower `context` or --gpu-memory-utilization"
                )
            self._notify(f"model {self.alias}: vLLM {how}; starting it again")
        else:
            self._due_by = time.monotonic() + (
                2 * self.start_seconds or self._section.start_timeout
            )
        try:
            process = await self._start_patiently()
        finally:
            self._due_by = 0.0
        self._running = Running(process, Endpoint(process.url, self.slots))
        return self._running

    async def _start_patiently(self) -> Process:
        began = time.monotonic()
        while True:
            try:
                return await self._start()
            except FailedStart as failure:
                cause = f"vLLM did not start: {failure}"
            # What has started once may start again: its GPU may be taken for a while.
            if not self.start_seconds or time.monotonic() - began > self._section.patience:
                raise self._give_up(cause)
            self._notify(f"model {self.alias}: {cause}")
            await asyncio.sleep(RESTART_PAUSE)

    async def _start(self) -> Process:
        if (files := await self._survey()) != self._files:
            raise self._give_up(
                "its files have changed during the run; restore them, or run again to search with "
                "the new ones, whose results are kept apart"
            )
        adapters = {self.served_name(alias): one.folder for alias, one in files.adapters.items()}
        port, began = free_port(), time.monotonic()
        arguments = command.arguments(self._section, files.base.folder, self._name, adapters, port)
        environment = command.environment(self._program[0], self._key) | self._devices
        self._notify(f"model {self.alias}: starting {self._section.destination}")
        process = await Process.spawn([*self._program, *arguments], port, environment)
        try:
            await process.wait_for_health([self._name, *adapters], self._section.start_timeout)
        except BaseException:
            await process.stop()
            raise
        process.watch_for_hangs(self._name, min(s.timeout for s in self.sections.values()))
        self.start_seconds = time.monotonic() - began
        return process

    def _give_up(self, cause: str) -> RunError:
        kind = RunError if self.start_seconds else SetUpError
        self.fatal = kind(f"model {self.alias}: {cause}")
        return self.fatal


def _contents(word: str, notify: weights.Notify) -> str:
    if not word.startswith("/"):
        return word
    if Path(word).is_dir():
        found = sorted(path for path in Path(word).iterdir() if path.suffix in weights.LOADED)
        return " ".join(weights.digest(path, notify) for path in found)
    return weights.digest(Path(word), notify) if Path(word).is_file() else word
