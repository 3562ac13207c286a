import json
import re

import pytest

from tests.driving import Project
from tests.scripted_server import Reply, ScriptedServer

CLEAN = "Dry cough [2]. Takes aspirin [2]."
FLAWED = {
    "v1": "Dry cough [2]. Takes warfarin [2].",
    "v2": "Dry cough. Takes aspirin.",
    "v3": "Dry cough [2]. Takes aspirin [7].",
    "v4": Reply("Dry", "length"),
    "v5": "[1] Doctor: Hello, v5.\n[2] Patient: I have a dry cough, and take aspirin.",
}


def reply(request):
    return FLAWED.get(re.search(r"Hello, (\w+)", str(request))[1], CLEAN)


@pytest.fixture
def server():
    with ScriptedServer(lambda request: CLEAN) as server:
        yield server


@pytest.fixture
def project(tmp_path, server):
    knobs = {"citations": "sentences", "prompt": ["thin", "soap"]}
    return Project(tmp_path, 3, 2, 2).with_server(server, knobs=knobs, policy="plain")


def exported(project, *words):
    ran = project.cli("export", "--format", "training", *words)
    assert ran.code == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()], ran.err


def test_only_clean_cited_validation_notes_are_paired_with_the_prompt_as_sent(project, server):
    server.reply = reply
    project.write_visits(12, 2, 2)
    addition = {"name": "brief", "text": "Be brief."}
    project.edit(knobs=project.sections["knobs"] | {"prompt_addition": addition}).json("run")
    pairs, said = exported(project)
    assert {pair["id"] for pair in pairs} == {f"v{n}" for n in range(12)} - FLAWED.keys()
    for pair in pairs:
        *prompt, answer = pair["messages"]
        assert prompt in [request["messages"] for request in server.requests]
        assert f"Hello, {pair['id']}." in prompt[0]["content"]
        assert answer == {"role": "assistant", "content": CLEAN}
    assert "Kept 7 of 12" in said
    assert "patient text" in said
    assert "uncited" not in said
    summary = project.json("export", "--format", "training", "--out", "pairs.jsonl")
    assert summary["left_out"] == {
        "unsupported": ["v1"],
        "miscited": ["v2", "v3"],
        "no_note": ["v4"],
        "copied": ["v5"],
    }
    file = project.folder / "pairs.jsonl"
    assert list(map(json.loads, file.read_text().splitlines())) == pairs
    assert file.stat().st_mode & 0o077 == 0


def test_a_visit_held_out_by_another_search_is_left_out_under_any_id(project):
    table = project.folder / "visits.csv"
    original = table.read_text()
    table.write_text(original.replace("v0,validation", "other,test"))
    project.edit(name="earlier").json("run")
    table.write_text(original)
    project.edit(name="later").json("run")
    assert [pair["id"] for pair in exported(project)[0]] == ["v1", "v2"]


def test_the_prompt_is_the_direct_one_on_what_was_heard_and_uncited_notes_warn(project, server):
    server.reply = lambda request: "Dry cough."
    (heard := project.folder / "heard").mkdir()
    for id in "v0", "v1", "v2", "t0", "t1", "a0", "a1":
        (heard / f"{id}.txt").write_text(f"{id} dry cough")
    knobs = {
        "asr": {"folder": "heard"},
        "prompt": "thin",
        "scaffold": ["facts-first", "by-section"],
    }
    project.edit(knobs=knobs).json("run")
    pairs, said = exported(project)
    assert pairs[0]["messages"][0]["content"] == (
        "Transcript of a medical visit:\n\nv0 dry cough\n\nWrite a clinical note for this visit."
    )
    assert "uncited" in said


def test_an_empty_result_is_an_error_and_leaves_the_old_file(project, server):
    server.reply = lambda request: FLAWED["v1"]
    project.json("run")
    (file := project.folder / "pairs.jsonl").write_text("old")
    ran = project.cli("export", "--format", "training", "--out", file)
    assert (ran.code, file.read_text()) == (1, "old")
    assert "Left out 3, as the note has an unsupported claim" in ran.err


def test_a_harness_has_no_prompt_to_pair(tmp_path):
    project = Project(tmp_path, 2, 1).with_harness("return 1", knobs={"prompt": ["a", "b"]})
    project.json("run")
    ran = project.cli("export", "--format", "training")
    assert ran.code == 2
    assert "harness" in ran.err
