import pytest

from tests.driving import Project
from tests.scripted_server import ScriptedServer


def scribe(request):
    heard = "aspirin" in request["messages"][-1]["content"]
    return "Dry cough. Takes aspirin." if heard else "Dry cough."


def recorded(project, name, drug):
    (folder := project.folder / name).mkdir()
    for id in [f"v{i}" for i in range(6)] + [f"t{i}" for i in range(4)]:
        talk = f"Doctor: Hello, {id}.\nPatient: I have a dry cough, and take {drug}."
        (folder / f"{id}.txt").write_text(talk)
    return {"folder": name}


@pytest.fixture
def server():
    with ScriptedServer(scribe) as server:
        yield server


@pytest.mark.parametrize("policy", ["plain", "race"])
@pytest.mark.parametrize("place", [0, 1])
def test_the_human_transcript_is_measured_but_never_searched(tmp_path, server, policy, place):
    project = Project(tmp_path)
    values = [recorded(project, "deaf", "nothing")]
    values.insert(place, "human")
    knobs = {"asr": values, "prompt": ["thin", "soap"]}
    project.with_server(server, knobs=knobs, objective={"term_recall": 1}, policy=policy)
    status = project.json("run")
    assert project.json("export")["config"]["asr"] == "deaf"
    assert all(trial["knob"] != "asr" for trial in project.json("trials"))
    human, raw, corrected = status["ceiling"]["rows"]
    assert (human["objective"], human["metrics"]["wer"]) == (100, 0)
    assert raw["gap"]["difference"] == pytest.approx(raw["objective"] - 100)
    assert raw["objective"] < 100 and raw["metrics"]["drug_miss"] == 100
    assert (corrected["correction"], corrected["gap"]["visits"]) == ("lexicon", 6)
    assert "deaf + lexicon" in project.cli("report", "--format", "html").out
    asked = len(server.requests)
    assert project.json("run")["ceiling"] == project.json("ceiling") == status["ceiling"]
    assert len(server.requests) == asked


def test_a_budget_of_evaluations_is_not_overrun_unasked(tmp_path, server):
    project = Project(tmp_path)
    knobs = {"asr": [recorded(project, "deaf", "nothing")], "prompt": ["thin", "soap"]}
    project.with_server(server, knobs=knobs, budget={"evaluations": 4})
    assert project.json("run")["ceiling"] is None
    assert len(server.requests) <= 4
    assert "Gap to human" in project.cli("ceiling").out


def test_a_search_over_speech_alone_needs_no_model(tmp_path):
    project = Project(tmp_path)
    values = [recorded(project, "deaf", "nothing"), recorded(project, "keen", "aspirin")]
    status = project.edit(knobs={"asr": values}).json("run")
    assert (status["config"], status["guardrails"]) == ({"asr": "keen"}, [])
    assert project.json("export")["pipeline"]["models"] == {}


def test_a_recorded_folder_also_serves_fresh_visits_for_an_audit(tmp_path):
    project = Project(tmp_path)
    values = [recorded(project, "deaf", "nothing"), recorded(project, "keen", "aspirin")]
    project.edit(knobs={"asr": values}).json("run")
    (tmp_path / "fresh.csv").write_text("id,transcript\nf1,I take aspirin\nf2,We take aspirin\n")
    for id, who in ("f1", "I"), ("f2", "We"):
        (tmp_path / "deaf" / f"{id}.txt").write_text(f"{who} take nothing")
        (tmp_path / "keen" / f"{id}.txt").write_text(f"{who} take aspirin")
    assert project.json("audit", "fresh.csv")["verdict"] == "improved"
