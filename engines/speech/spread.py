"""faster-whisper on every node of a cluster."""

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path

from engines.executor import Executor, Notify
from engines.speech.audio import BadRecording
from engines.speech.embedded import EmbeddedRecogniser
from engines.speech.settings import Settings
from visits.errors import RunError, Unscored
from visits.identity import file_key
from visits.types import Turn


class SpreadRecogniser:
    def __init__(self, name: str, executor: Executor, notify: Notify) -> None:
        self._name, self._executor, self._notify = name, executor, notify
        self._own = EmbeddedRecogniser(name, notify)
        self.slots = self._own.slots * executor.nodes
        self._listeners: list[_Listener] = []
        self._free: asyncio.Queue[_Listener] = asyncio.Queue()

    async def open(self) -> object:
        weights = await self._own.open()
        self._listeners = [
            self._executor.worker(_Listener, self._name, weights, notify=self._notify)
            for _ in range(self._executor.nodes)
        ]
        for listener in self._listeners * self._own.slots:
            self._free.put_nowait(listener)
        return weights

    def check(self, settings: Settings) -> None:
        self._own.check(settings)

    async def hear(self, paths: Sequence[Path], settings: Settings) -> list[list[Turn]] | Unscored:
        whole = [path.absolute() for path in paths]
        listener = await self._free.get()
        try:
            return await listener.hear(whole, list(map(file_key, paths)), settings)
        except BadRecording as error:
            raise BadRecording(paths[whole.index(error.args[0])], error.args[1]) from None
        finally:
            self._free.put_nowait(listener)

    async def close(self) -> None:
        await asyncio.gather(*(listener.close() for listener in self._listeners))


class _Listener:
    """A node that differs stops the search: its transcripts would be stored under our keys."""

    def __init__(self, name: str, weights: object, notify: Notify) -> None:
        self._name, self._weights = name, weights
        self._recogniser = EmbeddedRecogniser(name, notify)
        self._opened: asyncio.Task[object] | None = None

    async def hear(
        self, paths: Sequence[Path], digests: Sequence[str | None], settings: Settings
    ) -> list[list[Turn]] | Unscored:
        node = f"the node {socket.gethostname()}"
        self._opened = self._opened or asyncio.create_task(self._recogniser.open())
        if await asyncio.shield(self._opened) != self._weights:
            cause = f"{node} has other weights for {self._name}, or another kind of device"
            raise RunError(f"{cause}; make the nodes alike")
        for path, digest in zip(paths, digests, strict=True):
            if await asyncio.to_thread(file_key, path) != digest:
                raise RunError(f"{node} lacks the recording {path}, or has another by that name")
        return await self._recogniser.hear(paths, settings)

    async def close(self) -> None:
        await self._recogniser.close()
