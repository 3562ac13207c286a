import csv

import pytest
from scipy.stats import ttest_rel

from tests.driving import Project

KNOBS = {"k": ["base", "Worse", "100%", "broken"], "j": ["base", "good"]}
IDEAS = [{"k": "Worse"}, {"k": "broken"}, {"k": "100%", "why": "A_hunch"}, {"j": "good"}]
BEHAVIOUR = """
if config["k"] == "broken":
    return {"error": "down"}
return 50 + {"base": 0, "Worse": -5, "100%": -1}[config["k"]] + 3 * (config["j"] == "good")
"""


def test_trials_are_filtered_sorted_and_paged(tmp_path, database_url):
    project = Project(tmp_path).with_harness(
        BEHAVIOUR, knobs=KNOBS, queue=IDEAS, policy="plain", budget={"trials": 4}
    )
    project.edit(database=database_url).json("run")

    def numbers(*options):
        return [trial["number"] for trial in project.json("trials", *options)]

    assert numbers() == [1, 2, 3, 4]
    assert numbers("--outcome", "rejected") == numbers("--reason", "no_gain") == [1, 3]
    assert numbers("--knob", "j") == [4]
    assert numbers("--knob", "j", "--outcome", "failed") == numbers("--text", "\0") == []
    assert numbers("--text", "wORSE") == [1]
    assert numbers("--text", "%") == numbers("--text", "_") == [3]
    assert numbers("--sort", "validation") == [1, 3, 4, 2]
    assert numbers("--sort", "validation", "--descending") == [4, 3, 1, 2]
    assert numbers("--sort", "outcome", "--offset", 1, "--limit", 2) == [2, 1]
    assert numbers("--sort", "change")[0] == 4
    assert "No trial matches" in project.cli("trials", "--knob", "other").out

    project.execute("UPDATE trials SET position = NULL, outcome = 'running' WHERE number = 1")
    project.execute("UPDATE trials SET position = 1 WHERE number = 4")
    order = [4, 2, 3, 1]
    assert numbers("--descending") == order[::-1]
    for offset in range(6):
        assert numbers("--offset", offset) == order[offset:]
        assert numbers("--offset", offset, "--limit", 2) == order[offset : offset + 2]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The candidate gains n² on visit n, and is slower on visit 1. 4 and 5 share a patient."""
    project = Project(tmp_path_factory.mktemp("night"))
    with (project.folder / "visits.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "slice", "transcript", "patient", "site"])
        for n in range(8):
            slice = "validation" if n < 4 else "test"
            table.writerow(
                [n, slice, f"Hello, {n}.", f"p{n - (n == 5)}", ["north", "south"][n % 2]]
            )
    behaviour = """
    n, new = int(visit), config["k"] != "one\\ntwo"
    return {"metrics": {"score": 50 + n + new * n * n, "delay": 9 * (new and n == 1)}}
    """
    values = [{"name": "old", "value": "one\ntwo"}, {"name": "new", "value": "one\nthree"}]
    project.with_harness(behaviour, knobs={"k": values}, policy="plain").json("run")
    return project


def test_each_metric_and_stratum_has_its_paired_interval(project):
    trial = project.json("show", 1)
    score, delay = trial["metrics"]
    assert (score["better"], delay["better"]) == ("higher", None)
    for slice in "validation", "test":
        assert {key: score[slice][key] for key in trial[slice]} == pytest.approx(trial[slice])
    assert score["test"]["patients"] == 3
    assert (delay["validation"]["incumbent"], delay["validation"]["candidate"]) == (0, 9 / 4)
    north = trial["strata"][0]
    assert (north["column"], north["value"]) == ("site", "north")
    expected = ttest_rel([0, 4, 16, 36], [0] * 4).confidence_interval()
    assert (north["evidence"]["low"], north["evidence"]["high"]) == pytest.approx(tuple(expected))


def test_the_visits_that_moved_most_come_first_on_any_metric(project):
    assert [visit["id"] for visit in project.json("show", 1)["moved"]] == list("7654321")
    (moved,) = project.json("show", 1, "--metric", "delay")["moved"]
    assert (moved["id"], moved["difference"]) == ("1", 9)
    assert "no metric 'other'" in project.cli("show", 1, "--metric", "other").err


def test_show_prints_the_diff_and_the_breakdown(project):
    shown = project.cli("show", 1).out
    assert " one\n-two\n+three\n" in shown
    assert "site = north" in shown and "+49.00" in shown
