import json
import re

import pytest

from knobs.export import Export
from tests.driving import Project
from tests.scripted_server import ScriptedServer
from visits.errors import Unscored

TALK = "S1: Where does it hurt?\nS2: My knee {{ x }}."


def asked(request):
    return request["messages"][0]["content"]


def label(request):
    """Labels by a rule that the test can foresee, and otherwise repeats the transcript."""
    if "Numbered lines" not in asked(request):
        return asked(request).split("\n\n")[1]
    lines = re.findall(r"^(\d+)\. (.*)", asked(request), re.MULTILINE)
    roles = {n: "Doctor" if re.search(r"\?|Hello", line) else "patient" for n, line in lines}
    return f"```json\n{json.dumps(roles)}\n```"


@pytest.fixture
def server():
    with ScriptedServer(label) as server:
        yield server


@pytest.fixture
def project(tmp_path, server):
    return Project(tmp_path, 2, 1).with_server(server, policy="plain", objective="rouge_l")


def exported(project, value):
    project.edit(knobs={"prompt": ["thin", "soap"], "role_mapping": [value]}).json("run")
    project.cli("export", "--out", "export.yaml")
    return Export(project.folder / "export.yaml")


@pytest.mark.parametrize("value", ["heuristic", "model", {"name": "own", "model": "scripted"}])
def test_an_export_gives_its_note_model_the_roles(project, value):
    note = exported(project, value).write_note(TALK)
    assert note == "Doctor: Where does it hurt?\nPatient: My knee {{ x }}."


def test_a_long_transcript_is_labelled_in_several_calls(project, server):
    export = exported(project, "model")
    server.requests.clear()
    note = export.write_note(" ".join(f"Day {n}? Sore. Very." for n in range(30)))
    assert note == "\n".join(f"Doctor: Day {n}?\nPatient: Sore. Very." for n in range(30))
    schemas = [r["response_format"]["json_schema"]["schema"] for r in server.requests[:-1]]
    assert sorted(len(schema["required"]) for schema in schemas) == [10, 40, 40]


@pytest.mark.parametrize(
    "reply",
    [
        "Doctor: Where does it hurt?",
        '["doctor", "patient"]',
        '{"1": "doctor"}',
        '{"1": "doctor", "2": "My knee"}',
        '{"1": "doctor", "2": "patient", "3": "other"}',
    ],
)
def test_an_unusable_reply_is_unscored(project, server, reply):
    export = exported(project, "model")
    server.reply = lambda request: reply
    note = export.write_note(TALK)
    assert isinstance(note, Unscored)
    assert note.reason.startswith("the reply")
    assert "knee" not in note.reason


def test_right_labels_cost_no_second_note(project, server):
    project.edit(knobs={"prompt": ["thin"], "role_mapping": ["none", "heuristic"]}).json("run")
    notes = [asked(request) for request in server.requests if "Hello" in asked(request)]
    assert notes
    assert len({re.search(r"Hello, \w+", note)[0] for note in notes}) == len(notes)


@pytest.mark.parametrize(
    ("value", "hint"), [("heuristc", "heuristic"), ({"model": "scriptd"}, "scripted")]
)
def test_a_misspelt_value_is_refused_with_a_hint(project, value, hint):
    assert hint in project.edit(knobs={"role_mapping": ["none", value]}).cli("check").err
