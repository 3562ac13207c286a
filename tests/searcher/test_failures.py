import pytest

from tests.driving import Project

SOUND = "return 50 + (config['k'] == 'new')"


def failing(condition, error="'down'"):
    return f"if {condition}:\n    return {{'error': {error}}}\n{SOUND}"


def project_with(folder, behaviour, **sections):
    sections = {"knobs": {"k": ["base", "new"]}, "policy": "plain"} | sections
    return Project(folder).with_harness(behaviour, **sections)


def outcomes(project):
    return [trial["outcome"] for trial in project.json("trials")]


def test_a_visit_that_always_fails_is_set_aside_by_name(tmp_path):
    project = project_with(tmp_path, failing("visit in ('v2', 't1')"))
    assert project.json("run")["set_aside"] == ["v2", "t1"]
    (trial,) = project.json("trials")
    assert trial["outcome"] == "accepted"
    assert (trial["validation"]["visits"], trial["test"]["visits"]) == (5, 3)
    assert "Set aside: v2, t1" in project.cli("status").out


@pytest.mark.parametrize("visit", ["v2", "t1"])
def test_a_candidate_cannot_win_by_failing_on_a_visit(tmp_path, visit):
    condition = f"visit in ('v0', 'v1') or (visit == '{visit}' and config['k'] == 'new')"
    error = "'unreadable' if visit in ('v0', 'v1') else 'too long'"
    project = project_with(tmp_path, failing(condition, error))
    assert project.json("run")["config"] == {"k": "base"}
    (trial,) = project.json("trials")
    assert (trial["outcome"], trial["reason"]) == ("failed", "the harness reported: too long")
    shown = {row["id"]: row["candidate"] for row in project.json("show", 1)["visits"]}
    assert shown[visit]["objective"] is None


@pytest.mark.parametrize("budget", [{}, {"trials": 1}])
def test_a_later_run_retries_only_the_failures_and_reopens_their_trial(tmp_path, budget):
    condition = "config['k'] == 'new' and visit == 't1'"
    project = project_with(tmp_path, failing(condition), budget=budget)
    project.json("run")
    project.json("run")
    assert outcomes(project) == ["failed"]
    project.behave(SOUND)
    status = project.json("run")
    assert outcomes(project) == ["failed", "accepted"]
    assert (status["unscored"], status["evaluations"]) == (0, 20)
    assert [request["visit"]["id"] for request in project.requests()[20:]] == ["t1", "t1"]


def test_a_missing_guardrail_score_is_retried(tmp_path):
    reply = "return {'metrics': {'score': int(config['k'] == 'new'), 'harm': %s}}"
    gap = "None if (config['k'], visit) == ('new', 'v3') else 0"
    project = project_with(tmp_path, reply % gap, guardrails={"harm": {"better": "lower"}})
    project.json("run")
    project.behave(reply % 0)
    project.json("run")
    assert outcomes(project) == ["rejected", "accepted"]


def test_a_number_that_failed_is_tried_again(tmp_path):
    knobs = {"x": {"baseline": 0, "low": 0, "high": 1}}
    project = project_with(tmp_path, "return {'error': 'down'} if config['x'] else 0", knobs=knobs)
    project.json("run")
    project.behave("return 0")
    project.json("run")
    values = [trial["value"] for trial in project.json("trials")]
    assert len(values) == 8
    assert values[:4] == values[4:]


@pytest.mark.parametrize("budget", [{}, {"evaluations": 4}])
def test_a_baseline_that_cannot_be_scored_stops_the_run_until_it_can(tmp_path, budget):
    project = project_with(tmp_path, failing("True"), budget=budget)
    ran = project.cli("run")
    assert ran.code == 1
    assert "The baseline could not be scored" in ran.err
    assert "down" in project.json("status")["message"]
    assert outcomes(project) == ["queued"]
    project.behave(SOUND)
    status = project.json("run")
    assert (status["state"], status["message"], status["unscored"]) == ("finished", None, 0)
    assert outcomes(project) == ["inconclusive" if budget else "accepted"]


def test_an_objective_that_the_harness_never_reports_is_named(tmp_path):
    ran = project_with(tmp_path, SOUND, objective={"scroe": 1}).cli("run")
    assert ran.code == 1
    assert "scroe: not reported" in ran.err
