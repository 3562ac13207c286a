import pytest

from tests.driving import Project
from tests.scripted_server import ScriptedServer

TWO = {"k": ["base", "new"]}


def search(folder, behaviour, knobs=TWO, size=(6, 4), **sections):
    project = Project(folder, *size).with_harness(
        behaviour, knobs=knobs, policy="plain", **sections
    )
    project.json("run")
    return project


def endings(project):
    return [(trial["outcome"], trial["reason"]) for trial in project.json("trials")]


@pytest.mark.parametrize(
    ("validation", "test", "ending", "evaluations"),
    [
        (1, 1, ("accepted", None), 20),
        (1, 0, ("accepted", None), 20),
        (9, -0.01, ("rejected", "test_regressed"), 20),
        (0, 9, ("rejected", "no_gain"), 12),
        (-1, 9, ("rejected", "no_gain"), 12),
    ],
)
def test_acceptance_needs_a_gain_on_validation_and_no_loss_on_test(
    tmp_path, validation, test, ending, evaluations
):
    gain = f"({validation} if visit[0] == 'v' else {test})"
    project = search(tmp_path, f"return 50 + (config['k'] == 'new') * {gain}", size=(6, 4, 3))
    status, accepted = project.json("status"), ending[0] == "accepted"
    assert endings(project) == [ending]
    assert status["config"] == {"k": "new" if accepted else "base"}
    assert status["evaluations"] == evaluations


def test_gains_and_losses_that_cancel_are_no_gain(tmp_path):
    behaviour = "return (config['k'] == 'new') * {'v0': 0.1, 'v1': 0.2, 'v2': -0.3}.get(visit, 0)"
    assert endings(search(tmp_path, behaviour)) == [("rejected", "no_gain")]


def test_ideas_come_first_and_each_trial_changes_one_knob_of_its_parent(tmp_path):
    ideas = [{"b": 2, "why": "a hunch"}, {"a": 1}]
    knobs = {"a": [0, 1, 2], "b": [0, 1, 2]}
    project = search(tmp_path, "return config['a'] + config['b']", knobs, queue=ideas)
    log = project.json("trials")
    assert [(t["knob"], t["value"], t["why"]) for t in log[:2]] == [
        ("b", "2", "a hunch"),
        ("a", "1", None),
    ]
    incumbent, parent = {"a": "0", "b": "0"}, None
    for trial in log:
        assert trial["parent"] == parent
        assert trial["config"] == incumbent | {trial["knob"]: trial["value"]} != incumbent
        if trial["outcome"] == "accepted":
            incumbent, parent = trial["config"], trial["number"]
    assert project.json("status")["config"] == incumbent == {"a": "2", "b": "2"}


def test_an_excluded_combination_never_runs(tmp_path):
    knobs, rule = {"a": [0, 1], "b": [0, 1]}, {"a": 1, "b": 1}
    project = search(tmp_path, "return config['a'] + config['b']", knobs, exclude=[rule])
    assert endings(project) == [("accepted", None)]
    assert rule not in [request["config"] for request in project.requests()]


def test_a_range_is_searched_within_its_bounds(tmp_path):
    knobs = {"x": {"baseline": 0, "low": 0, "high": 1, "step": 0.05}}
    project = search(tmp_path, "return -abs(config['x'] - 0.7)", knobs, size=(2, 2))
    tried = [float(trial["value"]) for trial in project.json("trials")]
    assert len(set(tried)) == len(tried) > 4
    assert all(0 < x <= 1 and x * 20 == pytest.approx(round(x * 20)) for x in tried)
    best = float(project.json("status")["config"]["x"])
    assert abs(best - 0.7) == pytest.approx(min(abs(x - 0.7) for x in tried))


def test_a_range_with_few_numbers_ends_when_all_are_tried(tmp_path):
    knobs = {"x": {"baseline": 0, "low": 0, "high": 2, "step": 1}}
    log = search(tmp_path, "return 1", knobs, size=(2, 2)).json("trials")
    assert sorted(trial["value"] for trial in log) == ["1", "2"]


