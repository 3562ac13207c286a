"""Every command and route on a usual input and on ten times that; start-up; 10,000 visits.

python -m benchmarks.commands [start] [commands] [bulk] [--keep FOLDER]
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.commands_inputs import reply, write_project, write_tables
from benchmarks.measuring import PROGRAMS, Usage, cpu_seconds, measure, megabytes, with_bytecode
from cli.commands import NAMES
from tests.scripted_server import ScriptedServer

OURS = PROGRAMS / "scribe-search"
SCALES = 1, 10
REPEATS = 15
BULK = 10_000
COMMANDS = {
    "init": "init new",
    "check": "check",
    "run, a model": "run",
    "run, a harness": "run --queue harness.yaml",
    "run, finished": "run",
    "stop": "stop",
    "status": "status",
    "trials": "trials",
    "show --notes": "show 1 --notes",
    "ceiling": "ceiling",
    "report": "report",
    "export": "export --trial 1 --out config.yaml",
    "export, csv": "export --format csv",
    "export, notes": "export --format notes",
    "export, optuna": "export --format optuna --out study.db",
    "audit": "audit fresh.csv --queue harness.yaml",
    "apply": "apply config.yaml fresh.csv",
    "score notes": "score notes visits.csv notes.csv",
    "score asr": "score asr visits.csv heard",
    "compare": "compare notes.csv other.csv --queue judged.yaml --slice audit",
    "judges": "judges --queue judged.yaml --limit {few}",
    "panel": "panel --queue author.yaml --cases {cases}",
    "gate": "gate --queue gate.yaml",
    "fetch": "fetch mts-dialog --from {mirror}",
}
ROUTES = (
    "/",
    "/trials",
    "/trials/1",
    "/trials/1/visit?id=v0",
    "/audit",
    "/ceiling/visit",
    "/api/status",
    "/api/values",
    "/api/trials",
    "/api/trials/1",
    "/api/trials/1/visits/v0",
    "/api/audits",
    "/api/export",
    "/api/export?format=notes",
)
AUDIT_ROUTES = "/audit/1/visit?id=v15", "/api/audits/1/visits/v15"
WARM = "import knobs.correcting.vocabulary as words; words.Vocabulary()"
"""A machine derives its word lists once."""
READ = "import visits.sources as s, pathlib as p; s.read_visits(p.Path('visits.csv'))"


def start(folder: Path) -> None:
    """Interleaved, so that a change in the machine's load falls on all alike."""
    write_project(folder, 1, "unused")
    measure([OURS, "run", "--queue", "harness.yaml"], folder)
    floor = "import gc, os; gc.disable(); import sqlalchemy, typer, yaml; os._exit(0)"
    programs = {
        "optuna --help": [PROGRAMS / "optuna", "--help"],
        "--help": [OURS, "--help"],
        "status": [OURS, "status", "--queue", "harness.yaml"],
        "trials": [OURS, "trials", "--queue", "harness.yaml"],
        "only importing SQLAlchemy, Typer and PyYAML": [sys.executable, "-c", floor],
    }
    rounds = [[measure(words, folder) for words in programs.values()] for _ in range(REPEATS + 1)]
    _head("Start", "CPU, s", "Wall, s", "Optuna's CPU over it", "Optuna's wall over it")
    peer, *_ = usages = list(zip(*rounds[1:], strict=True))
    for name, own in zip(programs, usages, strict=True):
        pairs = list(zip(peer, own, strict=True))
        _row(
            name,
            f"{median(one.cpu for one in own):.3f}",
            f"{median(one.wall for one in own):.3f}",
            f"{median(a.cpu / b.cpu for a, b in pairs):.2f}",
            f"{median(a.wall / b.wall for a, b in pairs):.2f}",
        )


