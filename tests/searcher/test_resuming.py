import asyncio
import signal
from collections import Counter
from contextlib import closing

import pytest

from searcher.plan import load_plan
from searcher.session import open_session
from searcher.store.database import Database
from tests.driving import Project
from tests.scripted_server import ScriptedServer

NOISY = """
import random
return random.Random(str((config, visit))).gauss(sum(config.values()), 0.7)
"""
KNOBS = {"a": [0, 1, -1], "b": [0, 2, -2]}
RANGED = {"a": [0, 1], "x": {"baseline": 0, "low": 0, "high": 2}}


def noisy(folder, knobs=KNOBS, concurrency=1, behaviour=NOISY, **sections):
    harness = {"concurrency": concurrency}
    return Project(folder).with_harness(behaviour, harness, knobs=knobs, policy="plain", **sections)


def log_of(project):
    return [trial | {"at": None} for trial in project.json("trials")]


def repeats(project):
    cells = Counter(str((r["config"], r["visit"]["id"])) for r in project.requests())
    return cells.total() - len(cells)


@pytest.mark.parametrize(("knobs", "concurrency"), [(KNOBS, 1), (KNOBS, 4), (RANGED, 4)])
def test_a_second_run_asks_nothing_and_changes_nothing(tmp_path, monkeypatch, knobs, concurrency):
    project = noisy(tmp_path, knobs, concurrency)
    status, log, asked = project.json("run"), project.json("trials"), len(project.requests())
    assert status["evaluations"] == log[-1]["spent"] == asked
    assert repeats(project) == 0
    monkeypatch.setattr("time.time", lambda: 4e9)
    assert project.json("run") == status
    assert project.json("trials") == log
    assert len(project.requests()) == asked


def test_spent_is_what_the_harness_had_seen_at_each_decision(tmp_path):
    project = noisy(tmp_path)
    project.json("run")
    configs = [{k: str(v) for k, v in r["config"].items()} for r in project.requests()]
    for trial in project.json("trials"):
        assert trial["spent"] == len(configs) - configs[::-1].index(trial["config"])


