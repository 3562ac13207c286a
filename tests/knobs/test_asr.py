import json
import shutil

import pytest

from knobs.blueprint import Blueprint
from knobs.export import Export
from knobs.export_format import SCHEMA
from knobs.schema import PipelineSection
from tests.driving import Project
from tests.recordings import in_turn, tone, write, write_rttm
from tests.scripted_server import Reply, ScriptedServer
from visits.types import Slice, Transcript, Visit

SEGMENTS = [{"text": "Any cough?", "start": 0, "end": 2}, {"text": "Yes.", "start": 2.5, "end": 4}]


def reply(request):
    """Transcribes every clip alike, and writes the prompt as the note."""
    if "file" in request:
        return Reply(raw=json.dumps({"text": "Any cough? Yes.", "segments": SEGMENTS}))
    return request["messages"][-1]["content"]


@pytest.fixture
def server():
    with ScriptedServer(reply, models=["scripted", "ears"]) as server:
        yield server


def models(server):
    return {n: {"model": f"hosted_vllm/{n}", "api_base": server.url} for n in ("ears", "scripted")}


def baseline(folder, visits, asr=None):
    lines, section = [], PipelineSection(knobs={"asr": asr} if asr else {"correction": "none"})
    space = Blueprint(section, section.context(folder, visits, lines.append)).space
    return space.values(space.baseline)["asr"], lines


def export_of(folder, server, spec):
    pipeline = {"models": models(server), "knobs": {"asr": [spec], "model": ["scripted"]}}
    (folder / "e.json").write_text(
        json.dumps({"schema": SCHEMA, "config": {}, "pipeline": pipeline})
    )
    return Export(folder / "e.json", (lines := []).append), lines


def test_audio_without_a_transcript_is_transcribed_by_default(tmp_path):
    heard, typed = (
        Visit("a", Slice.TEST, audio=(tmp_path,)),
        Visit("b", Slice.TEST, Transcript("Hi")),
    )
    value, (line,) = baseline(tmp_path, [heard])
    assert value.models == ("faster-whisper/openai/whisper-small",) and "whisper-small" in line
    value, (line,) = baseline(tmp_path, [heard, typed])
    assert value.name == "human" and line.startswith("a: ") and "give `asr` a value" in line


def test_a_vocabulary_is_the_same_from_a_list_or_a_file_and_is_exported_whole(tmp_path):
    (tmp_path / "terms.txt").write_text("\ufeff# ours\r\nramipril, codeine\r\n\r\nramipril\r\n")
    visits = [Visit("a", Slice.TEST, audio=(tmp_path / "a.wav",))]
    listed, filed, shipped = (
        baseline(tmp_path, visits, {"name": "Whisper_Tiny", "vocabulary": terms})[0]
        for terms in (["ramipril", "codeine"], "terms.txt", "medical")
    )
    assert listed.content == filed.content != shipped.content
    assert filed.spec["vocabulary"] == ["ramipril", "codeine"]
    assert baseline(tmp_path / "elsewhere", visits, filed.spec)[0].content == filed.content


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("whisper-smal", "did you mean 'whisper-small'"),
        ("whisper-small", "no visit has any"),
        ({"model": "ear"}, "did you mean 'ears'"),
        ({"model": "ears", "beam": 2}, "an endpoint does not take this"),
        ({"model": "whisper-tiny", "vocabulary": "gone.txt"}, "a file that exists"),
        ({"model": "whisper-tiny", "language": "English"}, "such as en"),
        ({"folder": "gone"}, "cannot be read as a folder"),
    ],
)
def test_a_wrong_value_is_explained(tmp_path, server, value, message):
    ran = Project(tmp_path).edit(models=models(server), knobs={"asr": [value]}).cli("check")
    assert ran.code == 2 and message in ran.err


@pytest.mark.parametrize("folder", [None, "who"])
def test_an_rttm_gives_a_mono_recording_its_speakers(tmp_path, server, folder):
    talk, spans = in_turn([tone(2), tone(1.5)])
    audio = [write(tmp_path / f"{name}.wav", talk.sum(axis=0)) for name in "abc"]
    (rttms := tmp_path / (folder or "")).mkdir(exist_ok=True)
    write_rttm(rttms / "A.RTTM", spans, ("Doctor", "Patient"))
    (rttms / "c.rttm").write_text("nonsense")
    export, lines = export_of(
        tmp_path, server, {"model": "ears"} | ({"rttm": folder} if folder else {})
    )
    a, b, c = export.write_notes([Visit(path.stem, Slice.TEST, audio=(path,)) for path in audio])
    assert "Doctor: Any cough?\nPatient: Yes." in a and "Any cough?\nYes." in b
    assert "c.rttm, line 1" in c.reason and lines == ["no RTTM file for b"] * bool(folder)


def test_a_folder_names_what_it_lacks_and_its_export_reads_given_text(tmp_path, server):
    project = Project(tmp_path, validation=2, test=1)
    (heard := tmp_path / "heard").mkdir()
    for name in "v0", "t0", "stray":
        (heard / f"{name}.txt").write_text("A dry coffin.")
    knobs = {"asr": {"folder": "heard"}, "prompt": ["thin", "soap"]}
    ran = project.with_server(server, knobs=knobs, policy="plain", budget={"trials": 1}).cli("run")
    assert "stray.txt" in ran.err and "has no transcript for v1" in ran.err
    assert "Set aside: v1" in project.cli("status").out
    assert project.cli("export", "--out", "best.yaml").code == 0
    export = Export(tmp_path / "best.yaml", (lines := []).append)
    assert "A new rash." in export.write_note("A new rash.")
    shutil.rmtree(heard)
    assert "A new rash." in export.write_note("A new rash.")
    assert sum("using the transcripts given" in line for line in lines) == 2


@pytest.mark.parametrize("name", ["corrected", "whisper-large-v3"])
def test_other_exports_read_given_text_too(tmp_path, server, name):
    searched = Visit("a", Slice.TEST, audio=(tmp_path,), recorded={"corrected": Transcript("Hi")})
    export, lines = export_of(tmp_path, server, baseline(tmp_path, [searched], name)[0].spec)
    assert "A new rash." in export.write_note("A new rash.")
    assert len(lines) == 1 and "using the transcripts given" in lines[0]
