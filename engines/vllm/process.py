"""One life of a vLLM server, from its start until it dies, hangs or is stopped."""

import asyncio
import re
import socket
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx

from engines.children import Child
from engines.served import PROBE
from engines.vllm.command import HOST
from engines.wire import connect

POLL_SECONDS = 0.1
GRACE_SECONDS = 10.0
_ERROR = re.compile(r"\b\w*(?:Error|Exception): .*|\berror: .*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD")


class FailedStart(Exception):
    """It may quote the server's output, which at that point cannot hold any visit's text."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


class Process:
    def __init__(self, child: Child, port: int, environment: Mapping[str, str]) -> None:
        self._child, self._origin = child, f"http://{HOST}:{port}"
        self.url, self.key = f"{self._origin}/v1", environment["VLLM_API_KEY"]
        self._secrets = [v for name, v in environment.items() if _SECRET.search(name) and v[8:]]
        self._output: bytes | None = b""
        self._reader = asyncio.create_task(self._read())
        self._watchers: list[asyncio.Task[None]] = []
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """How it ended."""
        self.calls = self.answers = 0
        """Calls in flight, and calls answered so far; the callers count them."""

    @classmethod
    async def spawn(
        cls, command: Sequence[str], port: int, environment: Mapping[str, str]
    ) -> "Process":
        try:
            child = await Child.start(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise FailedStart(f"cannot run {command[0]}: {error.strerror}") from None
        process = cls(child, port, environment)
        process._watchers.append(asyncio.create_task(process._watch_exit()))
        return process

    async def wait_for_health(self, names: Collection[str], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.ended.done():
                    if await self._serves(names):
                        self._output = None  # from here on it may quote a prompt
                        return
                    await asyncio.sleep(POLL_SECONDS)
        self._end(f"was not healthy within start_timeout ({seconds:g} s)")
        await self.stop()
        raise FailedStart(f"it {self.ended.result()}{self._last_words()}")

    def watch_for_hangs(self, name: str, timeout: float) -> None:
        self._watchers.append(asyncio.create_task(self._watch_answers(name, timeout / 4)))

    async def stop(self) -> None:
        """Returns once its workers have gone too, and with them their hold on the GPU."""
        for watcher in self._watchers:
            watcher.cancel()
        if not self.ended.done():
            self.ended.set_result("was stopped")
            await self._child.stop(GRACE_SECONDS)
        await asyncio.wait([self._reader, *self._watchers], timeout=GRACE_SECONDS)
        await self._child.stop(GRACE_SECONDS)

    def _end(self, how: str) -> None:
        self._child.kill()
        if not self.ended.done():
            self.ended.set_result(how)

    async def _watch_exit(self) -> None:
        status = await self._child.exited()
        self._end(f"exited with status {status}" if status >= 0 else f"died of signal {-status}")

    async def _watch_answers(self, name: str, seconds: float) -> None:
        """/health only says that the engine is alive, so a silent server is asked for a token."""
        body = {"model": name, "messages": PROBE.messages, "max_tokens": 1}
        silences = 0
        while silences < 2:
            answers = self.answers
            await asyncio.sleep(seconds)
            silent = bool(self.calls) and self.answers == answers
            if silent:
                reply = await self._ask("POST", "/v1/chat/completions", seconds, body)
                silent = (reply is None or reply.is_server_error) and self.answers == answers
            silences = silences + 1 if silent else 0
        self._end("stopped answering")

    async def _serves(self, names: Collection[str]) -> bool:
        """The names tell our server from another that took the port first."""
        health = await self._ask("GET", "/health", GRACE_SECONDS)
        if health is None or not health.is_success:
            return False
        listing = await self._ask("GET", "/v1/models", GRACE_SECONDS)
        return listing is not None and all(f'"{name}"' in listing.text for name in names)

    async def _ask(
        self, method: str, path: str, seconds: float, body: Any = None
    ) -> httpx.Response | None:
        headers = {"Authorization": f"Bearer {self.key}"}
        with suppress(httpx.HTTPError):
            async with httpx.AsyncClient(
                transport=connect(), trust_env=False, timeout=seconds, headers=headers
            ) as client:
                return await client.request(method, self._origin + path, json=body)
        return None

    async def _read(self) -> None:
        assert self._child.process.stdout is not None
        while chunk := await self._child.process.stdout.read(2**16):
            if self._output is not None:
                self._output = (self._output + chunk)[-(2**18) :]

    def _last_words(self) -> str:
        """The last error only says that the engine failed, so those before it are given too."""
        output = _COLOUR.sub("", (self._output or b"").decode(errors="replace"))
        for secret in self._secrets:
            output = output.replace(secret, "…")
        lines = list(dict.fromkeys(_ERROR.findall(output))) or output.strip().splitlines()
        return "".join(f"\n  {line.strip()[:600]}" for line in lines[-4:])
