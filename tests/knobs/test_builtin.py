import pytest

from tests.driving import Project
from tests.scripted_server import Reply, ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer(lambda request: "Dry cough.") as server:
        yield server


@pytest.fixture
def project(tmp_path, server):
    return Project(tmp_path, 2, 1).with_server(server, policy="plain", objective="rouge_l")


def asked(server):
    return [request["messages"][0]["content"] for request in server.requests]


def test_a_prompt_is_sent_as_written_and_an_edit_is_a_new_value(project, server):
    text = 'Fill {"plan": "{transcript}"} {{ facts }} {% if %} 100% %s $x \\1'
    (prompt := project.folder / "mine.txt").write_text(text)
    assert "placeholder" in project.edit(knobs={"prompt": ["thin", "mine.txt"]}).cli("run").err
    assert sum(one.endswith(f"take aspirin.\n\n{text}") for one in asked(server)) == 2
    server.requests.clear()
    prompt.write_text(text + "\r\n", encoding="utf-16")
    project.json("run")
    assert not server.requests
    prompt.write_text("Be brief.")
    project.json("run")
    assert [one.rpartition("\n")[2] for one in asked(server)] == ["Be brief."] * 2


def test_each_scaffold_builds_its_note_from_its_calls(project, server):
    def reply(request):
        text = request["messages"][0]["content"]
        if "List the clinical facts" in text:
            return "Fact {one}."
        if "Write only the " in text:
            return text.partition("Write only the ")[2].split()[0].lower()
        return "From facts." if "Fact {one}." in text else "Direct."

    server.reply = reply
    project.edit(knobs={"scaffold": ["direct", "facts-first", "by-section"]}).json("run")
    shown = [project.json("show", number, "--notes") for number in (1, 2)]
    assert {trial["value"]: trial["visits"][0]["candidate"]["note"] for trial in shown} == {
        "facts-first": "From facts.",
        "by-section": "Subjective:\nsubjective\n\nObjective:\nobjective\n\n"
        "Assessment:\nassessment\n\nPlan:\nplan",
    }
    assert not any("Takes aspirin" in one for one in asked(server))


@pytest.mark.parametrize(
    ("scaffold", "cue"), [("facts-first", "List the clinical"), ("by-section", "only the Plan")]
)
def test_one_cut_off_call_leaves_the_note_unscored(project, server, scaffold, cue):
    server.reply = lambda request: Reply("Cough.", "length" if cue in str(request) else "stop")
    project.edit(knobs={"scaffold": ["direct", scaffold]}).json("run")
    assert project.json("trials")[0]["outcome"] == "failed"


def test_each_sampling_knob_reaches_the_server(project, server):
    knobs = {
        "temperature": [0.5, 1],
        "top_p": [1, 0.5],
        "max_tokens": [100, 50],
        "frequency_penalty": [0, -1],
        "presence_penalty": [0, 1.5],
    }
    project.edit(knobs=knobs).json("run")
    assert {k: {r[k] for r in server.requests} for k in knobs} == {
        knob: set(values) for knob, values in knobs.items()
    }


def test_ideas_come_first_ranges_keep_their_step_and_exclusions_never_run(project, server):
    project.edit(
        knobs={"prompt": ["thin", "soap"], "max_tokens": {"low": 100, "high": 400, "step": 100}},
        exclude=[{"prompt": "thin", "max_tokens": [200, 300]}],
        queue=[{"max_tokens": 400, "why": "room"}],
    ).json("run")
    first = project.json("trials")[0]
    assert (first["value"], first["why"]) == ("400", "room")
    assert {request["max_tokens"] for request in server.requests} == {100, 400}


def test_a_recorded_transcript_replaces_the_human_one(project, server):
    (folder := project.folder / "heard").mkdir()
    for id in "v0", "v1":
        (folder / f"{id}.txt").write_text(f"{id} dry coffee")
    ran = project.edit(knobs={"asr": {"folder": "heard"}, "prompt": ["thin", "soap"]}).cli("run")
    assert "has no transcript for t0" in ran.err
    assert sum("dry coffee" in one and "aspirin" not in one for one in asked(server)) == 4
