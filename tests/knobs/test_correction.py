import asyncio

import pytest

from engines.calls import MemoryCache
from knobs.blueprint import Blueprint
from knobs.correcting.by_model import CHUNK
from knobs.kinds.correction import CORRECTION
from knobs.schema import PipelineSection
from tests.driving import Project
from tests.scripted_server import Reply, ScriptedServer
from visits.errors import Unscored
from visits.types import Slice, Transcript, Visit

HEARD = "Doctor: Do you take omeprasol 20 mg, or hydralazine?\nPatient: No, my left knee is sore."
MENDED = HEARD.replace("omeprasol", "omeprazole")


@pytest.fixture
def server():
    with ScriptedServer(sent) as server:
        yield server


def sent(request):
    return request["messages"][0]["content"].partition("\n\n")[2].rpartition("\n\n")[0]


def run(folder, server, text=HEARD, **knobs):
    models = {name: {"model": f"hosted_vllm/{name}", "api_base": server.url} for name in "ab"}
    section = PipelineSection.model_validate({"models": models, "knobs": knobs})
    visit = Visit("v", Slice.VALIDATION, Transcript(text), note="The reference note.")
    blueprint = Blueprint(section, section.context(folder, [visit], lambda _: None))

    async def go():
        async with blueprint.start(MemoryCache()) as started:
            values = blueprint.space.values(blueprint.space.baseline)
            return await started.pipeline.run(values, visit)

    return asyncio.run(go())


def test_the_lexicon_counts_its_edits_and_calls_no_model(tmp_path, server):
    output = run(tmp_path, server, HEARD + " Nohydronephrosis.", correction=["lexicon"])
    assert output.transcript.text == MENDED + " Nohydronephrosis."
    assert output.metrics == {"corrections": 1, "corrections_discarded": 1}
    assert not server.requests


@pytest.mark.parametrize(
    ("reply", "discarded"),
    [
        (MENDED, 0),
        (f"Here is the copy:\n```\n{MENDED.upper().replace('OMEPRAZOLE', 'omeprazole')}\n```", 0),
        (MENDED.replace("20", "40"), 1),
        (MENDED.replace("No, ", ""), 1),
        (MENDED.replace("hydralazine", "hydroxyzine"), 1),
        (MENDED.replace("left", "right"), 1),
        (MENDED.replace("my left", "my aspirin left"), 1),
        (MENDED.replace("sore", "senna"), 1),
        (MENDED.replace("Patient", "Doctor"), 1),
        (MENDED.removesuffix(" knee is sore."), 1),
    ],
)
def test_only_a_mended_term_is_taken_from_a_models_copy(tmp_path, server, reply, discarded):
    server.reply = lambda _: reply
    output = run(tmp_path, server, correction=["model"])
    assert output.transcript.text == MENDED
    assert output.metrics == {"corrections": 1, "corrections_discarded": discarded}


def test_a_model_may_not_turn_a_misspelt_drug_into_another(tmp_path, server):
    server.reply = lambda _: "I take hydralazine every day."
    output = run(tmp_path, server, "I take hydroxizine every day.", correction=["model"])
    assert output.metrics == {"corrections": 0, "corrections_discarded": 1}


@pytest.mark.parametrize("reply", ["I cannot help with that.", "Asked about omeprazole.", "..."])
def test_a_summary_or_refusal_changes_nothing(tmp_path, server, reply):
    server.reply = lambda _: reply
    output = run(tmp_path, server, correction=["model"])
    assert output.transcript.text == HEARD
    assert output.metrics == {"corrections": 0, "corrections_discarded": 1}


def test_a_cut_off_reply_leaves_the_visit_unscored(tmp_path, server):
    server.reply = lambda _: Reply(MENDED[:40], "length")
    assert isinstance(run(tmp_path, server, correction=["model"]), Unscored)


@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_long_transcript_goes_in_chunks(tmp_path, server, gap):
    server.reply = lambda request: sent(request).replace("omeprasol", "omeprazole")
    text = gap.join(f"On day {day} I took omeprasol" for day in range(300))
    output = run(tmp_path, server, text, correction=["model"])
    assert output.transcript.text == text.replace("omeprasol", "omeprazole")
    assert max(len(sent(request)) for request in server.requests) <= CHUNK < len(text)
    assert "reference note" not in str(server.requests)


@pytest.mark.parametrize(
    ("knobs", "asked"),
    [
        ({"correction": ["model"]}, "a"),
        ({"correction": ["model"], "model": ["b"]}, "b"),
        ({"correction": [{"name": "other", "model": "b"}], "model": ["a"]}, "b"),
    ],
)
def test_the_notes_model_corrects_unless_another_is_named(tmp_path, server, knobs, asked):
    run(tmp_path, server, **knobs)
    assert [r["model"] for r in server.requests if "word for word" in str(r)] == [asked]


def test_a_list_of_terms_travels_in_the_spec_and_an_edit_is_a_new_value(tmp_path, server):
    context = PipelineSection(knobs={}).context(tmp_path, [], print)
    declared = {"name": "ours", "method": "lexicon", "terms": "terms.txt"}
    (terms := tmp_path / "terms.txt").write_text("Zorvalex\n")
    first = CORRECTION.parse(declared, context)
    terms.write_text("Quenzapril\n")
    assert CORRECTION.parse(declared, context).content != first.content
    terms.unlink()
    assert CORRECTION.parse(first.spec, context).content == first.content
    output = run(tmp_path, server, "Take zorvaleks.", correction=[first.spec])
    assert output.transcript.text == "Take Zorvalex."


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("lexicom", "lexicon"),
        ({"name": "x"}, "is not a correction"),
        ({"name": "x", "model": "absent"}, "is not a model declared"),
        ({"method": "lexicon", "model": "scripted"}, "calls no model"),
        ({"terms": "absent.txt"}, "absent.txt"),
        ({"terms_text": "# to do"}, "holds no terms"),
        ({"terms_text": "a\n[drug]"}, "line 2"),
    ],
)
def test_a_wrong_value_is_named_with_its_cause(tmp_path, server, value, cause):
    ran = Project(tmp_path).with_server(server, knobs={"correction": ["none", value]}).cli("check")
    assert ran.code == 2
    assert cause in " ".join(ran.err.split())
