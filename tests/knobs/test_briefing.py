import json

import pytest

from tests.driving import Project
from tests.scripted_server import Reply, ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer(lambda request: "Dry cough [2].") as server:
        yield server


@pytest.fixture
def project(tmp_path, server):
    return Project(tmp_path, 1, 1).with_server(server, policy="plain", objective="rouge_l")


def asked(server):
    return [request["messages"][0]["content"] for request in server.requests]


def test_every_call_of_every_scaffold_reads_numbered_sentences_and_is_told_to_cite(project, server):
    knobs = {"scaffold": ["direct", "facts-first", "by-section"], "citations": "sentences"}
    project.edit(knobs=knobs).json("run")
    assert len([one for one in asked(server) if "v0" in one]) == 1 + 2 + 4
    for one in asked(server):
        assert "\n[2] Patient: I have a dry cough, and take aspirin.\n" in one
        assert one.endswith("as in [3] or [3, 4].")


def test_an_addition_follows_the_prompt_as_written_and_an_edit_is_a_new_value(project, server):
    (file := project.folder / "more.txt").write_text("Name {{ doses }}.\n")
    additions = [
        "None",
        {"name": "brief", "text": "Be brief."},
        {"name": "more", "file": file.name},
    ]
    project.edit(knobs={"prompt": "thin", "prompt_addition": additions}).json("run")
    endings = {one.partition("for this visit.")[2] for one in asked(server)}
    assert endings == {"", "\n\nBe brief.", "\n\nName {{ doses }}."}
    server.requests.clear()
    file.write_text("Name drugs.")
    project.json("run")
    assert {one.rpartition("\n")[2] for one in asked(server)} == {"Name drugs."}


@pytest.mark.parametrize(
    ("knob", "value", "cause"),
    [
        ("prompt_addition", "Be brief.", "expected `none`"),
        ("prompt_addition", {"name": "a", "text": " "}, "empty"),
        ("citations", "sentence", "sentences"),
        ("verifier", {"action": "none"}, "not an action"),
        ("verifier", {"model": "scriptd"}, "scripted"),
    ],
)
def test_a_wrong_value_is_refused_with_its_place(project, knob, value, cause):
    ran = project.edit(knobs={knob: [value]}).cli("run")
    assert ran.code == 2
    assert f"knobs.{knob}" in ran.err
    assert cause in ran.err


def test_an_adapter_is_a_model_of_its_own_whose_results_go_with_its_base(project, server):
    def run(base, adapter):
        cards = [
            {"id": "base", "root": base, "parent": None, "max_model_len": 4096},
            {"id": "tuned", "root": adapter, "parent": "base"},
        ]
        server.listing = Reply(raw=json.dumps({"data": cards}))
        server.requests.clear()
        project.json("run")
        return {request["model"] for request in server.requests}

    models = {n: {"model": f"hosted_vllm/{n}", "api_base": server.url} for n in ("base", "tuned")}
    project.edit(models=models, knobs={"model": ["base", "tuned"]})
    assert run("org/small", "adapters/1") == {"base", "tuned"}
    assert run("org/small", "adapters/1") == set()
    assert run("org/small", "adapters/2") == {"tuned"}
    assert run("org/large", "adapters/2") == {"base", "tuned"}
