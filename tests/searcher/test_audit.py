import csv
import random
import re

import numpy as np
import pytest
from scipy import stats

from searcher.power import detectable_gain, paired_spread, patients_needed
from tests.driving import Project

# `good` gains 5 on validation and test, and `audited` on audit and fresh visits.
BEHAVIOUR = """
import random
noise = random.Random(visit + config["k"]).gauss(0, 1)
gain = {{"base": 0, "good": 5, "best": 10}}[config["k"]]
if visit[0] in "af" and gain:
    gain = {audited}
harm = {harm} if visit[0] == "a" and config["k"] != "base" else 0
return {{"metrics": {{"score": 50 + gain + noise, "harm": harm}}}}
"""


def night(folder, audited=5, harm=0, audit=12, policy="plain"):
    return Project(folder, 12, 8, audit).with_harness(
        BEHAVIOUR.format(audited=audited, harm=harm),
        knobs={"k": ["base", "good"]},
        guardrails={"harm": {"better": "lower"}},
        policy=policy,
    )


def fresh_table(project, ids, patient=""):
    with (project.folder / "fresh.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "transcript", "note", "patient"])
        for id in ids:
            talk = f"Doctor: Hello, {id}.\nPatient: I have a dry cough, and take aspirin."
            table.writerow([id, talk, "Dry cough.", patient])
    return "fresh.csv"


@pytest.mark.parametrize(
    ("audited", "harm", "verdict"),
    [(5, 0, "improved"), (0, 0, "not_shown"), (-5, 0, "worse"), (5, 1, "worse")],
)
def test_the_verdict_rests_on_the_audit_alone(tmp_path, audited, harm, verdict):
    status = night(tmp_path, audited, harm).json("run")
    assert (status["config"], status["verdict"]) == ({"k": "good"}, verdict)
    noise = [[random.Random(f"a{i}{k}").gauss(0, 1) for i in range(12)] for k in ("good", "base")]
    expected = stats.ttest_rel(np.add(noise[0], audited), noise[1]).confidence_interval()
    assert (status["gain"]["low"], status["gain"]["high"]) == pytest.approx(expected)
    assert status["evaluations"] == 2 * (12 + 8)
    assert status["looks"] == {"test": 1, "audit": 1}


def test_the_verdict_names_the_harm_that_it_cannot_rule_out(tmp_path):
    project = night(tmp_path)
    assert "cannot rule out harm of up to 0.22 in harm" in project.json("run")["sentence"]
    assert "cannot rule out" in project.json("export")["sentence"]


def test_audit_visits_run_only_at_the_end_and_only_if_something_changed(tmp_path):
    project = night(tmp_path / "changed")
    project.json("run")
    ids = [request["visit"]["id"][0] for request in project.requests()]
    assert ids[-24:] == ["a"] * 24 and "a" not in ids[:-24]
    project = night(tmp_path / "same").edit(knobs={"k": ["good", "base"]})
    assert project.json("run")["verdict"] == project.json("audit")["verdict"] == "unchanged"
    assert all(request["visit"]["id"][0] != "a" for request in project.requests())


def test_export_refuses_a_worse_config_unless_its_trial_is_named(tmp_path):
    project = night(tmp_path, audited=-5)
    project.json("run")
    refused = project.cli("export", "--out", "best.yaml")
    assert refused.code == 1 and "--trial 1" in refused.err
    assert not (tmp_path / "best.yaml").exists()
    assert project.json("export", "--trial", 1)["verdict"] == "worse"
    project.behave(BEHAVIOUR.format(audited=0, harm=0))
    assert project.json("audit", fresh_table(project, ["f1", "f2"]))["verdict"] == "not_shown"
    assert project.cli("export").code == 1


def test_the_report_bounds_harm_by_the_audit_that_gives_the_verdict(tmp_path):
    project = night(tmp_path, harm=1)
    assert project.json("run")["verdict"] == "worse"
    before = project.cli("report").out
    project.behave(BEHAVIOUR.format(audited=5, harm=0))
    project.json("audit", fresh_table(project, map("f{}".format, range(12))))
    bounds = re.compile("That harm is unharmed: .*").findall
    assert bounds(project.cli("report").out) == bounds(before) != []


def test_only_a_further_config_widens_the_interval(tmp_path):
    project = night(tmp_path)
    first = project.json("run")
    asked = len(project.requests())
    assert project.json("run")["gain"] == project.json("audit")["gain"] == first["gain"]
    assert len(project.requests()) == asked
    for name in "search", "renamed":
        second = project.edit(name=name, knobs={"k": ["base", "good", "best"]}).json("run")
        assert second["config"] == {"k": "best"}
        assert second["looks"]["audit"] == 2
        assert second["audits"][0]["level"] == 1 - 0.05 / 4


def test_fresh_visits_audit_a_search_that_had_no_audit_slice(tmp_path):
    project = night(tmp_path, audit=0)
    assert project.json("run")["verdict"] == "unaudited"
    assert project.cli("audit", "visits.csv").code == 2
    ran = project.cli(
        "audit", fresh_table(project, ["v0", "t1", *map("f{}".format, range(9))]), "--json"
    )
    assert (ran.json()["verdict"], ran.json()["gain"]["visits"]) == ("improved", 9)
    assert "v0, t1" in ran.err
    assert project.json("status")["verdict"] == "improved"


def test_visits_of_one_patient_cannot_show_a_gain(tmp_path):
    project = night(tmp_path, audit=0)
    project.json("run")
    found = project.json("audit", fresh_table(project, map("f{}".format, range(9)), patient="p"))
    assert (found["verdict"], found["gain"]["patients"]) == ("not_shown", 1)


def test_revealed_visits_audit_no_further_config(tmp_path):
    project = night(tmp_path)
    assert project.cli("audit", "--reveal").code == 2
    project.json("run")
    assert project.json("audit", "--reveal")["revealed"] == 12
    assert project.json("run")["verdict"] == "improved"
    assert project.edit(knobs={"k": ["base", "good", "best"]}).json("run")["verdict"] == "unaudited"


def test_audit_refuses_a_queue_that_is_no_longer_the_one_that_ran(tmp_path):
    project = night(tmp_path)
    project.json("run")
    assert project.edit(objective={"score": 2}).cli("audit").code == 2
    assert project.json("status")["verdict"] == "improved"


def test_the_detectable_gain_is_shown_four_times_in_five():
    draws = np.random.default_rng(0).normal(detectable_gain(3, 30), 3, (4000, 30))
    shown = stats.ttest_1samp(draws, 0, axis=1).confidence_interval().low > 0
    assert shown.mean() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("gain", [0.01, 0.5, 2, 9])
def test_the_patients_needed_are_just_enough(gain):
    count = patients_needed(3, gain)
    assert detectable_gain(3, count) <= gain < detectable_gain(3, count - 1)


def test_a_move_s_own_effect_is_not_counted_as_noise():
    assert paired_spread([[1, 3], [101, 103]]) == pytest.approx(2**0.5)


def test_check_says_what_the_visits_can_show_without_touching_test_or_audit(tmp_path):
    project = night(tmp_path)
    power = project.json("check", "--gain", 0.5)["power"]
    assert power["spread"] == pytest.approx(2**0.5, rel=0.4)
    assert power["audit"]["detectable_gain"] == detectable_gain(power["spread"], 12)
    assert power["audit"]["more_visits"] == patients_needed(power["spread"], 0.5) - 12
    assert {request["visit"]["id"][0] for request in project.requests()} == {"v"}


@pytest.mark.parametrize("policy", ["plain", "race"])
def test_every_value_ends_the_night_with_an_estimate(tmp_path, policy):
    project = night(tmp_path, policy=policy).edit(knobs={"k": ["good", "base", "best"]})
    values = {value["value"]: value for value in project.json("run")["values"]}
    assert [values[name]["outcome"] for name in ("base", "best")] == ["rejected", "accepted"]
    assert values["base"]["effect"]["high"] < 0 < values["best"]["effect"]["low"]
    assert "rejected" in project.cli("status", "--values").out
