"""What the review says of nights that did not end well."""

import base64
import re

from bs4 import BeautifulSoup

from api.charts import forest_chart
from searcher.journal import Journal
from tests.driving import Project
from tests.nights_to_review import client_of

# `good` and `y` gain everywhere, but `good` harms on the audit's visits.
HARMFUL = """
score = 50 + 5 * (config["k"] == "good") + 3 * (config["j"] == "y")
return {"metrics": {"score": score, "harm": int(visit[0] == "a" and config["k"] == "good")}}
"""


def worse_night(folder):
    project = Project(folder, audit=4).with_harness(
        HARMFUL,
        knobs={"k": ["base", "good"], "j": ["x"]},
        guardrails={"harm": {"better": "lower"}},
        policy="plain",
    )
    assert project.json("run")["verdict"] == "worse"
    return project


def part(project, path, selector="main"):
    return BeautifulSoup(client_of(project).get(path).text, "html.parser").select_one(selector)


def test_the_list_of_searches_never_shows_a_worse_config_as_a_gain(tmp_path):
    project = worse_night(tmp_path)
    project.execute("UPDATE searches SET state = 'stopped'")
    row = part(project, "/searches", "tbody tr")
    assert [badge.text for badge in row.select(".badge")] == ["worse", "stopped"]
    assert "+5.00" in row.text and not row.select(".good")


def test_a_worse_audit_is_still_told_once_the_search_has_moved_on(tmp_path):
    project = worse_night(tmp_path)
    project.json("audit", "--reveal")
    status = project.edit(knobs={"k": ["base", "good"], "j": ["x", "y"]}).json("run")
    assert (status["config"], status["verdict"]) == ({"k": "good", "j": "y"}, "unaudited")
    assert status["looks"]["audit"] == 1
    warning = "An audit found the config of trial 1 worse."
    assert warning in status["sentence"]
    refused = project.cli("export")
    assert refused.code == 1 and warning in refused.err and "--trial" in refused.err
    number = refused.err.split()[-1]
    assert warning in project.json("export", "--trial", number)["sentence"]
    assert part(project, "/", '#verdict a[href="/audit"]')


def test_a_worse_audit_is_still_told_when_a_new_search_ends_on_that_config(tmp_path):
    project = worse_night(tmp_path)
    project.json("audit", "--reveal")
    assert "config of trial 1 worse" in project.edit(seed=7).json("run")["sentence"]


def test_exporting_a_config_says_its_verdict(tmp_path):
    ran = worse_night(tmp_path).cli("export", "--trial", "1", "--out", "best.yaml")
    assert ran.code == 0 and "Verdict: worse. The config is worse: it harms harm" in ran.err


def test_a_search_that_a_later_one_replaced_is_not_said_to_resume(tmp_path):
    project = Project(tmp_path, audit=4).with_harness(
        "return int(config['k'])", knobs={"k": [0, 1]}, policy="plain"
    )
    project.json("run")
    for change in "DELETE FROM audit_results", "DELETE FROM audits":
        project.execute(change)
    project.execute("UPDATE searches SET state = 'stopped'")
    assert "resumes it" in part(project, "/?search=1").text
    project.edit(objective={"score": 2}).json("run")
    shown = part(project, "/?search=1").text
    assert "a later search took its place" in shown and "resumes it" not in shown


def test_the_doubts_tell_shown_harm_from_harm_not_ruled_out(tmp_path):
    doubts = part(worse_night(tmp_path), "/", "#doubts").text
    assert "That harm is unharmed: the audit shows harm, of up to 1.53 a visit." in doubts


def test_the_doubts_count_the_audit_visits_that_only_the_config_failed_on(tmp_path):
    failing = "if (visit, config['k']) == ('a0', 'good'): return {'error': 'timeout'}"
    project = Project(tmp_path, audit=30).with_harness(
        f"{failing}\nreturn 5 * (config['k'] == 'good')", knobs={"k": ["base", "good"]}
    )
    assert project.json("run")["verdict"] == "improved"
    assert "failed on 1 audit visit that the baseline handled" in part(project, "/", "#doubts").text


def test_an_offset_past_the_end_is_not_taken_for_an_empty_log(tmp_path):
    client = client_of(worse_night(tmp_path))
    for path in "/knobs", "/searches":
        reply = client.get(path, params={"offset": 1})
        assert reply.status_code == 404 and "The list ends before offset 1" in reply.text


def test_a_worse_audit_is_told_while_the_search_runs_on(tmp_path, monkeypatch):
    project = worse_night(tmp_path)
    project.json("audit", "--reveal")
    project.edit(knobs={"k": ["base", "good"], "j": ["x", "y"]}).json("run")
    project.execute("UPDATE searches SET state = 'running'")
    monkeypatch.setattr("searcher.views.status.is_running", lambda address: True)
    status = project.json("status")
    assert status["verdict"] is None and "config of trial 1 worse" in status["sentence"]


def test_show_and_the_page_give_the_same_bounds_on_harm(tmp_path):
    project = Project(tmp_path).with_harness(
        """
        good = int(config["k"] == "good")
        return {"metrics": {"score": good, "harm": -1.5 * good, "gap": None if good else 1}}
        """,
        knobs={"k": ["base", "good"]},
        guardrails={name: {"better": "lower"} for name in ("harm", "gap")},
        policy="plain",
    )
    project.json("run")
    rows = part(project, "/trials/1", "#guardrails").select("tbody tr")
    on_page = {row.th.text: row.select("td")[-1].text for row in rows}
    lines = [re.split(r"  +", line) for line in project.cli("show", "1").out.splitlines()]
    printed = {cells[0]: cells[3] for cells in lines if cells[-1].endswith("passed")}
    assert printed == on_page == {"harm": "0.00", "gap": "any"}


def test_long_values_that_differ_at_their_ends_stay_apart_in_the_forest_plot():
    values = [
        {"knob": "model", "value": f"meta-llama/Llama-3.1-{size}-Instruct"}
        | {"effect": None, "outcome": "queued", "reason": None}
        for size in ("8B", "70B")
    ]
    svg = base64.b64decode(forest_chart(values).split(",")[1]).decode()
    assert "8B-Instruct</text>" in svg and "70B-Instruct</text>" in svg


def test_a_run_that_ends_worse_does_not_advise_an_export(tmp_path):
    said = worse_night(tmp_path).cli("run").out
    assert "scribe-search trials" in said and "export" not in said


def test_a_value_shows_as_accepted_as_soon_as_its_trial_does(tmp_path, monkeypatch):
    seen, save = [], Journal.save

    def watch(journal, state, summary, *more):
        outcomes = [value["outcome"] for value in summary["values"]]
        seen.append((sum(journal.night.incumbent), outcomes.count("accepted")))
        save(journal, state, summary, *more)

    monkeypatch.setattr(Journal, "save", watch)
    Project(tmp_path).with_harness(
        HARMFUL, knobs={"k": ["base", "good"], "j": ["x", "y"]}, policy="plain"
    ).json("run")
    assert set(seen) == {(0, 0), (1, 1), (2, 2)}
