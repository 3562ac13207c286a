"""What may happen to a night from outside, at awkward moments."""

import json
import os
import signal
import sys
import threading
import time
from datetime import UTC, datetime

import pytest

from engines import served
from searcher import limits, plan, running
from searcher.budget import Budget
from searcher.limits import Limits
from searcher.states import State
from searcher.stopping import stop_search
from searcher.views.searches import Log
from tests.driving import Project, when_asked_for
from tests.nights.clinic import answer, clinic
from tests.nights.forking import ended, fork
from tests.nights.killing import signal_at
from tests.scripted_server import ScriptedServer

GAIN = "return 50 + {'base': 0, 'good': 5, 'best': 10}[config['k']]"


def small(folder, behaviour=GAIN, **sections):
    sections = {"knobs": {"k": ["base", "good"]}, "policy": "plain"} | sections
    return Project(folder, audit=4).with_harness(behaviour, **sections)


def signal_while_reading_the_queue(number):
    load = plan.plan_of

    def plan_of(*arguments):
        os.kill(os.getpid(), number)
        return load(*arguments)

    plan.plan_of = plan_of


@pytest.mark.parametrize(
    ("number", "phase"),
    [
        (signal.SIGINT, "reading"),
        (signal.SIGTERM, "reading"),
        (signal.SIGINT, "migration"),
        (signal.SIGTERM, "start-up"),
        (signal.SIGINT, "audit"),
    ],
)
def test_a_signal_at_any_moment_ends_it_cleanly(tmp_path, number, phase):
    project = small(tmp_path, f"time.sleep(60 * (visit[0] == 'a'))\n{GAIN}")
    how = {"prepare": signal_at, "arguments": (number, phase)}
    if phase == "reading":
        how = {"prepare": signal_while_reading_the_queue, "arguments": (number,)}
    assert ended(fork(project, "run", "--json", **how)) == 0
    assert "Traceback" not in (tmp_path / "err.txt").read_text()
    assert json.loads((tmp_path / "out.txt").read_text())["state"] in ("not_started", "stopped")
    project.behave(GAIN)
    status = project.json("run")
    assert (status["verdict"], status["looks"]["audit"]) == ("improved", 1)


def lose_the_reader(terminal):
    theirs, ours = os.openpty() if terminal else os.pipe()
    os.dup2(ours, 2)
    sys.stderr = os.fdopen(2, "w", closefd=False)
    os.close(theirs)
    signal_at(signal.SIGHUP, "evaluation")


@pytest.mark.parametrize("terminal", [False, True])
def test_the_night_outlives_its_terminal_or_pipe(tmp_path, terminal):
    project = small(tmp_path)
    assert ended(fork(project, "run", prepare=lose_the_reader, arguments=(terminal,))) == 0
    assert project.json("status")["verdict"] == "improved"
    assert (tmp_path / "signalled.txt").exists()


def test_stop_also_ends_the_audit_command(tmp_path):
    project = small(tmp_path, f"time.sleep(60 * (visit[0] == 'a'))\n{GAIN}")
    for command, code in ("run", 0), ("audit", 1):
        (tmp_path / "requests.jsonl").write_text("")
        when_asked_for(project, "a", lambda: stop_search(Log(project.queue).address))
        ran = project.cli(command)
        assert ran.code == code and "stopped" in ran.out + ran.err
        while any(thread.name.endswith("(watch)") for thread in threading.enumerate()):
            time.sleep(0.05)
    project.behave(GAIN)
    assert project.json("audit")["verdict"] == "improved"


def test_an_edit_during_the_audit_spends_no_look(tmp_path):
    project = small(
        tmp_path, f"time.sleep(60 * (visit[0] == 'a' and config['k'] == 'good'))\n{GAIN}"
    )
    when_asked_for(project, "a", lambda: project.edit(knobs={"k": ["base", "good", "best"]}))
    status = project.json("run")
    assert (status["config"], status["verdict"]) == ({"k": "best"}, "improved")
    assert status["looks"]["audit"] == 1


