import json
import sqlite3
from contextlib import closing

import pytest

from tests.scripted_gate import FIXES, VISITS, gate_project, replying, scribe, text_of
from tests.scripted_server import ScriptedServer


def scribe_or_claims_judge(request):
    if request["model"] == "qwen":
        return scribe(request)
    holds = {"evidence": [], "support": "supported", "numeric": False, "misattributed": False}
    lines = text_of(request).split("\nNOTE\n")[1].split("\n\n")[0].splitlines()
    claims = [holds | {"claim": json.loads(line)["claim"]} for line in lines]
    return json.dumps({"claims": claims, "omissions": [], "coverage": 4, "quality": 4})


def test_a_search_on_a_panel_finds_the_fix_and_exports_its_text(tmp_path):
    (tmp_path / "own.yaml").write_text("coding:\n  mine: Add codes.\n")
    knobs = {"prompt_addition": ["none", "mine", "only-what-was-said"]}
    with ScriptedServer(replying(scribe_or_claims_judge)) as server:
        project = gate_project(
            tmp_path, server, knobs=knobs, policy="plain", gate={"fixes": "own.yaml"}
        )
        assert project.json("run")["config"] == {"prompt_addition": "only-what-was-said"}
    assert FIXES["only-what-was-said"].text in project.cli("export", "--format", "json").out
    with closing(sqlite3.connect(project.database)) as database:
        query = "SELECT metrics FROM evaluations JOIN visits v ON v.id = visit_id WHERE name = ?"
        found = [json.loads(row[0]) for row in database.execute(query, ["encounter_01"])]
    assert {(one["overall"], one["trap_stopped_med"]) for one in found} == {(2, 100), (5, 0)}
    assert not any("trap_denied_symptom" in one for one in found)
    sent = [text_of(request) for request in server.requests if request["model"] == "qwen"]
    assert sent and not any(v.sheet.trap_detail in text for v in VISITS for text in sent)


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"judges": None}, "default objective needs a judge"),
        ({"judges": None, "objective": "overall"}, "needs a judge"),
        ({"visits": "bundled", "objective": "overall"}, "needs case sheets"),
        ({"knobs": {"prompt_addition": ["no-paddin"]}}, "did you mean 'no-padding'"),
    ],
)
def test_a_search_that_cannot_use_the_rubric_is_refused(tmp_path, sections, cause):
    with ScriptedServer(replying()) as server:
        project = gate_project(tmp_path, server, knobs={"prompt": ["thin", "soap"]})
        ran = project.edit(**sections).cli("run")
    assert ran.code == 2 and cause in ran.err
