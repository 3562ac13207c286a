import asyncio
import csv
from contextlib import contextmanager

import pytest
from pydantic_core import PydanticCustomError

from engines import encoders
from engines.calls import MemoryCache
from evaluators.schema import ScoringSection
from knobs.blueprint import Blueprint
from knobs.export import Export
from knobs.kinds.verifier import check_filters
from knobs.schema import PipelineSection
from tests.driving import Project
from tests.scripted_judge import MAJOR, asked, is_for_judge, scripted_judge
from tests.scripted_server import Reply, ScriptedServer
from visits.errors import Unscored
from visits.types import Slice, Transcript, Visit

TALK = (
    "Patient: I have a dry cough.\nPatient: I take aspirin 81 mg daily.\n"
    "Patient: I have asthma.\nDoctor: Come back in two weeks."
)
TRUE = "Dry cough. Takes aspirin 81 mg daily. Has asthma. Come back in two weeks."
WRONG_DOSE = "Dry cough [1].\n\nMedications: Takes aspirin 500 mg daily [2]."
VISIT = Visit("v", Slice.VALIDATION, Transcript(TALK), note="Reference: takes warfarin.")


@contextmanager
def serving(note, rewrite="NONE", judge=None):
    def reply(request):
        if is_for_judge(request):
            return (judge or scripted_judge())(request)
        return rewrite if "Rewrite the statement" in text_of(request) else note

    with ScriptedServer(reply, models=["scribe", "filter"]) as server:
        yield server


def text_of(request):
    return request["messages"][0]["content"]


def models_on(server):
    return {
        name: {"model": f"hosted_vllm/{name}", "api_base": server.url} for name in server.models
    }


def output_of(server, folder, visit=VISIT, **knobs):
    section = PipelineSection.model_validate({"models": models_on(server), "knobs": knobs})
    blueprint = Blueprint(section, section.context(folder, [visit], print))

    async def run():
        async with blueprint.start(MemoryCache()) as started:
            values = blueprint.space.values(blueprint.space.baseline)
            return await started.pipeline.run(values, visit)

    return asyncio.run(run())


def test_a_bare_drop_asks_no_model_and_counts_what_it_drops(tmp_path):
    with serving("Dry cough [1]. Takes warfarin [2].\n- Has asthma [3]") as server:
        output = output_of(server, tmp_path, verifier="drop")
    assert output.note == "Dry cough [1].\n- Has asthma [3]"
    assert output.metrics == {"claims_dropped": 1, "claims_rewritten": 0}
    assert len(server.requests) == 1


def test_a_note_with_only_headings_left_is_unscored(tmp_path):
    with serving("## Plan\nMedications: Start warfarin.") as server:
        assert output_of(server, tmp_path, verifier="drop") == Unscored(
            "the verifier left no claim of the note"
        )


@pytest.mark.parametrize(
    "reply", ["Takes aspirin 81 mg daily [9].", '"Medications: Takes aspirin 81 mg daily"']
)
def test_a_rewrite_takes_the_place_and_the_citations_of_its_claim(tmp_path, reply):
    with serving(WRONG_DOSE, reply) as server:
        output = output_of(server, tmp_path, verifier="rewrite")
    assert output.note == WRONG_DOSE.replace("500", "81")
    assert output.metrics == {"claims_dropped": 0, "claims_rewritten": 1}
    assert "aspirin 81 mg" in text_of(server.requests[-1])
    assert "two weeks" not in text_of(server.requests[-1])


@pytest.mark.parametrize(
    "reply",
    [
        "Takes aspirin 325 mg daily.",
        "Takes aspirin 81 mg daily. Takes warfarin.",
        "NONE",
        "Dry cough.",
        "Sure:\nTakes aspirin 81 mg daily.",
        "Takes aspirin 81 mg daily. " * 9,
        Reply("Takes aspirin", "length"),
    ],
)
def test_a_claim_is_dropped_if_its_rewrite_is_no_better(tmp_path, reply):
    with serving(WRONG_DOSE, reply) as server:
        output = output_of(server, tmp_path, verifier="rewrite")
    assert output.note == "Dry cough [1].\n\nMedications:"
    assert output.metrics == {"claims_dropped": 1, "claims_rewritten": 0}


def test_a_failed_check_or_request_never_passes_for_a_verdict(tmp_path):
    with serving(TRUE, judge=scripted_judge(garbage=lambda asked: True)) as server:
        unread = output_of(server, tmp_path, verifier={"model": "filter"})
    with serving(WRONG_DOSE, Reply("maximum context length exceeded", status=400)) as server:
        refused = output_of(server, tmp_path, verifier="rewrite")
    assert "could not be verified" in unread.reason
    assert "could not be rewritten" in refused.reason


