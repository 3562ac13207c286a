import random
import signal
from collections import Counter

from tests.driving import Project
from tests.nights.forking import ended, fork
from tests.nights.killing import PHASES, signal_at

SLOTS = 4
WORLD = """
import random
noise = random.Random(str((config, visit)))
time.sleep(random.random() / 500)
if visit == "v3" or (config["b"] == "flaky" and noise.random() < 0.3):
    return {"error": "no"}
worth = {"good": 3, "risky": 6, "bad": -3, "fair": 2, "flaky": 1}
score = worth.get(config["a"], 0) + worth.get(config["b"], 0) + 3 * config["x"]
return {"metrics": {"score": noise.gauss(score, 1), "harm": 2 * (config["a"] == "risky")}}
"""


def world(folder):
    return Project(folder, validation=24, test=12, audit=12).with_harness(
        WORLD,
        {"concurrency": SLOTS},
        knobs={
            "a": ["base", "good", "risky", "bad"],
            "b": ["base", "fair", "flaky"],
            "x": {"baseline": 0, "low": 0, "high": 1},
        },
        guardrails={"harm": {"better": "lower"}},
        budget={"evaluations": 400},
    )


def outcome(project):
    status = project.json("status")
    kept = "state evaluations verdict sentence config looks values set_aside unscored".split()
    return {key: status[key] for key in kept}, [t | {"at": None} for t in project.json("trials")]


def cells(requests):
    return [(str(request["config"]), request["visit"]["id"]) for request in requests]


def moments(draw, search, audit):
    """Each is a phase, steps into it, and how many evaluations were asked for before it."""
    yield from (("migration", draw.randrange(40), 0) for _ in range(4))
    yield from (("start-up", draw.randrange(12), 0) for _ in range(4))
    for index, asked in enumerate(sorted(draw.sample(range(1, search - 20), 37))):
        if index % 8 == 7:
            yield "restoring", draw.randrange(6), 0
        else:
            yield "checkpoint" if index % 3 == 2 else None, draw.randrange(6), asked
    yield "audit", 0, 0
    for asked in sorted(draw.sample(range(1, audit - 2 * SLOTS), 4)):
        yield None, draw.randrange(3), search + asked


def test_fifty_kills_change_no_decision_and_repeat_only_calls_in_flight(tmp_path):
    whole, broken = world(tmp_path / "whole"), world(tmp_path / "broken")
    status = whole.json("run")
    assert (status["verdict"], status["set_aside"]) == ("improved", ["v3"])
    assert "guardrail" in {trial["reason"] for trial in whole.json("trials")}
    search = status["evaluations"]
    known, reached, lost = {}, [], Counter()

    def run(**options):
        before = len(broken.requests())
        code = ended(fork(broken, "run", **options))
        for cell in cells(broken.requests()[before:]):
            # A failure is never cached, so one since the last checkpoint is asked for again.
            if cell in known and "flaky" not in cell[0] and cell[1] != "v3":
                lost[known[cell]] += 1
            known[cell] = len(reached)
        return code

    for phase, steps, asked in moments(random.Random(0), search, audit=24):
        requests = asked and len(broken.requests()) + asked - len(known)
        code = run(prepare=signal_at, arguments=(signal.SIGKILL, phase, steps, requests))
        assert code == -signal.SIGKILL, (broken.folder / "err.txt").read_text()
        reached.append(len(known))
    assert run() == 0

    assert outcome(broken) == outcome(whole)
    # In flight: with the harness, or answered together and not yet read.
    assert 0 < max(lost.values()) <= 2 * SLOTS
    assert known.keys() == set(cells(whole.requests()))
    phases = Counter((broken.folder / "signalled.txt").read_text().split())
    assert phases.total() == 50 and phases.keys() >= set(PHASES.values())
    assert len(set(reached)) >= 25 and sum(count > search for count in reached) >= 2