def guarded(folder, harm, rail, size=(6, 4)):
    """The candidate gains hugely, and `harm` is its guardrail's score; the baseline's is 1."""
    behaviour = f"""
        if config['k'] == 'base':
            return {{'metrics': {{'score': 0, 'harm': 1}}}}
        return {{'metrics': {{'score': 99, 'harm': {harm}}}}}
    """
    return search(folder, behaviour, size=size, guardrails={"harm": {"better": "lower"} | rail})


@pytest.mark.parametrize(
    ("harm", "rail", "veto"),
    [
        ("1", {}, None),
        ("0", {}, None),
        ("1 + (visit == 'v1') - (visit == 'v2')", {}, None),
        ("1 + (visit == 't3')", {}, "likely harms harm"),
        ("0", {"better": "higher"}, "likely harms harm"),
        ("2", {"better": "higher"}, None),
        ("1.25", {"margin": 0.5}, None),
        ("1.75", {"margin": 0.5}, "not shown to stay within 0.50"),
        ("1 + 2.5 * (-1) ** int(visit[1])", {"margin": 0.5}, "not shown to stay within"),
        ("1", {"margin": 0.01}, "not shown to stay within"),
        ("None", {}, "could not be scored"),
        ("None if visit == 'v1' else 0", {}, "1 missing score"),
        ("None if visit == 't1' else 1", {"margin": 5}, "1 missing score"),
    ],
)
def test_a_gain_never_buys_off_a_guardrail(tmp_path, harm, rail, veto):
    (trial,) = guarded(tmp_path, harm, rail).json("trials")
    assert trial["reason"] == ("guardrail" if veto else None)
    assert (veto or "held up") in trial["sentence"]


def test_small_harms_cannot_add_up_against_the_baseline(tmp_path):
    behaviour = """
        steps = config['a'] + config['b']
        return {'metrics': {'score': steps, 'harm': 0.3 * steps}}
    """
    rails = {"harm": {"better": "lower", "margin": 0.5}}
    ideas, knobs = [{"a": 1}, {"b": 1}], {"a": [0, 1], "b": [0, 1]}
    project = search(tmp_path, behaviour, knobs, guardrails=rails, queue=ideas)
    assert endings(project) == [("accepted", None), ("rejected", "guardrail")]
    checks = project.json("show", 2)["guardrails"]
    assert {c["against"]: c["passed"] for c in checks} == {"incumbent": True, "baseline": False}


def test_a_new_incumbent_gives_a_harmful_value_no_fresh_roll(tmp_path):
    behaviour = """
        harm = config['a'] and not config['b'] and visit < 'v3'
        return {'metrics': {'score': config['a'] + config['b'], 'harm': int(harm)}}
    """
    ideas, knobs = [{"a": 1}, {"b": 1}], {"a": [0, 1], "b": [0, 1]}
    rails = {"harm": {"better": "lower"}}
    project = search(tmp_path, behaviour, knobs, guardrails=rails, queue=ideas)
    assert [reason for _, reason in endings(project)] == ["guardrail", None, "guardrail"]
    assert "over all its trials" in project.json("show", 3)["sentence"]


def test_an_invented_medication_is_vetoed_by_default(tmp_path):
    behaviour = """
        new = config['k'] == 'new'
        note = 'Dry cough.' + ' Start warfarin.' * (new and visit == 't0')
        return {'note': note, 'metrics': {'score': 99 * new}}
    """
    (trial,) = search(tmp_path, behaviour).json("trials")
    assert trial["reason"] == "guardrail"
    assert "invented_terms" in trial["sentence"]


def test_a_move_that_changes_nothing_costs_nothing(tmp_path):
    for name in "a.txt", "b.txt":
        (tmp_path / name).write_text("Write a note.")
    prompts = [{"name": name, "file": f"{name}.txt"} for name in "ab"]
    with ScriptedServer(lambda request: "Dry cough.") as server:
        project = Project(tmp_path).with_server(server, knobs={"prompt": prompts}, policy="plain")
        status = project.json("run")
    assert status["evaluations"] == len(server.requests) == 6
    assert "changes nothing" in project.json("trials")[0]["sentence"]