@pytest.mark.parametrize("budget", ["until", "hours"])
def test_an_edit_late_in_the_night_does_not_begin_another(tmp_path, monkeypatch, budget):
    clock, skipped = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: clock() + skipped[0])
    soon = datetime.fromtimestamp(clock() + 3600, UTC).strftime("%H:%M")
    budget = {"hours": 1} if budget == "hours" else {"until": soon, "timezone": "UTC"}
    project = small(tmp_path, f"time.sleep(60 * (visit[0] == 'a'))\n{GAIN}", budget=budget)

    def edit():
        skipped[0] = 3700
        project.behave(GAIN)
        project.edit(knobs={"k": ["base", "good", "best"]}, objective={"score": 2})

    when_asked_for(project, "a", edit)
    ran = project.cli("run", "--json")
    assert "was edited" in ran.err and ran.json()["state"] == "finished"
    assert "best" not in {request["config"]["k"] for request in project.requests()}


@pytest.mark.parametrize("change", ["objective", "visits"])
def test_another_goal_mid_run_reuses_evaluations_and_no_decision(tmp_path, change):
    project = small(tmp_path, f"time.sleep(60 * (visit[0] == 'a'))\n{GAIN}")

    def edit():
        project.behave(GAIN)
        if change == "visits":
            project.write_visits(7, 4, 4)
        project.edit(objective={"score": -1 if change == "objective" else 1}, lookahead=1)

    when_asked_for(project, "a", edit)
    assert project.json("run")["config"] == {"k": "base" if change == "objective" else "good"}
    assert [trial["number"] for trial in project.json("trials")] == [1]
    asked = [(r["config"]["k"], r["visit"]["id"]) for r in project.requests()]
    asked = [cell for cell in asked if cell[1][0] != "a"]
    assert len(asked) == len(set(asked)) == 20 + 2 * (change == "visits")


@pytest.mark.parametrize("event", ["edit", "stop", "wrong edit"])
def test_an_edit_or_a_stop_during_an_outage(tmp_path, monkeypatch, event):
    monkeypatch.setattr(served, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(running, "EDIT_GRACE_SECONDS", 60 if event == "stop" else 0.1)
    monkeypatch.setattr(running, "RETRY_SECONDS", 0.1)

    def reply(request):
        if len(server.requests) == 5:
            server.down = True
            judges = ["judge"] if event == "wrong edit" else None
            project.edit(knobs={"prompt": ["thin", "soap", "concise"]}, judges=judges)
        return answer(request)

    def hear(_, text):
        heard.append(text)
        if "The edit waits" in text:
            server.down = False

    def wind_down(*arguments):
        signal.raise_signal(signal.SIGTERM)
        return usual(*arguments)

    heard, usual = [], running.Run._wind_down
    monkeypatch.setattr("cli.progress.Display.notify", hear)
    if event == "stop":
        monkeypatch.setattr(running.Run, "_wind_down", wind_down)
    with ScriptedServer(reply, ["pen"]) as server:
        pen = {"model": "hosted_vllm/pen", "api_base": server.url, "concurrency": 1}
        models = {"pen": pen}
        project = clinic(tmp_path, server.url, models=models, judges=None, proposer=None)
        if event == "wrong edit":
            judge = {"model": "hosted_vllm/judge", "api_base": server.url, "api_key_env": "UNSET"}
            models["judge"] = judge
        status = project.json("run")
    assert status["state"] == ("stopped" if event == "stop" else "finished")
    assert ("concise" in {value["value"] for value in status["values"]}) == (event == "edit")
    assert any("not taken up" in text for text in heard) == (event == "wrong edit")


@pytest.mark.parametrize("outage", [0, 7200])
def test_the_search_leaves_the_audit_its_time_and_no_more(monkeypatch, outage):
    now = 1000.0
    monkeypatch.setattr(limits.time, "time", lambda: now)
    night = Limits(Budget(hours=4), {}, State.NOT_STARTED, now, audit=100)
    done = 0
    while night.seconds_left() > 0:
        now += 10 + outage * (done == 5)
        night.count()
        done += 1
    assert 100 * 10 <= night.deadline - now <= 130 * 10
