"""A child process that cannot outlive this one, and neither can the processes that it starts."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

# Only we can write to the guard's stdin, so `read` returns when we end, however that happens.
# It is a shell so that whatever kills every Python process spares it.
_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0")
_POLL_SECONDS = 0.05


class Child:
    """It runs in a process group of its own, which a guard leads and Ctrl-C does not reach.

    A descendant that leaves the group, as a daemon does, is beyond reach.
    """

    def __init__(self, process: asyncio.subprocess.Process, guard: subprocess.Popen[bytes]) -> None:
        self.process, self._guard = process, guard

    @classmethod
    async def start(cls, command: Sequence[str], **options: Any) -> Self:
        """`options` are those of `asyncio.create_subprocess_exec`. Raises OSError as that does."""
        # The guard comes first, so that at no moment is the child without one.
        guard = subprocess.Popen(
            _GUARD,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            process_group=0,
        )
        try:
            process = await asyncio.create_subprocess_exec(
                *command, process_group=guard.pid, **options
            )
        except BaseException:
            _end_group(guard)
            raise
        return cls(process, guard)

    async def exited(self) -> int:
        """Its exit status. `process.wait` would also wait for descendants that hold its pipes."""
        while self.process.returncode is None:
            await asyncio.sleep(_POLL_SECONDS)
        return self.process.returncode

    def kill(self) -> None:
        """End it and its descendants at once. Call this, or `stop`, even after it has exited."""
        _end_group(self._guard)

    async def stop(self, grace: float) -> None:
        """Send it SIGTERM, give it `grace` seconds to exit, and kill whatever is left."""
        try:
            with suppress(ProcessLookupError, TimeoutError):
                if self.process.returncode is None:
                    os.kill(self.process.pid, signal.SIGTERM)
                await asyncio.wait_for(self.exited(), grace)
        finally:
            self.kill()


def _end_group(guard: subprocess.Popen[bytes]) -> None:
    # Until the guard is reaped, no other group can be given its number.
    if guard.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(guard.pid, signal.SIGKILL)
        guard.communicate()
