import asyncio
import io
import json
import pickle
import shutil
import wave
from dataclasses import replace
from types import SimpleNamespace

import pytest

from engines.embedded.files import prepare
from engines.models import Models
from engines.schema import ModelSection
from engines.speech import whisper
from engines.speech.convert import WHISPER_FAMILY
from engines.speech.settings import Settings
from tests.recordings import dialogue, in_turn, tone, write
from tests.scripted_server import Reply, ScriptedServer
from visits.errors import InputError, RunError
from visits.types import Slice, Turn, Visit

TINY = "openai/whisper-tiny"
PLAIN = Settings()


def hear(bench, source, *recordings, settings=PLAIN, provider="hosted_vllm", **keys):
    """`source` is a server, or a model for this process. A recording is a path or several."""
    name, sections = f"faster-whisper/{source}", {}
    if isinstance(source, ScriptedServer):
        name, keys = "ears", {"model": f"{provider}/scripted", "api_base": source.url} | keys
        sections = {name: ModelSection.model_validate(keys)}
    audio = [paths if isinstance(paths, tuple) else (paths,) for paths in recordings]

    async def main():
        async with Models(sections, bench, bench.lines.append) as models:
            transcriber = await models.open_transcriber(name)
            transcriber.check(settings)
            visits = [Visit("v", Slice.TEST, audio=paths) for paths in audio]
            return await asyncio.gather(*(transcriber.transcribe(v, settings) for v in visits))

    return asyncio.run(main())


def seconds(request):
    with wave.open(io.BytesIO(request["file"])) as file:
        return file.getnframes() / file.getframerate()


def timed(request):
    segments = [{"text": " Dry cough.", "start": 1, "end": 2}]
    return Reply(raw=json.dumps({"text": "Dry cough.", "segments": segments}))


@pytest.fixture
def recording(tmp_path):
    return write(tmp_path / "visit.wav", tone(3))


@pytest.mark.parametrize("provider", ["hosted_vllm", "openai", "groq", "mistral"])
def test_a_recording_is_sent_once_for_each_variant(bench, recording, tmp_path, provider):
    copy = shutil.copy(recording, tmp_path / "copy.wav")
    hinted = Settings(language="en", vocabulary=("ramipril", "codeine"))
    with ScriptedServer(timed) as server:
        for settings in PLAIN, PLAIN, hinted:
            heard = hear(bench, server, recording, copy, settings=settings, provider=provider)
            assert heard == [[Turn(None, "Dry cough.", 1, 2)]] * 2
        server.root = "other weights"
        hear(bench, server, recording, provider=provider)
    sent = [request for request in server.requests if seconds(request) > 2]
    assert [request.get("language") for request in sent] == [None, "en", None]
    assert provider == "mistral" or sent[1]["prompt"] == "ramipril, codeine."
    assert [call.stage for call in bench.kept] == ["asr"] * 3


def test_long_audio_goes_in_clips_whose_times_add_up(bench, tmp_path):
    path = write(tmp_path / "long.wav", in_turn([tone(280), tone(290), tone(40)])[0].sum(axis=0))
    with ScriptedServer(timed) as server:
        (phrases,) = hear(bench, server, path)
    lengths = [seconds(request) for request in server.requests[1:]]
    assert max(lengths) <= 300 and sum(lengths) == pytest.approx(611.5)
    assert [phrase.start for phrase in phrases] == pytest.approx([1, 281.2, 571.7], abs=0.2)


def test_a_server_without_times_still_keeps_speakers_in_order(bench, tmp_path):
    def reply(request):
        if request["response_format"] == "verbose_json":
            return Reply(status=400)
        return f"said {int(seconds(request))}"

    talk, _ = in_turn([tone(2), tone(3), tone(4)])
    files = write(tmp_path / "7_DOCTOR.wav", talk[0]), write(tmp_path / "7_patient.flac", talk[1])
    with ScriptedServer(reply) as server:
        stereo, apart = hear(bench, server, write(tmp_path / "7.wav", talk), files)
    assert [t.text for t in stereo] == [t.text for t in apart] == ["said 2", "said 3", "said 4"]
    assert [turn.speaker for turn in stereo] == ["SPEAKER_00", "SPEAKER_01", "SPEAKER_00"]
    assert [turn.speaker for turn in apart] == ["Doctor", "Patient", "Doctor"]


