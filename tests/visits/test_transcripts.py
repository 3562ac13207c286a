import json
from contextlib import suppress
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.errors import InputError
from visits.notes import read_references
from visits.recorded import read_folder, read_rttm, read_transcript, with_speakers
from visits.sources import read_visits
from visits.types import Transcript, Turn

TURNS = (Turn("Doctor", "Take <5 mg & rest.", 0.5, 2.25), Turn("Patient", "20", 3.0, 3661.5))
SEGMENTS = [asdict(t) | {"text": f" {t.text}"} for t in TURNS]
RTTM = "SPEAKER a 1 0 2.5 <NA> <NA> 0 0.9\nSPEAKER a 1 2.5 9 <NA> <NA> Ana Lee <NA> <NA> ;; sure\n"


def grid(*tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", "xmax = 4000"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, *intervals) in enumerate(tiers, 1):
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"', "xmin = 0"]
        lines += ["xmax = 4000", f"intervals: size = {len(intervals)}"]
        for at, (text, start, end) in enumerate(intervals, 1):
            lines += [f"intervals [{at}]:", f"xmin = {start}", f"xmax = {end}", f'text = "{text}"']
    return "\n".join(lines)


DOCTOR, PATIENT = ((t.speaker, (t.text, t.start, t.end)) for t in TURNS)
SHORT_GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n4000\n<exists>\n1\n"IntervalTier"\n'
    '"words"\n0\n4000\n2\n0.5\n2.25\n"Doctor: Take <5 mg & rest."\n3\n3661.5\n"Patient: 20"'
)
FILES = {
    "short.TextGrid": SHORT_GRID,
    "whisper.json": json.dumps({"text": "ignored", "segments": SEGMENTS}),
    "bare.JSON": json.dumps(SEGMENTS),
    "a.srt": "1\n00:00:00,500 --> 00:00:02,250\n[Doctor]: Take <5 mg\n& <i>rest</i>.\n\n"
    "2\n00:00:03,000 --> 01:01:01,500\nPatient:\n20\n",
    "a.vtt": "WEBVTT\n\nNOTE not speech\n\nfirst\n00:00.500 --> 00:02.250 align:start\n"
    "<v.loud Doctor>Take &lt;5 mg\n&amp; rest.</v>\n\n00:03.000 --> 01:01:01.500\n<v Patient>20\n",
    "a.TextGrid": grid(PATIENT, DOCTOR, ("phones", ("t", 0.5, 0.6))),
}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_turns(tmp_path, name, encoding):
    (tmp_path / name).write_text("\n" + FILES[name].replace("\n", " \r\n"), encoding)
    transcript = read_transcript(tmp_path / name)
    assert transcript.timed == TURNS
    assert transcript.text == "Doctor: Take <5 mg & rest.\nPatient: 20"


@pytest.mark.parametrize(
    ("document", "text"),
    [
        ({"text": " Hello. ", "segments": None}, "Hello."),
        ({"text": "", "segments": []}, ""),
        (
            [{"Speaker": 0, "Text": "Hi"}, {"speaker": "B", "text": "Yes"}],
            "Speaker 0: Hi\nSpeaker B: Yes",
        ),
        (
            [{"text": "Plan: rest"}, {"text": "10:30"}, {"text": "Doctor"}],
            "Plan: rest\n10:30\nDoctor",
        ),
        ([{"text": "Doctor: So"}, {"text": "rest."}], "Doctor: So\nDoctor: rest."),
    ],
)
def test_json_without_times_keeps_every_word(tmp_path, document, text):
    fill(tmp_path, {"a.json": json.dumps(document)})
    assert read_transcript(tmp_path / "a.json") == Transcript(text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.json", '{"text": "SECRET', "line 1: not valid JSON"),
        ("b.json", '{"error": "SECRET"}', "expected a list of segments"),
        ("b.json", '[{"text": "SECRET", "start": 2, "end": 1}]', "segment 1 needs `start`"),
        ("b.srt", "SECRET", "is not SRT"),
        ("b.srt", FILES["a.srt"].replace("00:00:03,000", "00:0x:03"), "1 of its cues"),
        ("b.vtt", "SECRET", "is not WebVTT"),
        ("b.vtt", FILES["a.vtt"].replace("03.000", "03,000"), "1 of its cues"),
        ("b.TextGrid", "SECRET", "not a whole TextGrid"),
        ("b.TextGrid", grid(DOCTOR).replace("s: size = 1", "s: size = 2"), "cut short"),
        ("b.TextGrid", SHORT_GRID[:-9], "cut short"),
        ("a.rttm", "SPEAKER a 1 SECRET", "line 1: expected SPEAKER"),
        ("a.rttm", RTTM + RTTM.replace(" a ", " b "), "line 3: names a second recording"),
    ],
)
def test_an_unreadable_file_is_named_and_the_rest_are_read(tmp_path, name, text, cause):
    fill(tmp_path, {"a.txt": "Hello", "c.txt": "Hello", name: text})
    found = read_folder(tmp_path, "abc")
    [(id, message)] = found.unreadable.items()
    assert name in message and cause in message and "SECRET" not in message
    assert "c" in found.transcripts and id == name[0] and id not in found.transcripts


