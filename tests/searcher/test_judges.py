import csv
import json
import random
import re
import sqlite3
from contextlib import closing

import pytest

from tests.driving import Project
from tests.scripted_judge import MISATTRIBUTED, is_for_judge, scripted_judge
from tests.scripted_server import Reply, ScriptedServer

FULL = "Has a dry cough since the cold weather began, and takes aspirin for it."
WRONG = ["Doctor thinks so.", "Doctor is sure."]
NOTES = {
    "base": f"Dry cough. {WRONG[0]}",
    "fluent": f"{FULL} {WRONG[0]} {WRONG[1]}",
    "better": f"{FULL} {WRONG[0]}",
}


def scribe(request):
    style, id = re.search(r"(?s)(?=.*STYLE (\w+)).*Hello, (\w+)", str(request["messages"])).groups()
    return f"{NOTES[style]} Seen as {id}."


def verdict(claim):
    return MISATTRIBUTED if claim["text"] in WRONG else None


def project(tmp_path, url, styles=("base", "better"), **sections):
    made = Project(tmp_path)
    with (tmp_path / "visits.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "slice", "transcript", "note"])
        for number in range(18):
            talk = f"Doctor: Hello, v{number}.\nPatient: I have a dry cough, and take aspirin."
            table.writerow([f"v{number}", "test" if number % 3 else "validation", talk, FULL])
    for style in styles:
        (tmp_path / f"{style}.txt").write_text(f"STYLE {style}")
    defaults = {
        "models": {name: {"model": f"openai/{name}", "api_base": url} for name in ("j", "s")},
        "judges": ["j"],
        "knobs": {"prompt": [{"name": style, "file": f"{style}.txt"} for style in styles]},
        "objective": {"rouge_l": 1},
        "policy": "plain",
    }
    return made.edit(**defaults | sections)


def serving(judge):
    def reply(request):
        assert is_for_judge(request) == (request["model"] == "j")
        return judge(request) if is_for_judge(request) else scribe(request)

    return ScriptedServer(reply, ["j", "s"])


def decided(made):
    status = made.json("run")
    return status["config"], {t["value"]: (t["outcome"], t["reason"]) for t in made.json("trials")}


@pytest.mark.parametrize("policy", ["plain", "race"])
def test_a_scribe_that_gains_rouge_and_doubles_misattributions_is_vetoed(tmp_path, policy):
    with serving(scripted_judge(verdict)) as server:
        made = project(tmp_path, server.url, ["base", "fluent"], policy=policy)
        assert decided(made) == ({"prompt": "base"}, {"fluent": ("rejected", "guardrail")})
        assert decided(made.edit(guardrails="off"))[0] == {"prompt": "fluent"}


def test_garbage_on_a_third_of_the_notes_hides_no_harm(tmp_path):
    """The harm lies just in the notes that the judge cannot answer."""

    def garbage(asked):
        return WRONG[1] in asked.note and int(re.search(r"v(\d+)", asked.note)[1]) % 3 == 1

    with serving(scripted_judge(garbage=garbage)) as server:
        config, trials = decided(project(tmp_path, server.url, ["base", "fluent"]))
    assert config == {"prompt": "base"} and trials["fluent"][0] in ("rejected", "failed")


def test_garbage_in_a_third_of_the_replies_costs_no_good_candidate(tmp_path):
    def judge(request):
        unreadable = random.Random(str(request["messages"])).random() < 1 / 3
        return scripted_judge(verdict, lambda asked: unreadable)(request)

    with serving(judge) as server:
        assert decided(project(tmp_path, server.url))[0] == {"prompt": "better"}
    assert any(request["seed"] for request in server.requests)


def test_a_judge_that_is_never_readable_stops_check_and_run(tmp_path):
    with serving(lambda request: "Fine.") as server:
        made = project(tmp_path, server.url)
        for ran in made.cli("check"), made.cli("run"):
            assert ran.code == 1 and "judge j: the reply was unreadable" in ran.err
        assert made.json("status")["config"] == {"prompt": "base"}


def test_findings_and_judges_are_stored_and_another_judge_begins_a_new_search(tmp_path):
    with serving(scripted_judge(verdict)) as server:
        made = project(tmp_path, server.url)
        made.json("run")
        made.sections["models"]["j"]["version"] = "2"
        made.edit().json("run")
    with closing(sqlite3.connect(made.database)) as database:
        note, claims = database.execute("select note, claims from evaluations").fetchone()
        found = [json.loads(row[0]) for row in database.execute("select definition from searches")]
    (wrong,) = (claim for claim in json.loads(claims) if claim["misattributed"])
    assert note[wrong["start"] : wrong["end"]] == WRONG[0]
    assert (wrong["support"], wrong["evidence"]) == ("contradicted", [1])
    assert [definition["judges"] for definition in found] == [["j"], ["j"]]
    assert list(found[0]["pipeline"]["models"]) == ["s"]


def test_check_lists_the_judges_and_their_guardrails(tmp_path):
    with serving(scripted_judge()) as server:
        checked = project(tmp_path, server.url).json("check")
    assert {"name": "j", "to": server.url} in checked["destinations"]
    rails = ["follow_up_recall", "invented_terms", "major_unsupported", "misattributions"]
    assert (checked["guardrails"], checked["verifier"]) == (rails, "judge j")


def test_judges_guard_a_harness_that_returns_notes(tmp_path):
    with serving(scripted_judge(verdict)) as server:
        made = project(tmp_path, server.url).with_harness(
            f"return {{'note': {NOTES}[config['k']]}}",
            knobs={"k": ["base", "fluent"]},
            objective={"rouge_l": 1},
        )
        assert decided(made)[1] == {"fluent": ("rejected", "guardrail")}


def models(judge):
    return {"j": {"model": judge}, "s": {"model": "hosted_vllm/Qwen/Qwen3-8B"}}


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"knobs": {"model": ["s", "j"]}}, "'j' writes the notes"),
        ({"knobs": {"verifier": ["none", {"model": "j"}]}}, "'j' filters the notes"),
        ({"models": models("openai/qwen3-8b")}, "the same model as 's'"),
        ({"models": models("openai/Qwen3-32B")}, "same_family_judges"),
        ({"judges": ["j", "s"]}, "no other is left"),
        ({"judges": ["j", "J"]}, "listed twice"),
        ({"judges": "jj"}, "did you mean 'j'"),
        ({"judges": None, "objective": {"composite": 1}}, "needs a judge"),
        ({"judges": None, "guardrails": ["misattributions"]}, "needs a judge"),
        ({"judges": None, "scoring": {"verifier": "judges"}}, "name the judges"),
    ],
)
def test_a_wrong_use_of_judges_is_refused_with_its_line_before_any_call(tmp_path, sections, cause):
    with serving(scripted_judge()) as server:
        made = project(tmp_path, server.url, **sections)
        for model in made.sections["models"].values():
            model["api_base"] = server.url
        ran = made.edit().cli("run")
    assert not server.headers
    assert ran.code == 2 and cause in ran.err and re.search(r"queue.yaml, line \d+", ran.err)


def test_a_judge_that_its_server_shows_to_be_the_scribe_is_refused(tmp_path):
    with serving(scripted_judge()) as server:
        server.root = "/weights/ours"
        ran = project(tmp_path, server.url).cli("run")
    assert ran.code == 2 and "the same model as 's'" in ran.err and not server.requests


def test_an_adapter_of_the_judge_needs_the_setting(tmp_path):
    cards = [{"id": "j", "root": "/weights"}, {"id": "s", "root": "/lora", "parent": "j"}]
    with serving(scripted_judge()) as server:
        server.listing = Reply(raw=json.dumps({"data": cards}))
        made = project(tmp_path, server.url)
        assert "same family as 's'" in made.cli("check").err and not server.requests
        assert made.edit(scoring={"same_family_judges": True}).cli("check").code == 0
