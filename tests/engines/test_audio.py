import numpy as np
import pytest

from engines.speech.audio import RATE, BadRecording, blocks
from engines.speech.clips import clips
from engines.speech.settings import Channels
from engines.speech.tracks import find_tracks
from tests.recordings import CODECS, in_turn, tone, write

TALK, SPANS = in_turn([tone(2), tone(1.5, 330), tone(3), tone(1, 330)])
MONO = TALK.sum(axis=0)
NOISE = np.random.default_rng(0).normal(0, 0.003, TALK.shape)


@pytest.mark.parametrize("ending", CODECS)
def test_every_format_is_read_whole_and_refused_when_cut(tmp_path, ending):
    path = write(tmp_path / f"visit{ending}", TALK)
    assert np.concatenate(list(blocks(path)), axis=1).shape == (2, pytest.approx(9.5 * RATE, 0.01))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(BadRecording, match=rf"visit\{ending} is (cut short|damaged)"):
        list(blocks(path))


def test_a_streamed_wav_and_a_tagged_mp3_are_whole(tmp_path):
    wav, mp3 = write(tmp_path / "a.wav", MONO), write(tmp_path / "a.mp3", MONO)
    data = bytearray(wav.read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = b"\xff" * 4
    wav.write_bytes(data)
    mp3.write_bytes(mp3.read_bytes() + b"TAG" + bytes(125))
    for path in wav, mp3:
        assert sum(block.size for block in blocks(path)) == pytest.approx(9.5 * RATE, 0.01)


def test_a_playlist_is_not_followed(tmp_path):
    write(tmp_path / "other.wav", MONO)
    (tmp_path / "visit.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(BadRecording, match="is not WAV"):
        list(blocks(tmp_path / "visit.wav"))


@pytest.mark.parametrize(
    ("samples", "setting", "channels"),
    [
        (TALK, "auto", [0, 1]),
        (TALK + 0.2 * TALK[::-1] + NOISE, "auto", [0, 1]),
        ((TALK + 0.1 * TALK[::-1]) * [[1], [0.1]], "auto", [0, 1]),
        ([MONO, MONO], "auto", [None]),
        (np.add([MONO, 0.2 * np.roll(MONO, 20)], NOISE), "auto", [None]),
        (TALK + 0.7 * TALK[::-1], "auto", [None]),
        (np.add([0 * MONO, MONO], NOISE), "auto", [1]),
        (TALK, "mix", [None]),
        (TALK + 0.7 * TALK[::-1], "speakers", [0, 1]),
    ],
)
def test_channels_are_speakers_only_when_they_take_turns(tmp_path, samples, setting, channels):
    tracks = find_tracks([write(tmp_path / "a.mp3", samples)], Channels(setting))
    assert [track.channel for track in tracks] == channels


@pytest.mark.parametrize("samples", [0 * MONO, NOISE, 0 * MONO + 0.1])
def test_silence_and_hiss_are_silent(tmp_path, samples):
    with pytest.raises(BadRecording, match="is silent"):
        find_tracks([write(tmp_path / "a.wav", samples)], Channels.AUTO)


def test_a_voice_that_leaks_into_the_other_channel_is_heard_once(tmp_path):
    path = write(tmp_path / "a.wav", TALK + 0.2 * TALK[::-1] + NOISE)
    for number, track in enumerate(find_tracks([path], Channels.AUTO)):
        found = [(at, at + len(clip) / RATE) for at, clip in clips(track, 60, by_utterance=True)]
        np.testing.assert_allclose(found, SPANS[number::2], atol=0.35)


def test_long_audio_is_cut_at_pauses_and_loses_nothing(tmp_path):
    path = write(tmp_path / "a.flac", np.tile(MONO, 5))
    starts, parts = zip(*clips(*find_tracks([path], Channels.AUTO), 15), strict=True)
    assert len(parts) > 3 and max(map(len, parts)) <= 15 * RATE
    assert all(np.abs(part[:100]).max() < 0.001 for part in parts[1:])
    np.testing.assert_array_equal(np.concatenate(parts), np.concatenate([*blocks(path)], axis=1)[0])
    np.testing.assert_allclose(starts[1:], np.cumsum([len(part) / RATE for part in parts[:-1]]))
