import csv
import json
import signal
import threading

import pytest

from searcher.proposing.screening import Refusal, refusal
from tests.driving import Project
from tests.nights.clinic import outcome
from tests.scripted_server import Reply, ScriptedServer
from visits.types import Slice, Transcript, Visit

GOOD = "Name every drug that is taken."
TALK = (
    "Doctor: Hello Mrs. Okafor, born in 1954.\nPatient: My chest gets tight on the stairs at work."
)


def asked_of(server, model):
    asked = (json.dumps(request) for request in server.requests if request["model"] == model)
    return [request for request in asked if "Say OK." not in request]


def night(folder, server, **sections):
    project = Project(folder)
    with (folder / "visits.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "slice", "transcript", "note"])
        for slice in "validation", "test", "audit":
            for i in range(8):
                talk = f"Patient: I am {slice}talk{i}. I have a dry cough, and take aspirin."
                table.writerow([f"{slice}{i}", slice, talk, f"Cough. Aspirin. {slice}note{i}."])
    models = {
        name: {"model": f"hosted_vllm/{name}", "api_base": server.url} for name in ("muse", "pen")
    }
    defaults = {"knobs": {"prompt": ["thin"]}, "objective": {"term_recall": 1}}
    return project.edit(models=models, **defaults | sections)


def serving(proposals):
    def reply(request):
        if request["model"] == "muse":
            return proposals if isinstance(proposals, str) else json.dumps({"prompts": proposals})
        return "Cough. Takes aspirin." if GOOD in request["messages"][-1]["content"] else "Cough."

    return ScriptedServer(reply, models=("muse", "pen"))


@pytest.mark.parametrize("policy", ["plain", "race"])
def test_a_proposal_races_and_its_author_sees_validation_only(tmp_path, policy):
    quoting = "Say that I have a dry cough, and take aspirin."
    with serving([quoting, "Write a clinical note for this visit!", GOOD]) as server:
        project = night(tmp_path, server, proposer="muse", policy=policy)
        status = project.json("run")
        assert (status["config"], status["verdict"]) == ({"prompt": "proposed-1"}, "improved")
        assert status["proposals"][0]["refused"] == [Refusal.QUOTES, Refusal.REPEATS]
        briefs = asked_of(server, "muse")
        assert len(briefs) == 3 and all("validationtalk" in brief for brief in briefs)
        assert not any(mark in "".join(briefs) for mark in ("testtalk", "testnote", "audittalk"))
        export = project.json("export")
        assert export["pipeline"]["knobs"]["prompt"] == [{"name": "proposed-1", "text": GOOD}]
        assert list(export["pipeline"]["models"]) == ["pen"]
        calls = len(server.requests)
        assert project.json("run")["config"] == status["config"]
        assert len(server.requests) == calls


def test_proposals_keep_to_their_number_and_length(tmp_path):
    written = ["Be exact. " * 20, *(f"Use the {word} style." for word in ("a", "b", "c", "d", "e"))]
    with serving(written) as server:
        proposer = {"model": "muse", "proposals": 3, "per_round": 2, "max_characters": 50}
        rounds = night(tmp_path, server, proposer=proposer).json("run")["proposals"]
    assert [len(one["prompts"]) for one in rounds] == [2, 1]
    assert rounds[0]["refused"] == [Refusal.TOO_LONG]


def test_a_proposer_that_talks_nonsense_does_not_end_the_night(tmp_path):
    with serving("Gladly!") as server:
        ran = night(tmp_path, server, proposer="muse").cli("run", "--json")
    assert ran.json()["verdict"] == "unchanged"
    assert "The proposer gave nothing" in ran.err


@pytest.mark.parametrize("event", ["stop", "edit"])
def test_a_night_cut_short_in_the_proposers_call_goes_on_the_same(tmp_path, event):
    with serving([GOOD]) as server:
        whole = night(tmp_path / "whole", server, proposer="muse")
        whole.json("run")
        calls, usual = len(server.requests), server.reply
        project, briefs = night(tmp_path / "cut", server, proposer="muse"), []

        def reply(request):
            # The second round, when a proposed prompt is already in the space.
            if "validationtalk" in str(request) and request["model"] == "muse":
                briefs.append(request)
                if len(briefs) == 2 and event == "stop":
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
                elif len(briefs) == 2:
                    project.edit(budget={"hours": 9})
                if len(briefs) == 2:
                    return Reply(delay=60)
            return usual(request)

        server.reply = reply
        assert project.json("run")["state"] == ("stopped" if event == "stop" else "finished")
        project.json("run")
    assert outcome(project) == outcome(whole)
    assert briefs[1] == briefs[2]
    assert len(server.requests) == 2 * calls + 2  # The lost call, and one more try of the key.


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Write of Martha in the third person.", Refusal.QUOTES),
        ("martha is how she is called.", Refusal.QUOTES),
        ("Always name bennett.", Refusal.QUOTES),
        ("Begin with the History of Present Illness. Patient details come next.", None),
    ],
)
def test_names_are_found_in_a_lower_case_transcript_and_headings_are_none(prompt, expected):
    shown = [
        "[doctor] hi , martha . i'm dr. bennett .",
        "History of Present Illness\nMartha Collins is a 50-year-old. She is well.",
    ]
    assert refusal(prompt, 200, [], [], shown) is expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Note it when the CHEST gets tight, on the stairs.", Refusal.QUOTES),
        ("Spell okafor correctly.", Refusal.QUOTES),
        ("Give years such as 1954.", Refusal.QUOTES),
        ("write a  short note", Refusal.REPEATS),
        ("Record what brings on chest symptoms, and what the patient told the doctor.", None),
    ],
)
def test_screening(prompt, expected):
    visit = Visit("v", Slice.VALIDATION, Transcript(TALK))
    assert refusal(prompt, 200, ["Write a short note."], [visit], [TALK]) is expected
