"""The gate's time, start-up included, against the same calls made one by one.

Also a bound that a loaded machine can give: CPU time, plus the time during which the server held
any call. That is the gate with one core to itself, were it never to compute while it waits.

From the repository's root: python -m benchmarks.gate [SECONDS_A_CALL]
"""

import os
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import PROGRAMS, measure
from tests.scripted_gate import SLIP, gate_project, replying, scribe
from tests.scripted_server import ScriptedServer

SCRIBES = {
    "passes at once": lambda request: "Seen today.",
    "passes in round 2": scribe,
    "never passes": lambda request: SLIP,
}


def main(delay: float) -> None:
    for name, writes in SCRIBES.items():
        arrivals: list[float] = []

        def timed(request, reply=replying(writes, delay=delay), arrivals=arrivals):  # noqa: B008
            arrivals.append(time.perf_counter())
            return reply(request)

        with TemporaryDirectory() as folder, ScriptedServer(timed) as server:
            gate_project(folder, server)
            used = measure([PROGRAMS / "scribe-search", "gate"], Path(folder), codes=(0, 1))
        serial = delay * len(arrivals)
        held = delay + sum(min(delay, b - a) for a, b in pairwise(sorted(arrivals)))
        print(
            f"{name}: {len(arrivals)} calls, {serial:.0f} s one by one; {used.wall:.1f} s in all"
            f" ({used.wall / serial:.2f}); {used.cpu:.1f} CPU-seconds and {held:.1f} s of waiting"
            f" ({(used.cpu + held) / serial:.2f}); load {os.getloadavg()[0]:.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1.0)