def commands(folder: Path) -> None:
    if missing := set(NAMES) - {line.split()[0] for line in COMMANDS.values()} - {"serve"}:
        sys.exit(f"Add {', '.join(missing)} to COMMANDS.")
    folders = [folder / str(scale) for scale in SCALES]
    with ScriptedServer(reply, ["scribe", "judge", "author"], max_model_len=32_768) as server:
        for scale, own in zip(SCALES, folders, strict=True):
            own.mkdir()
            write_project(own, scale, server.url)
        measure([sys.executable, "-c", WARM], folder)
        _head("Command", "CPU, s", "Wall, s", "Peak, MB", "CPU grows")
        for name, line in COMMANDS.items():
            usages = []
            for scale, own in zip(SCALES, folders, strict=True):
                sizes = {"few": 2 * scale, "cases": 8 * scale, "mirror": (own / "mirror").as_uri()}
                codes = (0, 1) if name == "gate" else (0,)
                usages.append(measure([OURS, *line.format(**sizes).split()], own, codes))
                server.requests.clear()
            _grown(name, *usages)
    _head("Route", "CPU, ms", "Wall, ms", "Server's peak, MB", "CPU grows")
    for queue, routes in ("queue.yaml", ROUTES), ("harness.yaml", AUDIT_ROUTES):
        timed = [list(_serve(own, queue, routes)) for own in folders]
        for name, *usages in zip(("serve, starting", *routes), *timed, strict=True):
            _grown(name, *usages, unit=1000)


def _serve(folder: Path, queue: str, routes: tuple[str, ...]) -> Iterator[Usage]:
    """Its start, and then the mean of three requests for each route after a first."""
    words, began = [OURS, "serve", "--queue", queue, "--port", "0"], time.perf_counter()
    options = {"cwd": folder, "env": with_bytecode(), "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **options) as process, httpx.Client(trust_env=False) as client:

        def since(cpu: float, wall: float, count: int) -> Usage:
            cpu, wall = cpu_seconds(process.pid) - cpu, time.perf_counter() - wall
            return Usage(cpu / count, wall / count, megabytes(process.pid, "VmHWM"))

        try:
            url = re.search(r"http://[^/]+", process.stderr.readline())[0]
            yield since(0, began, 1)
            for route in routes:
                client.get(url + route, timeout=None).raise_for_status()
                before = cpu_seconds(process.pid), time.perf_counter()
                for _ in range(3):
                    client.get(url + route, timeout=None).raise_for_status()
                yield since(*before, 3)
        finally:
            process.terminate()


def bulk(folder: Path) -> None:
    write_tables(folder, BULK)
    size = (folder / "visits.csv").stat().st_size / 1e6
    _head(f"{BULK:,} visits, {size:.0f} MB", "CPU, s", "Wall, s", "Peak, MB")
    score = [OURS, *COMMANDS["score notes"].split(), "--json"]
    for name, words in {
        "reading": [sys.executable, "-c", READ],
        "score notes, ROUGE-L": [*score, "--metric", "rouge_l"],
        "score notes, all metrics": score,
    }.items():
        used = measure(words, folder)
        _row(name, f"{used.cpu:.1f}", f"{used.wall:.1f}", f"{used.megabytes:.0f}")


def _grown(name: str, usual: Usage, large: Usage, unit: int = 1) -> None:
    digits = 1 if unit == 1 else 0
    _row(
        name,
        f"{usual.cpu * unit:.{digits}f} → {large.cpu * unit:.{digits}f}",
        f"{usual.wall * unit:.{digits}f} → {large.wall * unit:.{digits}f}",
        f"{usual.megabytes:.0f} → {large.megabytes:.0f}",
        f"{large.cpu / usual.cpu:.1f}×",
    )


def _head(*names: str) -> None:
    print(f"\nLoad {os.getloadavg()[0]:.1f}, on {len(os.sched_getaffinity(0))} cores:\n")
    _row(*names)
    _row(*["---"] * len(names))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, commands, bulk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the inputs.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in arguments.parts:
            (own := (arguments.keep or Path(scratch)).resolve() / name).mkdir(parents=True)
            parts[name](own)
