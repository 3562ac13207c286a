"""An audit that is still going when the night's time is up."""

import time
from datetime import UTC, datetime

import pytest

from searcher import running, stalling
from tests.driving import Project, when_asked_for
from tests.scripted_server import ScriptedServer

GAIN = "return 50 + {'base': 0, 'good': 5, 'best': 10}[config['k']]"
STALL = f"time.sleep(20 * (visit == 'a2'))\n{GAIN}"
KNOBS = {"k": ["base", "good", "best"]}


@pytest.fixture
def skip(monkeypatch):
    """Puts the clock forward by some hours."""
    clock, skipped = time.time, []
    monkeypatch.setattr(time, "time", lambda: clock() + 3600 * sum(skipped))
    monkeypatch.setattr(stalling, "SILENT_SECONDS", 0.3)
    return skipped.append


def one_hour(kind):
    soon = datetime.fromtimestamp(time.time() + 3600, UTC).strftime("%H:%M")
    return {"hours": 1} if kind == "hours" else {"until": soon, "timezone": "UTC"}


def stalled_night(folder, skip, kind):
    """Its time runs out as it begins to try `best`, which a new night would accept."""
    behaviour = f"time.sleep(20 * (config['k'] == 'best'))\n{STALL}"
    project = Project(folder, audit=4).with_harness(
        behaviour,
        {"concurrency": 8},
        knobs=KNOBS,
        queue=[{"k": "good"}, {"k": "best"}],
        policy="plain",
        lookahead=1,
        budget=one_hour(kind),
    )
    when_asked_for(project, lambda request: request["config"]["k"] == "best", lambda: skip(1.1))
    ran = project.cli("run")
    assert ran.code == 1 and "`run` or `audit`" in ran.err
    project.behave(GAIN)
    return project


@pytest.mark.parametrize(("kind", "command"), [("until", "run"), ("hours", "audit")])
def test_a_stalled_audit_gives_up_and_is_finished_later(tmp_path, skip, kind, command):
    project = stalled_night(tmp_path, skip, kind)
    status, before = project.json("status"), len(project.requests())
    assert (status["verdict"], status["looks"]["audit"]) == ("unaudited", 0)
    assert "`run` or `audit`" in status["message"] and "has not ended" not in status["sentence"]
    skip(12)
    assert project.json(command)["verdict"] == "improved"
    asked = {request["visit"]["id"] for request in project.requests()[before:]}
    assert "a2" in asked and asked <= {"a2", "a3"}
    status = project.json("status")
    assert (status["state"], status["message"]) == ("finished", None)
    assert (status["config"], status["looks"]["audit"]) == ({"k": "good"}, 1)
    assert project.json("run")["config"] == {"k": "best"}


def test_a_run_that_only_finishes_the_audit_waits_for_a_slow_answer(tmp_path, skip):
    project = stalled_night(tmp_path, skip, "hours")
    project.behave(f"time.sleep(1.0 * (visit == 'a2'))\n{GAIN}")
    assert project.json("run")["verdict"] == "improved"


def test_the_audit_command_settles_what_a_killed_run_owed(tmp_path, skip):
    project = stalled_night(tmp_path, skip, "hours")
    project.execute("UPDATE searches SET state = 'running'")
    project.json("audit")
    assert project.json("run")["config"] == {"k": "best"}


def test_an_audit_that_cannot_be_scored_holds_up_no_later_night(tmp_path):
    project = Project(tmp_path, audit=4).with_harness(
        f"if visit[0] == 'a': return {{'error': 'KeyError'}}\n{GAIN}", knobs=KNOBS
    )
    for _ in range(2):
        ran = project.cli("run")
        assert "none of the 4 audit visits" in ran.err and "only finishes" not in ran.err


def test_a_night_that_was_lost_to_an_outage_says_so(tmp_path, skip):
    project = Project(tmp_path).with_harness(
        f"time.sleep(20 * (visit == 'v3'))\n{GAIN}",
        knobs=KNOBS,
        policy="plain",
        budget={"hours": 1},
    )
    when_asked_for(project, lambda request: request["visit"]["id"] == "v3", lambda: skip(2))
    assert "no evaluation came back in the last 2.0 h" in project.json("run")["message"]


def test_a_new_budget_puts_off_the_audit_that_was_owed(tmp_path, skip):
    status = stalled_night(tmp_path, skip, "hours").edit(budget={"hours": 3}).json("run")
    assert (status["config"], status["looks"]["audit"]) == ({"k": "best"}, 1)


@pytest.mark.parametrize("late", [True, False])
def test_slow_answers_are_no_stall_and_nor_is_a_silence_before_the_deadline(
    tmp_path, skip, monkeypatch, late
):
    monkeypatch.setattr(stalling, "SILENT_SECONDS", 0)
    pause = "0.5" if late else "1.0 * (visit == 'a0')"
    project = Project(tmp_path, audit=4).with_harness(
        f"time.sleep({pause})\n{GAIN}",
        {"concurrency": 4},
        knobs={"k": ["base", "good"]},
        policy="plain",
        budget={"hours": 1},
    )
    when_asked_for(project, "a", lambda: skip(2 * late))
    assert project.json("run")["verdict"] == "improved"


def test_an_edit_does_not_wait_for_the_models_past_the_deadline(tmp_path, skip, monkeypatch):
    monkeypatch.setattr("engines.served.FIRST_PAUSE", 0.01)
    monkeypatch.setattr(running, "EDIT_GRACE_SECONDS", 0.1)
    monkeypatch.setattr(running, "RETRY_SECONDS", 0.1)

    def reply(request):
        if not server.down:
            server.down = True
            project.edit(knobs={"prompt": ["thin", "soap", "concise"]})
        return "Dry cough."

    def hear(_, text):
        if "The edit waits" in text:
            skip(2)

    monkeypatch.setattr("cli.progress.Display.notify", hear)
    with ScriptedServer(reply) as server:
        project = Project(tmp_path).with_server(
            server, knobs={"prompt": ["thin", "soap"]}, budget={"hours": 1}
        )
        ran = project.cli("run")
    assert ran.code == 1 and "time is up" in ran.err
