"""How busy a whole search keeps a server with 32 slots whose replies take 0.5 to 1.5 s.

    python benchmarks/throughput.py [--policy race] [--visits long] [--judge yes]

Each search is the real command in a process of its own. Long visits are ACI-Bench's, and need
SCRIBE_SEARCH_DATA; short ones are their first 100 words. The scripted scribe keeps a share of
the reference note's sentences that depends on the prompt, so that searches accept and audit.
"""

import argparse
import csv
import os
import random
import re
import resource
import sys
import tempfile
import threading
import time
import zlib
from itertools import product
from pathlib import Path

import numpy as np
from measuring import watching_memory

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.driving import Project
from tests.scripted_judge import is_for_judge, scripted_judge
from tests.scripted_server import ScriptedServer
from visits.sources import VisitsSection

SLOTS = 32


class Server:
    def __init__(self, notes: dict[str, str], slower: float) -> None:
        self._notes, self._judge, self._slower = notes, scripted_judge(), slower
        self._slots = threading.Semaphore(SLOTS)
        self.spans: list[tuple[float, float]] = []

    def __call__(self, request: dict) -> str:
        text = request["messages"][-1]["content"]
        rng = random.Random(zlib.crc32(text.encode()))
        with self._slots:
            began, seconds = time.monotonic(), self._slower * rng.uniform(0.5, 1.5)
            reply = self._judge(request) if is_for_judge(request) else self._write(text, rng)
            time.sleep(max(0, began + seconds - time.monotonic()))
            self.spans.append((began, began + seconds))
        return reply

    def _write(self, text: str, rng: random.Random) -> str:
        visit, style = re.search(r"visit (\d+)x", text), re.search(r"style (\d+)", text)
        if not (visit and style):
            return "OK."
        share = 0.8 + 0.05 * random.Random(int(style[1])).gauss(0, 1) * (style[1] != "0")
        first, *rest = re.split(r"(?<=[.\n])", self._notes[visit[1]])
        return first + "".join(sentence for sentence in rest if rng.random() < share)


def write_visits(path: Path, long: bool, copies: int) -> dict[str, str]:
    data = Path(os.environ["SCRIBE_SEARCH_DATA"], "aci-bench")
    notes = {}
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "transcript", "note"])
        for number, visit in enumerate(
            VisitsSection(source="aci-bench", path=data).load() * copies
        ):
            talk, note = visit.transcript.text, visit.note
            if not long:
                talk, note = " ".join(talk.split(" ")[:100]), " ".join(note.split(" ")[:40])
            table.writerow([number, f"[doctor] visit {number}x\n{talk}", note])
            notes[str(number)] = note
    return notes


def measure(folder: Path, policy: str, long: bool, judge: bool, options: argparse.Namespace) -> str:
    project = Project(folder)
    script = Server(write_visits(folder / "visits.csv", long, options.copies), options.slower)
    for number in range(options.prompts):
        (folder / f"{number}.txt").write_text(f"Write the note in style {number}.")
    with ScriptedServer(script, models=["qwen", "gemma"], max_model_len=65536) as server:
        project.edit(
            models={
                name: {"model": f"hosted_vllm/{name}", "api_base": server.url, "concurrency": SLOTS}
                for name in server.models[: 1 + judge]
            },
            judges=["gemma"] * judge,
            knobs={
                "prompt": [{"name": f"p{n}", "file": f"{n}.txt"} for n in range(options.prompts)]
            },
            guardrails={} if options.guardrails else "off",
            budget={"evaluations": options.calls // (1 + judge)},
            policy=policy,
        )
        began, before = time.monotonic(), _children_cpu()
        search = project.spawn("run")
        with watching_memory(search.pid) as peak:
            _, said = search.communicate()
        ended, cpu = time.monotonic(), _children_cpu() - before
    if search.returncode:
        sys.exit(said)
    busy = sum(end - start for start, end in script.spans) / SLOTS
    first, last = min(script.spans)[0], max(end for _, end in script.spans)
    edges = np.linspace(first, last, 11)
    within = np.diff(np.clip(np.array(script.spans)[..., None], edges[:-1], edges[1:]), axis=1)
    tenths = " ".join(f"{share:.0%}" for share in within.sum((0, 1)) / np.diff(edges) / SLOTS)
    status = project.json("status")
    return (
        f"busy {busy / (last - first):.1%} from first call to last reply, "
        f"{busy / (ended - began):.1%} of the command's {ended - began:.0f} s "
        f"(start-up {first - began:.1f} s, exit {ended - last:.1f} s); {len(script.spans)} calls, "
        f"{1000 * cpu / len(script.spans):.0f} ms of CPU each; {sum(status['trials'].values())} "
        f"trials, {status['verdict']}; load {os.getloadavg()[0]:.1f}; by tenth {tenths}; "
        f"peak {peak.own:.0f} MB, {peak.family:.0f} MB with its helpers"
    )


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = {"policy": ["race", "plain"], "visits": ["short", "long"], "judge": ["no", "yes"]}
    for name, values in choices.items():
        parser.add_argument(f"--{name}", nargs="+", choices=values, default=values)
    parser.add_argument("--calls", type=int, default=3000, help="the budget, in calls")
    parser.add_argument(
        "--slower", type=float, default=1, help="stretch replies, on a loaded machine"
    )
    parser.add_argument("--prompts", type=int, default=40)
    parser.add_argument("--copies", type=int, default=1, help="of each visit")
    parser.add_argument("--guardrails", action="store_true", help="keep the default ones on")
    options = parser.parse_args()
    for policy, visits, judge in product(options.policy, options.visits, options.judge):
        with tempfile.TemporaryDirectory() as folder:
            found = measure(Path(folder), policy, visits == "long", judge == "yes", options)
        print(f"{policy}, {visits} visits, judge {judge}: {found}", flush=True)


if __name__ == "__main__":
    main()
