"""What a search costs besides its pipeline: against Optuna on SQLite, and over a long night.

    python benchmarks/bookkeeping.py [--evaluations 200000] [--policy plain]

The search is the real command, with a harness that answers at once, so all of its time counts as
bookkeeping: start-up, the pipe to the harness, statistics and the store. Optuna is timed in this
process, after its imports, with its cheapest sampler and no pruning: one `report` for each visit.
It needs Linux's /proc.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

KNOBS, VALUES, VISITS = 10, 50, 2000
HARNESS = """\
import json, os, random, sys, time, zlib
rng = random.Random(0)
with open("times", "a") as times:
    for number, line in enumerate(sys.stdin):
        config = json.loads(line)["config"]
        gain = sum(zlib.crc32(str(pair).encode()) for pair in config.items()) / 2**32
        rng.seed(zlib.crc32(line.encode()))
        print(json.dumps({"metrics": {"score": float(sys.argv[1]) * gain + rng.gauss(50, 5)}}))
        if number % 100 == 0:
            ticks = open(f"/proc/{os.getppid()}/stat").read().rpartition(")")[2].split()[11:13]
            print(time.monotonic(), sum(map(int, ticks)), file=times)
"""


def write_queue(folder: Path, policy: str, evaluations: int, spread: float) -> None:
    (folder / "harness.py").write_text(HARNESS)
    visits = (
        {"id": f"v{n}", "transcript": f"Doctor: Hello, number {n}.\nPatient: I have a dry cough."}
        for n in range(VISITS)
    )
    (folder / "visits.jsonl").write_text("\n".join(map(json.dumps, visits)))
    queue = {
        "visits": {"source": "table", "path": "visits.jsonl"},
        "harness": {"command": [sys.executable, "-S", "harness.py", str(spread)]},
        "knobs": {f"k{k}": [f"v{v}" for v in range(VALUES)] for k in range(KNOBS)},
        "objective": {"score": 1},
        "budget": {"evaluations": evaluations},
        "policy": policy,
    }
    (folder / "queue.yaml").write_text(json.dumps(queue))


def command(folder: Path, verb: str) -> tuple[float, float, float]:
    """Its wall seconds, its CPU seconds with the harness's, and its peak memory in MB."""
    began, quiet = time.monotonic(), subprocess.DEVNULL
    words = [sys.executable, "-m", "cli", verb]
    process = subprocess.Popen(words, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`{verb}` failed in {folder}")
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def optuna_costs(folder: Path, trials: int = 20, visits: int = 80) -> tuple[float, float]:
    """Wall and CPU seconds for each evaluation."""
    import optuna

    def objective(trial: optuna.Trial) -> float:
        for knob in range(KNOBS):
            trial.suggest_categorical(f"k{knob}", range(VALUES))
        for visit in range(visits):
            trial.report(50.0 + visit, visit)
        return 50.0

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage, sampler = f"sqlite:///{folder}/optuna.db", optuna.samplers.RandomSampler(0)
    study = optuna.create_study(storage=storage, sampler=sampler)
    wall, cpu = time.monotonic(), time.process_time()
    study.optimize(objective, trials)
    count = trials * visits
    return (time.monotonic() - wall) / count, (time.process_time() - cpu) / count


def measure(folder: Path, policy: str, budget: int, spread: float) -> None:
    write_queue(folder, policy, budget, spread)
    wall, cpu, memory = command(folder, "run")
    times = np.loadtxt(folder / "times")
    count, tenth = 100 * len(times), max(len(times) // 10, 1)
    peer_wall, peer_cpu = optuna_costs(folder)
    print(f"{policy}: about {count:,} evaluations, peak memory {memory:.0f} MB")
    for name, ours, theirs in ("wall", wall / count, peer_wall), ("CPU", cpu / count, peer_cpu):
        print(f"  {name}: {ours * 1e3:.2f} ms each, Optuna {theirs * 1e3:.2f}: {ours / theirs:.2f}")
    speed = (times[tenth] - times[0]) / (times[-1] - times[-1 - tenth])
    print(f"  speed of the last tenth, of the first's: wall {speed[0]:.0%}, CPU {speed[1]:.0%}")
    write_queue(folder, policy, budget + 100, spread)
    for name, verb in ("resume, with 100 more to spend", "run"), ("status", "status"):
        print("  {}: {:.1f} s, CPU {:.1f} s, {:.0f} MB".format(name, *command(folder, verb)))
    print(f"  load {os.getloadavg()[0]:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=200_000)
    parser.add_argument("--policy", nargs="+", default=["plain", "race"])
    parser.add_argument("--spread", type=float, default=1, help="the range of a value's effect")
    options = parser.parse_args()
    for policy in options.policy:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), policy, options.evaluations, options.spread)


if __name__ == "__main__":
    main()
