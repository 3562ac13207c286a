"""The gate's time, start-up included, against the same calls made one by one.

From the repository's root: python -m benchmarks.gate [SECONDS_A_CALL]
"""

import os
import sys
import time
from tempfile import TemporaryDirectory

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
            project, began = gate_project(folder, server), time.perf_counter()
            used = sum(os.times()[2:4])
            out, err = project.spawn("gate").communicate()
            ended, used = time.perf_counter(), sum(os.times()[2:4]) - used
        if "The panel" not in out:
            sys.exit(err)
        serial = delay * len(arrivals)
        whole, calling = ended - began, ended - arrivals[0]
        print(
            f"{name}: {len(arrivals)} calls, {serial:.0f} s one by one; {whole:.1f} s in all"
            f" ({whole / serial:.2f}), {calling:.1f} s from the first call ({calling / serial:.2f})"
            f"; {used:.1f} CPU-seconds",
            flush=True,
        )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1.0)
