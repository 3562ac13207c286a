"""One process of the harness, started again whenever it has died."""

import asyncio
import contextlib
import itertools
import json
import os
import socket
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import PydanticCustomError

from engines.children import Child
from knobs.harness.schema import HarnessSection
from visits.errors import InputError, RunError

MAX_LINE = 16 * 2**20
SLOW_START = 60.0
"""Seconds without a first reply after which the user is told what may be wrong."""
_REPLY_KEYS = {"metrics", "note", "transcript", "error"}
_LOG_KEYS = {"level", "levelname", "severity", "msg", "event", "logger"}

_NOISE = (
    "The harness printed a line that answers no request; such lines are ignored. A reply is one"
    " JSON object on a line of its own, with `metrics`, `note`, `transcript` or `error`."
)
_SILENT = "The harness has not replied yet. It must answer each line as it comes, and flush stdout."
_UNNUMBERED = "with `concurrency`, each reply of the harness must echo its request's `request`"
_SURPLUS = (
    "the harness replied more than once to a request, so its replies may have been taken for other"
    " visits; print one reply for each request and all else to stderr"
)


class Lost(Exception):
    """The process died or hung before it replied. `last_words` is the end of its stderr."""

    def __init__(self, cause: str, last_words: str = "", hung: bool = False) -> None:
        super().__init__(cause)
        self.cause, self.last_words, self.hung = cause, last_words, hung


class _Process:
    def __init__(self, child: Child, numbered: bool, notify: Callable[[str], None]) -> None:
        self._child, self._process = child, child.process
        self._numbered, self._notify = numbered, notify
        self._waiting: dict[str | None, asyncio.Future[dict[str, Any] | Lost]] = {}
        self._slow_start = asyncio.get_running_loop().call_later(SLOW_START, notify, _SILENT)
        self.breach: str | None = None
        """How it broke the protocol, after which no reply can be trusted."""
        self._stderr = b""
        self._listeners = (
            asyncio.create_task(self._keep_stderr()),
            asyncio.create_task(self._read()),
            asyncio.create_task(self._watch()),
        )
        self.alive = True

    async def ask(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        assert self._process.stdin is not None
        key = str(request["request"]) if self._numbered else None
        reply = self._waiting[key] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        try:
            async with asyncio.timeout(timeout):
                answer: dict[str, Any] | Lost = await reply
        except TimeoutError:
            self._kill()
            raise Lost(f"gave no reply within {timeout:g} s", hung=True) from None
        except asyncio.CancelledError:
            self._kill()  # Its late reply would be taken for the next request's.
            raise
        if self.breach:
            raise RunError(self.breach)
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
            self._slow_start.cancel()
            self._child.kill()

    async def _watch(self) -> None:
        await self._child.exited()
        self._kill()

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
        if not self._is_reply(reply):
            if line.strip():
                self._notify(_NOISE)
            return
        self._slow_start.cancel()
        key = str(reply.get("request")) if self._numbered else None
        if waiting := self._waiting.pop(key, None):
            if not waiting.done():
                waiting.set_result(reply)
        elif self._numbered and reply.get("request") is not None:
            self._notify(_NOISE)  # Its number keeps it from being taken for another's.
        else:
            self.breach = _UNNUMBERED if self._numbered else _SURPLUS
            self._kill()

    def _is_reply(self, line: Any) -> bool:
        if not isinstance(line, dict) or not line.keys() & _REPLY_KEYS:
            return False
        return not line.keys() & _LOG_KEYS or (self._numbered and "request" in line)


class Worker:
    def __init__(
        self,
        section: HarnessSection,
        folder: Path,
        digests: Mapping[str, str],
        notify: Callable[[str], None],
    ) -> None:
        self._digests = digests
        self._section, self._folder, self._notify = section, folder, notify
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
                if self._process and self._process.breach:
                    raise RunError(self._process.breach)
                if self._process is None or not self._process.alive:
                    await self.close()
                    self._process = await self._start()
            return await self._process.ask(request, self._section.timeout)

    async def close(self) -> None:
        if self._process:
            await self._process.close()

    def _check_files(self) -> None:
        """A process reads its code when it starts, and results are stored under the old code."""
        try:
            found = self._section.digests(self._folder)
        except PydanticCustomError:  # A pattern of `watch` no longer matches anything.
            found = {}
        # A file that the command names, and that was not there at first, is the harness's output.
        typed = " ".join(self._section.command)
        names = {*self._digests, *(name for name in found if name not in typed)}
        if changed := sorted(n for n in names if found.get(n) != self._digests.get(n)):
            raise RunError(
                f"the harness's file {changed[0]} on {socket.gethostname()} is not as it was when "
                "this run began, and results of two versions must not be mixed; undo the edit and "
                "run again to resume, or keep it and run again to begin a new search"
            )

    async def _start(self) -> _Process:
        await asyncio.to_thread(self._check_files)
        pipe = asyncio.subprocess.PIPE
        try:
            child = await Child.start(
                self._section.command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self._folder,
                env=os.environ | {"PYTHONUNBUFFERED": "1"},
                limit=MAX_LINE,
            )
        except OSError as error:
            cause = f"harness.command: cannot start '{self._section.command[0]}': {error.strerror}"
            raise InputError(cause) from None
        return _Process(child, self._section.concurrency > 1, self._notify)
