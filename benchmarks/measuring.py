"""Run a program and measure it, with every process that it starts. Needs Linux."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    megabytes: float
    """The largest sum of resident memory, in which shared pages count once for each process."""


def with_bytecode() -> dict[str, str]:
    """An environment that keeps compiled modules, as after `pip install`. Run once to fill it."""
    environment = dict(os.environ)
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):
        cache = Path(tempfile.gettempdir(), f"scribe-search-bytecode-{os.getuid()}")
        cache.mkdir(0o700, exist_ok=True)
        environment.setdefault("PYTHONPYCACHEPREFIX", str(cache))
    return environment


def measure(words: Sequence[object], folder: Path, codes: Sequence[int] = (0,)) -> Usage:
    """Ends the benchmark if the program fails: a refusal would look quick."""
    with tempfile.TemporaryFile("w+") as errors:
        environment, began = with_bytecode(), time.perf_counter()
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        with watching_memory(process.pid) as peak:
            _, status, used = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    if process.returncode not in codes or "Error: " in said or "Internal error" in said:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{said[-2000:]}")
    return Usage(used.ru_utime + used.ru_stime, wall, max(peak.own, peak.family))


@dataclass
class Peak:
    own: float = 0.0
    family: float = 0.0


@contextmanager
def watching_memory(pid: int) -> Iterator[Peak]:
    """In MB."""
    ended, peak = threading.Event(), Peak()

    def watch() -> None:
        while not ended.wait(POLL_SECONDS):
            peak.family = max(peak.family, sum(map(megabytes, list(_family(pid)))))
            peak.own = max(peak.own, megabytes(pid, "VmHWM"))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        ended.set()


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """From /proc, as `ru_maxrss` starts from the size of the parent."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6
    return 0.0


def cpu_seconds(pid: int) -> float:
    """Of a process that still runs, without its children."""
    return time.clock_gettime((~pid << 3) | 2)  # The kernel's clock_getcpuclockid.


def _family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _family(int(child))