@pytest.mark.parametrize(
    ("how", "knobs", "concurrency"),
    [("SIGINT", KNOBS, 1), ("SIGKILL", KNOBS, 4), ("SIGTERM", RANGED, 4), ("SIGKILL", RANGED, 1)],
)
def test_an_interrupted_search_resumes_to_the_same_log(tmp_path, how, knobs, concurrency):
    whole = noisy(tmp_path / "whole", knobs, concurrency)
    whole.json("run")
    fatal = whole.requests()[len(whole.requests()) // 2]
    interrupt = (
        f"if (config, visit) == {fatal['config'], fatal['visit']['id']}:\n"
        f"    os.kill(os.getppid(), signal.{how})\n"
        f"    {'os._exit(0)' if how == 'SIGKILL' else 'time.sleep(60)'}"
    )
    broken = noisy(tmp_path / "broken", knobs, concurrency, interrupt + NOISY)
    process = broken.spawn("run")
    _, err = process.communicate(timeout=120)
    assert process.returncode == (-signal.SIGKILL if how == "SIGKILL" else 0), err
    assert broken.json("status")["state"] == "stopped"
    assert "Resume:" in broken.cli("status").out
    broken.behave(NOISY)
    assert broken.json("run")["evaluations"] == len(whole.requests())
    assert log_of(broken) == log_of(whole)
    assert 1 <= repeats(broken) <= concurrency


def test_evaluations_run_side_by_side(tmp_path):
    meet = """
        if visit in ('v0', 'v1'):
            globals().setdefault('barrier', threading.Barrier(4)).wait(30)
        return 1
    """
    project = noisy(tmp_path, {"a": [0, 1]}, 4, meet)
    assert project.json("run")["unscored"] == 0


def test_the_order_of_replies_changes_nothing(tmp_path):
    steady = noisy(tmp_path / "steady", concurrency=4)
    jitter = "time.sleep(os.urandom(1)[0] / 25600)"
    shuffled = noisy(tmp_path / "shuffled", concurrency=4, behaviour=jitter + NOISY)
    steady.json("run")
    shuffled.json("run")
    assert log_of(steady) == log_of(shuffled)


@pytest.mark.parametrize(("knobs", "concurrency"), [(KNOBS, 1), (KNOBS, 4), (RANGED, 1)])
def test_a_raised_budget_carries_on_and_wastes_nothing(tmp_path, knobs, concurrency):
    whole = noisy(tmp_path / "whole", knobs, concurrency)
    whole.json("run")
    project = noisy(tmp_path / "capped", knobs, concurrency, budget={"evaluations": 9})
    for _ in range(2):
        assert project.json("run")["evaluations"] == len(project.requests()) == 9
        assert [(t["outcome"], t["reason"]) for t in log_of(project)] == [
            ("inconclusive", "budget")
        ]
    project.edit(budget=None).json("run")
    decisions = [[(t["config"], t["outcome"]) for t in log_of(p)] for p in (project, whole)]
    assert decisions[0][1:] == decisions[1]
    assert repeats(project) == 0


def test_a_budget_of_trials_evaluates_nothing_beyond_them(tmp_path):
    project = noisy(tmp_path, concurrency=4, behaviour="return 1", budget={"trials": 2})
    assert project.json("run")["evaluations"] == len(project.requests()) == 18
    assert project.edit(budget={"trials": 3}).json("run")["trials"] == {"rejected": 3}


def test_a_budget_of_hours_ends_a_search_that_waits_on_a_reply(tmp_path):
    project = noisy(tmp_path, behaviour="time.sleep(600)", budget={"hours": 0.0001})
    assert project.json("run")["state"] == "finished"
    assert [trial["reason"] for trial in log_of(project)] == ["budget"]


def test_an_added_value_joins_the_same_search(tmp_path):
    project = noisy(tmp_path, {"a": [0, 1]}, behaviour="return config['a']")
    project.json("run")
    before = log_of(project)
    status = project.edit(knobs={"a": [0, 5, 1]}).json("run")
    assert (status["config"], status["evaluations"]) == ({"a": "5"}, 30)
    assert log_of(project)[:1] == before
    assert len(project.requests()) == 30


def test_added_visits_begin_a_search_that_pays_only_for_them(tmp_path):
    project = noisy(tmp_path, {"a": [0, 1]}, behaviour="return config['a']")
    project.json("run")
    project.write_visits(7, 5)
    assert project.json("run")["evaluations"] == 4
    assert [request["visit"]["id"] for request in project.requests()[20:]] == ["v6"] * 2 + [
        "t4"
    ] * 2
    (trial,) = log_of(project)
    assert (trial["validation"]["visits"], trial["test"]["visits"]) == (7, 5)
    project.write_visits(6, 4)
    assert project.json("run")["evaluations"] == 20


def test_another_objective_decides_anew_from_the_stored_evaluations(tmp_path):
    behaviour = "return {'metrics': {'score': config['a'], 'other': -config['a']}}"
    project = noisy(tmp_path, {"a": [0, 1]}, behaviour=behaviour)
    project.json("run")
    status = project.edit(objective={"other": 1}).json("run")
    assert (status["config"], status["evaluations"]) == ({"a": "0"}, 0)
    assert len(project.requests()) == 20


def test_an_edited_harness_reuses_nothing(tmp_path):
    project = noisy(tmp_path, {"a": [0, 1]}, behaviour="return config['a']")
    project.json("run")
    with (tmp_path / "harness.py").open("a") as file:
        file.write("# edited\n")
    project.json("run")
    assert len(project.requests()) == 40


def test_an_edited_prompt_is_a_new_value(tmp_path):
    def reply(request):
        return "Dry cough. Takes aspirin." if "Be whole" in str(request) else "Dry cough."

    def run_with(prompt):
        (tmp_path / "mine.txt").write_text(prompt)
        server.requests.clear()
        return project.json("run")["config"]["prompt"], len(server.requests)

    knobs = {"prompt": ["thin", {"name": "mine", "file": "mine.txt"}]}
    with ScriptedServer(reply) as server:
        project = Project(tmp_path).with_server(
            server, knobs=knobs, policy="plain", objective={"rouge_l": 1}
        )
        assert run_with("Be brief.") == ("thin", 12)
        assert run_with("Be whole.") == ("mine", 14)
        assert run_with("Be whole.") == ("mine", 0)
        assert [trial["outcome"] for trial in log_of(project)] == ["rejected", "accepted"]
        assert "Be whole." in project.cli("export").out
        assert run_with("Be terse.") == ("thin", 6)


def test_a_plan_that_is_opened_again_has_only_the_numbers_of_its_checkpoint(tmp_path):
    async def reopened(plan):
        with closing(Database(plan.address.database)) as database:
            async with open_session(plan, database) as session:
                journal = session.new_journal()
                journal.restore()
                return journal.night

    project = Project(tmp_path).with_harness(
        "return config['x']", knobs={"x": {"low": 0, "high": 1}}, budget={"evaluations": 30}
    )
    project.json("run")
    plan = load_plan(project.queue, print)
    memory, knob = asyncio.run(reopened(plan)).memory, plan.blueprint.space.knobs[0]
    knob.draw(0.123)
    assert asyncio.run(reopened(plan)).memory == memory != {}
    assert knob.find("0.123") is None
