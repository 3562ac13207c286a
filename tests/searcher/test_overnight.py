import json
import signal
import sys
from datetime import datetime
from subprocess import PIPE, Popen
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from searcher.budget import Budget
from searcher.limits import Limits
from searcher.states import State
from tests.driving import Project, wait_for
from tests.scripted_server import Reply, ScriptedServer

LONDON = ZoneInfo("Europe/London")
# It holds each request for as long as the file `hold` exists.
HELD = """
while os.path.exists("hold") and visit[0] == "t":
    open("held", "w").close()
    time.sleep(0.02)
return 50 + {"base": 0, "good": 5, "best": 10}[config["k"]]
"""


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=LONDON).timestamp()


def read_until(process, words):
    assert any(words in line for line in process.stderr)


@pytest.fixture
def held(tmp_path):
    """A search that is running, and waits on the test slice."""
    project = Project(tmp_path, audit=4).with_harness(HELD, knobs={"k": ["base", "good"]})
    with project.held_run("--json") as process:
        yield project, process


@pytest.mark.parametrize(
    ("now", "until", "hours"),
    [
        ("2027-01-04 22:00", "07:00", 9),
        ("2027-01-04 01:00", "7am", 6),
        ("2027-01-04 07:00", "7:00", 24),
        ("2027-01-04 21:00", "12 a.m.", 3),
        ("2027-01-04 21:00", "22:00", 1),
        ("2027-03-27 22:00", "07:00", 8),
        ("2027-10-30 22:00", "07:00", 10),
        ("2027-01-04 22:00", "2027-01-06 07:00", 33),
    ],
)
def test_until_follows_the_wall_clock(now, until, hours):
    budget = Budget.model_validate({"until": until, "timezone": "Europe/London"})
    assert budget.deadline(at(now)) - at(now) == hours * 3600


@pytest.mark.parametrize("until", ["25:00", "13pm", "dawn"])
def test_a_time_that_is_none_is_refused(until):
    with pytest.raises(ValidationError, match="such as 07:00"):
        Budget.model_validate({"until": until})


@pytest.mark.parametrize(("restart", "day"), [("05 03:00", 5), ("05 07:05", 5), ("05 22:00", 6)])
def test_a_crash_does_not_turn_the_night_into_a_day(restart, day):
    budget = Budget.model_validate({"until": "07:00", "timezone": "Europe/London"})
    kept = Limits(budget, {}, State.NOT_STARTED, at("2027-01-04 22:00"), 0).record()
    again = Limits(budget, kept, State.RUNNING, at(f"2027-01-{restart}"), 0)
    assert again.deadline == at(f"2027-01-0{day} 07:00")


def test_a_budget_of_money_holds_with_the_audit_in_it(tmp_path):
    def scribe(request):
        return "Dry cough. Takes aspirin." if "SOAP" in str(request) else "Dry cough."

    with ScriptedServer(scribe) as server:
        prompts = ["thin", "soap", *({"name": f"p{i}", "text": f"Way {i}."} for i in range(30))]
        project = Project(tmp_path, audit=4).with_server(
            server, knobs={"prompt": prompts}, queue=[{"prompt": "soap"}], policy="plain"
        )
        assert "input_price" in project.edit(budget={"cost": 1}).cli("run").err
        model = project.sections["models"]["scripted"]
        model |= {"input_price": 1e6, "output_price": 0, "concurrency": 2}
        calls = project.edit(budget={"cost": 1e9, "evaluations": 2}).json("run")["calls"][0]
        limit = 60 * calls["cost"] / calls["calls"]
        status = project.edit(budget={"cost": limit}).json("run")
    assert status["verdict"] == "improved"
    assert 0.6 * limit < sum(row["cost"] for row in status["calls"]) <= limit


@pytest.mark.parametrize("calls", [12, 200])
def test_a_wide_server_spends_its_money_and_no_more(tmp_path, calls):
    def scribe(request):  # The first to be asked for comes last.
        return Reply("Dry cough.", prompt_tokens=1, delay=0.5 * ("v0." in str(request)))

    with ScriptedServer(scribe) as server:
        prompts = [{"name": f"p{i}", "text": f"Way {i}."} for i in range(9)]
        project = Project(tmp_path, 40).with_server(
            server, knobs={"prompt": prompts}, policy="plain"
        )
        prices = {"input_price": 1e6, "output_price": 0, "concurrency": 32}
        project.sections["models"]["scripted"] |= prices
        status = project.edit(budget={"cost": calls}).json("run")
    assert status["evaluations"] == sum("Hello" in str(one) for one in server.requests) == calls


def test_money_holds_when_the_first_evaluations_are_free(tmp_path):
    with ScriptedServer(
        lambda _: Reply("Dry cough.", prompt_tokens=1), models=["a", "b"]
    ) as server:
        models = {
            name: {"model": f"hosted_vllm/{name}", "api_base": server.url, "concurrency": 32}
            | {"input_price": price, "output_price": 0}
            for name, price in (("a", 0), ("b", 1e6))
        }
        project = Project(tmp_path, 60).edit(
            models=models, knobs={"model": ["a", "b"]}, policy="plain", budget={"cost": 10}
        )
        for _ in range(2):
            assert sum(row["cost"] for row in project.json("run")["calls"]) == 10