def test_an_outage_is_waited_out_with_silence_as_the_probe(bench, recording):
    faults = [Reply(drop=True), Reply(raw="{}"), *[Reply(status=503)] * 8]

    def reply(request):
        return faults.pop(0) if faults and len(server.requests) > 1 else "Dry cough."

    with ScriptedServer(reply) as server:
        assert hear(bench, server, recording) == [[Turn(None, "Dry cough.")]]
    assert ["is down" in bench.lines[0], "is back" in bench.lines[1]] == [True, True]
    assert all("file" in request for request in server.requests)


def test_audio_follows_no_redirect_or_proxy(bench, recording, monkeypatch):
    with ScriptedServer(timed) as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        moved = Reply(status=307, headers={"Location": f"{other.url}/audio/transcriptions"})
        server = ScriptedServer(lambda request: moved if seconds(request) > 2 else "")
        with server, pytest.raises(RunError, match="redirects are not followed"):
            hear(bench, server, recording)
    assert not other.headers


@pytest.mark.parametrize("reply", ["", Reply("secret", status=400), Reply("secret", status=413)])
def test_a_refusal_or_an_empty_reply_is_unscored_and_not_kept(bench, recording, reply):
    with ScriptedServer(lambda request: reply if seconds(request) > 2 else "") as server:
        (heard,) = hear(bench, server, recording)
    assert "visit.wav" in heard.reason and "secret" not in heard.reason and not bench.kept


def test_whisper_hears_each_channel_and_names_the_bad_recordings(bench, recording, tmp_path):
    talk, spans = dialogue("What brings you in?", "I have a dry cough.", "For how long?")
    stereo = write(tmp_path / "stereo.m4a", talk + 0.1 * talk[::-1])
    (tmp_path / "corrupt.mp3").write_bytes(bytes(range(256)) * 40)
    silent = write(tmp_path / "silent.wav", 0 * talk)
    bad = [tmp_path / "corrupt.mp3", tmp_path / "absent.wav", silent, recording]
    turns, *others = hear(bench, TINY, stereo, *bad)
    assert [turn.speaker for turn in turns] == ["SPEAKER_00", "SPEAKER_01", "SPEAKER_00"]
    assert "dry cough" in turns[1].text.lower()
    assert (turns[1].start, turns[1].end) == pytest.approx(spans[1], abs=0.6)
    causes = ["is damaged", "is missing", "is silent", "holds no speech"]
    for path, cause, other in zip(bad, causes, others, strict=True):
        assert f"{path} {cause}" in other.reason
    assert len(bench.kept) == 1

    folder, _ = prepare(TINY, WHISPER_FAMILY, print)
    work, *arguments = pickle.loads(pickle.dumps((whisper.transcribe, folder, [stereo], PLAIN)))
    assert work(*arguments)[1] == [replace(turns[1], speaker=None)]
    assert hear(bench, folder, stereo) == [turns]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(vocabulary=tuple(f"drug{n}" for n in range(300))), r"first \d+ of the 300"),
        (Settings(language="xx"), "no language 'xx'"),
        (Settings(compute_type="int3"), "choose `compute_type` from .*int8"),
    ],
)
def test_settings_that_whisper_cannot_honour_are_refused_at_the_start(bench, settings, message):
    with pytest.raises(InputError, match=message):
        hear(bench, TINY, settings=settings)


def test_a_word_timed_before_a_pause_stays_with_its_sentence():
    starts = {" Any": 0, " allergies?": 0.5, " We": 1, " stop": 4, " that,": 4.5, " then": 9}
    words = [SimpleNamespace(word=word, start=at, end=at + 0.5) for word, at in starts.items()]
    assert list(whisper.phrases(words, 100)) == [
        Turn(None, "Any allergies?", 100, 101),
        Turn(None, "We stop that,", 104, 105),
        Turn(None, "then", 109, 109.5),
    ]
