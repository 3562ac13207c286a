import json
import os
import re

import pytest
import yaml

from tests.driving import Project

GOOD = "good[/red]\x1b[2J"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("night")).with_harness(
        "print('chatter')\nreturn 50 + config['k'].startswith('good')",
        knobs={"k": ["base", "bad", GOOD]},
        queue=[{"k": "bad", "why": "a hunch"}],
        policy="plain",
    )
    project.first_run = project.cli("run")
    return project


def test_a_run_tells_each_decision_and_what_to_do_next(project):
    ran = project.first_run
    assert re.findall(r"Trial (\d), .*: (\w+)\.", ran.err) == [("1", "rejected"), ("2", "accepted")]
    assert "of about" in ran.err
    assert "scribe-search trials" in ran.out
    assert "scribe-search export" in ran.out


@pytest.mark.parametrize("words", ["check", "run", "status", "trials", "show 2", "export"])
def test_json_is_one_document_on_stdout(project, words):
    assert json.loads(project.cli(*words.split(), "--json").out)


@pytest.mark.parametrize("words", ["run", "status", "trials", "show 2"])
def test_a_value_cannot_command_the_terminal(project, words):
    ran = project.first_run if words == "run" else project.cli(*words.split())
    assert "good[/red]" in ran.out
    assert "\x1b" not in ran.out + ran.err


@pytest.mark.parametrize("words", ["--help", "status", "trials --json --queue queue.yaml"])
def test_reading_the_log_imports_nothing_heavy(project, words):
    process = project.spawn(*words.split(), python=["-X", "importtime"])
    _, err = process.communicate(timeout=120)
    imported = set(re.findall(r"\| +([\w.]+)", err))
    assert process.returncode == 0
    assert "typer" in imported
    assert not imported & {"litellm", "optuna", "numpy", "alembic", "pydantic"}


def test_show_gives_both_arms_on_the_visits_that_the_trial_reached(project):
    rejected, accepted = project.json("show", 1), project.json("show", 2)
    assert [visit["slice"] for visit in rejected["visits"]] == ["validation"] * 6
    scores = [
        (v["incumbent"]["objective"], v["candidate"]["objective"]) for v in accepted["visits"]
    ]
    assert scores == [(50, 51)] * 10
    assert "a hunch" in project.cli("show", 1).out


@pytest.mark.parametrize("number", [0, 3, 10**30])
def test_an_unknown_trial_is_wrong_input(project, number):
    for words in ["show"], ["export", "--trial"]:
        ran = project.cli(*words, number)
        assert (ran.code, ran.out) == (2, "")
        assert "from 1 to 2" in ran.err


def test_an_export_is_the_same_in_each_format(project, tmp_path):
    document = project.json("export", "--out", tmp_path / "best.json")
    assert document["config"] == {"k": GOOD}
    assert json.loads((tmp_path / "best.json").read_text()) == document
    assert yaml.safe_load(project.cli("export").out) == document


def test_a_rejected_trials_export_does_not_borrow_the_verdict(project):
    ran = project.cli("export", "--trial", 1, "--json")
    assert (ran.json()["config"], ran.json()["verdict"]) == ({"k": "bad"}, "unaudited")
    assert "Trial 1 was not accepted" in ran.err


@pytest.mark.parametrize("out", ["queue.yaml", "trials.db", "."])
def test_an_export_never_overwrites_the_search(project, out):
    assert project.cli("export", "--out", out).code == 2
    assert project.json("status")["config"] == {"k": GOOD}


def test_an_export_goes_through_a_pipe(project, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        project.cli("export", "--out", tmp_path / "pipe")
        assert yaml.safe_load(pipe.read())["config"] == {"k": GOOD}


def test_check_estimates_the_night_and_stores_nothing(tmp_path):
    project = Project(tmp_path).with_harness("return 1", knobs={"k": [0, 1, 2]}, policy="plain")
    found = project.json("check")
    assert [place["name"] for place in found["destinations"]] == ["harness", "database"]
    assert not project.database.exists()
    assert found["estimated_evaluations"] == pytest.approx(project.json("run")["evaluations"], 0.2)
    project.behave("return {'error': 'down'}")
    assert project.cli("check").code == 1