def test_a_night_whose_time_is_already_up_says_so(tmp_path):
    project = Project(tmp_path).with_harness(
        "return 1", knobs={"k": ["a", "b"]}, budget={"until": "2020-01-01 07:00"}
    )
    refused = project.cli("check")
    assert refused.code == 2 and "until" in refused.err and "has passed" in refused.err
    assert "up before this run began" in project.json("run")["message"]


@pytest.mark.parametrize("typo", ["command", "objective"])
def test_an_edit_that_fails_once_it_runs_is_taken_back(held, typo):
    project, process = held
    if typo == "command":
        project.edit(harness={"command": [sys.executable, "-S", "harnes.py"]})
    else:
        project.edit(objective={"scroe": 1})
    (project.folder / "hold").unlink()
    out, err = process.communicate()
    assert "last good queue stays in force" in err
    assert (process.returncode, json.loads(out)["verdict"]) == (0, "improved")
    assert "taken back" in json.loads(out)["message"]


def test_a_typo_is_taken_back_past_a_later_edit_whose_budget_stays(tmp_path):
    behaviour = """
    while os.path.exists(f"hold-{config['k']}"):
        time.sleep(0.02)
    return int(config["k"] == "good")
    """
    holds = [tmp_path / "hold-good", tmp_path / "hold-other"]
    project = Project(tmp_path).with_harness(behaviour, knobs={"k": ["base", "good"]})
    for hold in holds:
        hold.touch()
    brief = "import searcher.running as r; r.EDIT_GRACE_SECONDS = 0; import cli.__main__"
    words = [sys.executable, "-c", brief, "run", "--json"]
    with Popen(words, cwd=tmp_path, stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            project.wait_for_requests(1, process)
            project.edit(objective={"scroe": 1}, knobs={"k": ["other", "good"]})
            wait_for(lambda: "other" in str(project.requests()), process)
            project.edit(budget={"evaluations": 13})
            wait_for(lambda: str(project.requests()).count("other") > 1, process)
        finally:
            for hold in holds:
                hold.unlink()
        status = json.loads(process.communicate()[0])
    assert (status["objective"], status["budget"]) == ({"score": 1}, {"evaluations": 13})


@pytest.mark.parametrize("how", ["stop", signal.SIGINT, signal.SIGTERM])
def test_a_stopped_search_ends_cleanly_and_resumes(held, how):
    project, process = held
    assert "already running" in project.second_run()
    if how == "stop":
        assert project.json("stop")["state"] == "stopped"
    else:
        process.send_signal(how)
    assert json.loads(process.communicate()[0])["state"] == "stopped"
    assert process.returncode == 0
    (project.folder / "hold").unlink()
    assert project.json("run")["verdict"] == "improved"
    assert "not running" in project.cli("stop").err


def test_a_broken_edit_is_reported_and_a_sound_one_taken_up(held):
    project, process = held
    whole = project.queue.read_text()
    for broken, words in ("knobs: [", "line"), (whole[: whole.index("  - good")], "end is missing"):
        project.queue.write_text(broken)
        read_until(process, words)
        assert project.json("status")["state"] == "running"
    project.edit(knobs={"k": ["base", "good", "best"]}, queue=[{"k": "best", "why": "late"}])
    (project.folder / "hold").unlink()
    assert json.loads(process.communicate()[0])["config"] == {"k": "best"}
    assert [trial["why"] for trial in project.json("trials")][-1] == "late"
    cells = [(one["config"]["k"], one["visit"]["id"]) for one in project.requests()]
    assert len(cells) == len(set(cells))


@pytest.mark.parametrize(
    ("behaviour", "state"), [("return 1", "finished"), ("return {'error': 'no'}", "failed")]
)
def test_on_finish_hears_how_the_night_ended(tmp_path, behaviour, state):
    script = "{ printf %s $SCRIBE_SEARCH_STATE; cat; } > told"
    project = Project(tmp_path).with_harness(
        behaviour, knobs={"k": ["a", "b"]}, on_finish=["sh", "-c", script]
    )
    assert project.cli("run").code == (state == "failed")
    told = (tmp_path / "told").read_text()
    assert told.startswith(state) and json.loads(told.removeprefix(state))["state"] == state


def test_on_finish_hears_of_a_database_that_cannot_be_used(tmp_path):
    project = Project(tmp_path).with_harness(
        "return 1", knobs={"k": ["a", "b"]}, on_finish=["sh", "-c", "cat > told"]
    )
    project.database.write_text("Not a database. " * 100)
    assert project.cli("run").code == 2
    assert "not a SQLite" in json.loads((tmp_path / "told").read_text())["message"]


@pytest.mark.parametrize("fault", ["server", "visits", "typo"])
def test_on_finish_hears_of_a_run_that_cannot_begin(tmp_path, fault):
    project = Project(tmp_path).with_harness(
        "return 1", knobs={"k": ["a", "b"]}, on_finish=["sh", "-c", "cat > told"]
    )
    if fault == "server":  # A folder in which no server has its socket.
        project.edit(database=f"postgresql:///night?host={tmp_path}")
    elif fault == "typo":
        project.edit(budgit={"hours": 1})
    else:
        (tmp_path / "visits.csv").unlink()
    ran = project.cli("run")
    told = json.loads((tmp_path / "told").read_text())
    assert ran.code and told["state"] == "failed" and told["message"] in ran.err
