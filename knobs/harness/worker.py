"""One process of the harness, started again whenever it has died."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

from knobs.harness.schema import HarnessSection
from visits.errors import InputError

MAX_LINE = 16 * 2**20
_REPLY_KEYS = {"metrics", "note", "transcript", "error"}


class Lost(Exception):
    """The process died or hung before it replied. `last_words` is the end of its stderr."""

    def __init__(self, cause: str, last_words: str = "") -> None:
        super().__init__(cause, last_words)
        self.cause, self.last_words = cause, last_words


class _Process:
    def __init__(self, process: asyncio.subprocess.Process, noisy: Callable[[], None]) -> None:
        self._process, self._noisy = process, noisy
        self._waiting: dict[int | None, asyncio.Future[dict[str, Any] | Lost]] = {}
        self._stderr = b""
        self._listeners = (
            asyncio.create_task(self._keep_stderr()),
            asyncio.create_task(self._read()),
        )
        self.alive = True

    async def ask(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        assert self._process.stdin is not None
        reply = self._waiting[request.get("request")] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        try:
            async with asyncio.timeout(timeout):
                answer: dict[str, Any] | Lost = await reply
        except TimeoutError:
            self._kill()
            raise Lost(f"gave no reply within {timeout:g} s") from None
        except asyncio.CancelledError:
            self._kill()  # Its late reply would be taken for the next request's.
            raise
        if isinstance(answer, Lost):
            raise answer
        return answer

    async def close(self) -> None:
        """Close its stdin, and kill it if that does not end it."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        await asyncio.wait(self._listeners, timeout=2)
        self._kill()
        await asyncio.wait(self._listeners, timeout=2)

    def _kill(self) -> None:
        if self.alive:
            self.alive = False
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    async def _keep_stderr(self) -> None:
        assert self._process.stderr is not None
        while chunk := await self._process.stderr.read(65536):
            self._stderr = (self._stderr + chunk)[-4096:]

    async def _read(self) -> None:
        assert self._process.stdout is not None
        cause = None
        try:
            async for line in self._process.stdout:
                self._deliver(line)
        except ValueError:
            cause = f"wrote a line of more than {MAX_LINE >> 20} MB"
        await asyncio.wait(self._listeners[:1], timeout=1)
        self._kill()
        cause = cause or f"exited with status {await self._process.wait()}"
        last_line = self._stderr.decode(errors="replace").strip().rpartition("\n")[2]
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_result(Lost(cause, last_line))

    def _deliver(self, line: bytes) -> None:
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            reply = None
        if isinstance(reply, dict) and reply.keys() & _REPLY_KEYS:
            number = reply.get("request")
            key = number if isinstance(number, int) and None not in self._waiting else None
            if (waiting := self._waiting.pop(key, None)) and not waiting.done():
                waiting.set_result(reply)
                return
        if line.strip():
            self._noisy()


class Worker:
    def __init__(self, section: HarnessSection, folder: Path, noisy: Callable[[], None]) -> None:
        self._section, self._folder, self._noisy = section, folder, noisy
        self._process: _Process | None = None
        self._numbers = itertools.count(1)
        self._door = asyncio.Lock()
        self._places = asyncio.Semaphore(section.concurrency)

    async def ask(self, request: dict[str, Any], alone: bool = False) -> dict[str, Any]:
        """Send one request. With `alone` no other is in flight, so a crash is its own fault."""
        if self._section.concurrency > 1:
            request = {"request": next(self._numbers), **request}
        async with contextlib.AsyncExitStack() as held:
            async with self._door:
                for _ in range(self._section.concurrency if alone else 1):
                    await held.enter_async_context(self._places)
                if self._process is None or not self._process.alive:
                    await self.close()
                    self._process = await self._start()
            return await self._process.ask(request, self._section.timeout)

    async def close(self) -> None:
        if self._process:
            await self._process.close()

    async def _start(self) -> _Process:
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *self._section.command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self._folder,
                env=os.environ | {"PYTHONUNBUFFERED": "1"},
                limit=MAX_LINE,
                start_new_session=True,  # Ctrl-C reaches only us, and a kill reaches its children.
            )
        except OSError as error:
            cause = f"harness.command: cannot start '{self._section.command[0]}': {error.strerror}"
            raise InputError(cause) from None
        return _Process(process, self._noisy)