@given(st.sampled_from(sorted(FILES)), st.integers(0, 500), st.integers(0, 40), st.text(max_size=3))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, at, cut, junk):
    path = tmp_path_factory.getbasetemp() / name
    at %= len(FILES[name])
    path.write_text(FILES[name][:at] + junk + FILES[name][at + cut :])
    with suppress(InputError):
        assert all(0 <= turn.start <= turn.end for turn in read_transcript(path).timed)


def test_an_rttm_gives_speakers_and_keeps_its_own_turns(tmp_path):
    stamped = "[00:00.000 --> 00:02.000] Hello.\n[00:02.000 --> 00:05.000] Hi."
    fill(tmp_path, {"a.srt": FILES["a.srt"], "b.txt": "Hello. Hi.", "c.txt": stamped})
    fill(tmp_path, {f"{id}.rttm": RTTM for id in "abcd"})
    found = read_folder(tmp_path, "abcd")
    a, b, c = found.transcripts.values()
    assert a.text == "Speaker 0: Take <5 mg & rest.\nAna Lee: 20"
    assert (b.text, c.text) == ("Hello. Hi.", "Speaker 0: Hello.\nAna Lee: Hi.")
    turns = [Turn("Speaker 0", "", 0, 2.5), Turn("Ana Lee", "", 2.5, 11.5)]
    assert list(a.speakers) == list(b.speakers) == read_rttm(tmp_path / "a.rttm") == turns
    assert (found.stray, found.missing) == (["d.rttm"], ["d"])


SPANS = st.builds(lambda at, length: (at, at + length), st.integers(0, 40), st.integers(1, 9))


@given(SPANS, st.lists(st.tuples(st.sampled_from("xyz"), SPANS), min_size=1))
def test_a_segment_goes_to_the_longest_or_else_nearest_speaker(span, spoken):
    def claim(name):
        own = {second for who, times in spoken if who == name for second in range(*times)}
        gaps = (abs(mine - second) for mine in own for second in range(*span))
        return len(own.intersection(range(*span))), -min(gaps)

    turns = [Turn(name, "", *times) for name, times in spoken]
    [turn] = with_speakers(Transcript.from_turns([Turn(None, "Hi", *span)]), turns).timed
    assert claim(turn.speaker) == max(claim(name) for name, _ in spoken)


def test_a_textgrid_for_each_speaker_is_merged_but_half_a_visit_is_not(tmp_path):
    doctor, patient = (grid(("Speaker", tier[1])) for tier in (DOCTOR, PATIENT))
    fill(tmp_path, {"a_doctor.TextGrid": doctor, "a_patient.TextGrid": patient})
    assert [(v.id, v.transcript.timed) for v in read_references(tmp_path)] == [("a", TURNS)]
    found = read_folder(fill(tmp_path, {"b_doctor.TextGrid": doctor}), "ab")
    assert "other speaker's file is missing" in found.unreadable["b"]
    with pytest.raises(InputError, match="both match visit 'a'"):
        read_folder(fill(tmp_path, {"a_draft.TextGrid": doctor}), "a")


def test_references_are_a_folder_or_a_table_of_transcripts(tmp_path):
    fill(tmp_path, {"f/a_transcript.txt": "Hi", "f/README.md": "x", "t.csv": "id,transcript\na,Hi"})
    assert read_references(tmp_path / "f") == read_references(tmp_path / "t.csv")
    with pytest.raises(InputError, match=r"b\.json, line 1: not valid JSON"):
        read_references(fill(tmp_path / "f", {"b.json": "{"}))


def test_primock57_drops_tags_and_has_audio_only_when_it_is_there(tmp_path):
    id = "day3_consultation01"
    said = "O<UNSURE>K, any</UNSURE>pain<UNIN/>today?"
    files = {
        f"transcripts/{id}_doctor.TextGrid": grid(("Speaker", (said, 0, 1), ("<UNIN/>", 4, 5))),
        f"transcripts/{id}_patient.TextGrid": grid(("Speaker", ("", 0, 2), ("No.", 2, 3))),
        f"notes/{id}.json": '{"note": "Nil pain\\n"}',
        f"audio/{id}_doctor.wav": "version https://git-lfs.github.com/spec/v1\n",
    }
    [visit] = read_visits(fill(tmp_path, files))
    assert (visit.id, visit.slice, visit.note, visit.audio) == (id, "test", "Nil pain", ())
    assert visit.transcript.text == "Doctor: OK, any pain today?\nPatient: No."
    assert [turn.start for turn in visit.transcript.speakers] == [0, 2, 4]
    audio = {f"audio/{id}_{speaker}.wav": "RIFF" for speaker in ("doctor", "patient")}
    assert read_visits(fill(tmp_path, audio))[0].audio == tuple(tmp_path / name for name in audio)
