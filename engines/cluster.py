"""The queue file's `ray` section, and the executor that works on the cluster that it names."""

import asyncio
import itertools
import logging
import os
import re
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from typing import Any, cast

from pydantic import field_validator

from engines.executor import Notify, T, W, Work
from engines.extras import require
from visits.errors import RunError
from visits.schema import Section, wrong

ATTEMPTS = 3
_ADDRESS = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", re.ASCII)
_SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1"}


class RaySection(Section):
    address: str

    @field_validator("address")
    @classmethod
    def _names_a_head(cls, typed: str) -> str:
        """Ray would take `local` for an order to start a cluster, and `auto` for any it finds."""
        if not (found := _ADDRESS.fullmatch(typed)) or not 0 < int(found[2]) < 2**16:
            raise wrong("expected the host and port of the cluster's head, as in 10.0.0.1:6379")
        return typed

    @property
    def destination(self) -> str:
        return f"every node of the Ray cluster at {self.address}"


class RayExecutor:
    """Ray itself repeats nothing. Work that it loses is reported, and then sent again."""

    def __init__(self, section: RaySection, notify: Notify) -> None:
        os.environ.update(_SETTINGS)
        self.ray, self._notify = require("ray", "ray"), notify
        self._name = f"the Ray cluster at {section.address}"
        self._joined = not self.ray.is_initialized()
        if self._joined:
            self._join(section.address)
        self._task = self.ray.remote(max_retries=0, scheduling_strategy="SPREAD")(_do)
        self._host = self.ray.remote(num_cpus=0, max_restarts=0, max_concurrency=4096)(_Host)
        self._turns = itertools.count()
        self.nodes = len(self._live_nodes())

    def _join(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        try:  # Ray would go on trying for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError as error:
            raise RunError(f"{self._name} cannot be reached ({error.strerror or error})") from None
        # No public setting keeps Ray's remarks on dead workers out of our stdout.
        self.ray._private.worker._worker_logs_enabled = False
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            # Ray puts our working folder on its workers' path, where it could shadow our packages.
            with chdir("/"):
                self.ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
        except self.ray.exceptions.AuthenticationError:
            hint = "set RAY_AUTH_MODE=token, and RAY_AUTH_TOKEN or RAY_AUTH_TOKEN_PATH"
            raise RunError(f"{self._name} takes no work without its token; {hint}") from None
        except (OSError, RuntimeError, ValueError, self.ray.exceptions.RayError) as error:
            hint = "run on one of its nodes, with its token and its versions of Python and Ray"
            raise RunError(f"cannot join {self._name} ({type(error).__name__}); {hint}") from None
        finally:
            signal.signal(signal.SIGTERM, on_sigterm)

    def _live_nodes(self) -> list[str]:
        nodes = [n["NodeID"] for n in self.ray.nodes() if n["Alive"] and n["Resources"].get("CPU")]
        if not nodes:
            raise RunError(f"{self._name} has no node with a CPU")
        return sorted(nodes)

    async def run(self, work: Work[T], *arguments: Any) -> T:
        return cast(T, await self.result(lambda: self._task.remote(work, *arguments)))

    def worker(self, make: Callable[..., W], *arguments: Any, notify: Notify) -> W:
        return cast(W, _Remote(self, self._hosts(make, arguments), notify))

    def _hosts(self, make: Callable[..., Any], arguments: tuple[Any, ...]) -> Iterator[Any]:
        place = self.ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy

        def start() -> Any:
            nodes = self._live_nodes()
            # Ray places an actor that holds no CPU at random, unless the choice is hard.
            node = place(nodes[next(self._turns) % len(nodes)], soft=False)
            return self._host.options(scheduling_strategy=node).remote(make, *arguments)

        return iter(start, None)

    async def result(self, send: Callable[[], Any], lost: Callable[[], None] = lambda: None) -> Any:
        for attempt in range(1, ATTEMPTS + 1):
            reference = send()
            try:
                result = await reference
            except asyncio.CancelledError:
                self.ray.cancel(reference)
                raise
            except self.ray.exceptions.RayError as error:
                cause = f"{self._name} lost a piece of work ({type(error).__name__})"
                if attempt < ATTEMPTS:
                    self._notify(f"{cause}; sending it again")
                lost()
                continue
            if isinstance(result, _Raised):
                raise result.error
            return result
        raise RunError(f"{cause} {ATTEMPTS} times; is scribe-search installed on every node?")

    async def close(self) -> None:
        if self._joined:
            self.ray.shutdown()


class _Remote:
    """Stands for a worker on a node, and starts another if that one is lost."""

    def __init__(self, executor: RayExecutor, hosts: Iterator[Any], notify: Notify) -> None:
        self._executor, self._hosts, self._notify = executor, hosts, notify
        self._start()

    def _start(self) -> None:
        self._host = next(self._hosts)
        self._relay = asyncio.create_task(self._relay_notices(self._host))

    def _end(self) -> None:
        self._relay.cancel()
        self._executor.ray.kill(self._host)

    async def _relay_notices(self, host: Any) -> None:
        with suppress(self._executor.ray.exceptions.RayError):
            while True:
                self._notify(await host.notice.remote())

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    async def _call(self, method: str, *arguments: Any) -> Any:
        asked = None

        def send() -> Any:
            nonlocal asked
            asked = self._host
            return asked.call.remote(method, *arguments)

        def lost() -> None:
            if self._host is asked:  # Another caller may have replaced it already.
                self._end()
                self._start()

        return await self._executor.result(send, lost)

    async def close(self) -> None:
        try:
            with suppress(self._executor.ray.exceptions.RayError, TimeoutError):
                await asyncio.wait_for(self._host.call.remote("close"), 10)
        finally:
            self._end()


class _Raised:
    """An error comes back as a value, which keeps its type and keeps it out of Ray's logs."""

    def __init__(self, error: Exception) -> None:
        self.error = error


async def _caught(work: Work[T], *arguments: Any) -> T | _Raised:
    try:
        return await work(*arguments)
    except Exception as error:
        return _Raised(error)


def _do(work: Work[T], *arguments: Any) -> T | _Raised:
    return asyncio.run(_caught(work, *arguments))


class _Host:
    def __init__(self, make: Callable[..., Any], *arguments: Any) -> None:
        self._notices: asyncio.Queue[str] = asyncio.Queue()
        self._worker = make(*arguments, self._notices.put_nowait)

    async def call(self, method: str, *arguments: Any) -> Any:
        return await _caught(getattr(self._worker, method), *arguments)

    async def notice(self) -> str:
        return await self._notices.get()