def test_the_named_model_checks_and_rewrites_from_what_was_heard_alone(tmp_path):
    visit = Visit("v", Slice.VALIDATION, VISIT.transcript, VISIT.note)
    (heard := tmp_path / "heard").mkdir()
    (heard / "v.txt").write_text("Patient: I have a dry cough. It is worse at night.")
    judge = scripted_judge(
        lambda claim: {**MAJOR, "evidence": [2]} if "day" in claim["text"] else None
    )
    with serving("Dry cough. Worse by day.", "Worse at night.", judge) as server:
        verifier = {"action": "rewrite", "model": "filter"}
        output = output_of(server, tmp_path, visit, verifier=verifier, asr={"folder": "heard"})
    assert output.note == "Dry cough. Worse at night."
    assert [request["model"] for request in server.requests] == ["scribe"] + ["filter"] * 3
    assert asked(server.requests[-1]).note == output.note
    assert not any(word in str(server.requests) for word in ("aspirin", "warfarin"))


def project_on(server, folder, **sections):
    project = Project(folder)
    with (folder / "visits.csv").open("w", newline="") as file:
        rows = [
            [f"{slice}{letter}", slice, f"Doctor: Hello, {slice}{letter}.\n{TALK}", TRUE]
            for slice in ("validation", "test")
            for letter in "abcdefgh"
        ]
        csv.writer(file).writerows([["id", "slice", "transcript", "note"], *rows])
    return project.edit(models=models_on(server), **sections)


@pytest.mark.parametrize("policy", ["plain", "race"])
@pytest.mark.parametrize(
    ("note", "flagged", "winner"),
    [
        (f"{TRUE} Takes warfarin.", (), "filter"),
        (TRUE, ("asthma",), "none"),
        (TRUE, ("two weeks",), "none"),
        (f"{TRUE} Takes warfarin.", ("aspirin", "asthma", "two weeks"), "none"),
        (f"{TRUE} Takes warfarin.", ("aspirin", "asthma"), "none"),
    ],
)
def test_a_filter_wins_by_dropping_inventions_but_not_facts(
    tmp_path, policy, note, flagged, winner
):
    judge = scripted_judge(
        lambda claim: MAJOR if any(w in claim["text"] for w in flagged) else None
    )
    with serving(note, judge=judge) as server:
        knobs = {"verifier": ["none", {"name": "filter", "model": "filter"}]}
        project = project_on(server, tmp_path, knobs=knobs, policy=policy)
        assert project.json("run")["config"] == {"verifier": winner}
    assert any(map(is_for_judge, server.requests))


def test_citations_can_win_under_the_default_objective(tmp_path):
    cited = (
        "Dry cough [2]. Takes aspirin 81 mg daily [3]. Has asthma [4]. Come back in two weeks [5]."
    )
    with serving(TRUE) as server:
        server.reply = lambda request: cited if "[2] Patient" in text_of(request) else TRUE
        project = project_on(server, tmp_path, knobs={"citations": ["none", "sentences"]})
        assert project.json("run")["config"] == {"citations": "sentences"}


def test_the_model_that_filters_may_not_judge(tmp_path):
    with serving(TRUE) as server:
        knobs = {"verifier": ["none", {"model": "filter"}]}
        ran = project_on(server, tmp_path, knobs=knobs, judges=["filter"]).cli("run")
    assert (ran.code, server.requests) == (2, [])
    assert "filters the notes" in ran.err


def test_an_export_filters_as_the_search_did(tmp_path):
    with serving(WRONG_DOSE, "Takes aspirin 81 mg daily.") as server:
        knobs = {"verifier": ["none", "rewrite"], "citations": "sentences"}
        project = project_on(server, tmp_path, knobs=knobs, policy="plain")
        project.json("run")
        project.json("export", "--out", "best.yaml")
        assert Export(tmp_path / "best.yaml").write_note(TALK) == WRONG_DOSE.replace("500", "81")


class Doubter:
    """Stands in for an NLI model, and reads the opposite of every claim."""

    def __init__(self, name):
        self.fingerprint = name
        self.config = {"id2label": {0: "contradiction", 1: "entailment"}}

    async def classify(self, pairs):
        return [{"entailment": 0.0, "contradiction": 1.0} for _ in pairs]


def test_the_nli_model_that_filters_may_not_score(tmp_path, monkeypatch):
    monkeypatch.setattr(encoders, "Encoder", Doubter)
    knobs = {"verifier": ["drop", {"model": "nli"}]}
    section = PipelineSection.model_validate({"models": {"m": "embedded/a/b"}, "knobs": knobs})
    space = section.space(section.context(tmp_path, [VISIT], print))
    check_filters(space, ScoringSection())
    check_filters(space, ScoringSection(verifier="nli", nli_model="another/model"))
    with pytest.raises(PydanticCustomError, match="'drop-nli' filters the notes"):
        check_filters(space, ScoringSection(verifier="nli"))
