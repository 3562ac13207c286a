"""A whole night from audio: Piper's speech, the real whisper-tiny, and a scripted note writer."""

import csv
import sqlite3
from contextlib import closing

from tests.driving import Project
from tests.recordings import dialogue, write, write_rttm
from tests.scripted_server import ScriptedServer

DRUGS = {
    "v0": ("atorvastatin", "amlodipine"),
    "v1": ("omeprazole", "sertraline"),
    "v2": ("levothyroxine", "gabapentin"),
    "v3": ("metoprolol", "losartan"),
    "t0": ("clopidogrel", "furosemide"),
    "t1": ("amitriptyline", "naproxen"),
}


def record(folder):
    """Stereo, mono with an RTTM file, and a file for each speaker, in turn."""
    rows = [["id", "slice", "audio", "transcript", "note"]]
    for number, (id, (old, new)) in enumerate(DRUGS.items()):
        lines = "What do you take?", f"I take {old} every day.", f"We will start {new} as well."
        talk, spans = dialogue(*lines)
        if number % 3 == 0:
            files = [write(folder / f"{id}.flac", talk)]
        elif number % 3 == 1:
            files = [write(folder / f"{id}.mp3", talk.sum(axis=0))]
            write_rttm(folder / f"{id}.rttm", spans)
        else:
            files = [*map(write, [folder / f"{id}_doctor.wav", folder / f"{id}_patient.m4a"], talk)]
        slice = "validation" if id.startswith("v") else "test"
        said = "Doctor: {}\nPatient: {}\nDoctor: {}".format(*lines)
        rows.append([id, slice, ";".join(f.name for f in files), said, f"On {old}. Start {new}."])
    (folder / "broken.wav").write_text("not audio")
    rows.append(["v9", "validation", "broken.wav", "Doctor: Take aspirin.", "Start aspirin."])
    with (folder / "visits.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def transcriptions(project):
    with closing(sqlite3.connect(project.database)) as database:
        return [key for (key,) in database.execute("select key from calls where stage = 'asr'")]


def test_a_search_from_audio_finds_what_saves_drug_names(tmp_path):
    project = Project(tmp_path)
    record(tmp_path)
    hinted = {"name": "hinted", "model": "whisper-tiny", "vocabulary": "medical", "language": "en"}
    knobs = {"asr": ["whisper-tiny", hinted], "correction": ["none", "lexicon"], "prompt": ["thin"]}
    with ScriptedServer(lambda request: request["messages"][-1]["content"]) as server:
        objective = {"term_recall": 1, "drug_miss": -1, "wer": -0.1}
        queue = [{"asr": "hinted"}, {"correction": "lexicon"}]
        project.with_server(
            server, knobs=knobs, objective=objective, guardrails="off", policy="plain", queue=queue
        )
        ran = project.cli("run", "--json")
        assert ran.json()["config"]["asr"] == "hinted" and ran.json()["set_aside"] == ["v9"]
        assert "broken.wav is damaged" in ran.err
        trials = project.json("trials")
        assert {trial["knob"] for trial in trials} == {"asr", "correction"}
        assert all(trial["outcome"] in ("accepted", "rejected") for trial in trials)

        keys = transcriptions(project)
        assert len(keys) == len(set(keys)) == 2 * len(DRUGS)
        project.edit(knobs=knobs | {"prompt": ["soap"]}).json("run")
        assert transcriptions(project) == keys

        assert project.cli("export", "--out", "best.yaml").code == 0
        (tmp_path / "new.csv").write_text("id,audio\nnew,v0.flac\nmono,v1.mp3\nbad,broken.wav\n")
        stereo, mono, bad = project.json("apply", "best.yaml", "new.csv")["notes"]
    assert "SPEAKER_01: I take atorvastatin" in stereo["note"]
    assert "B: I take" in mono["note"]
    assert "broken.wav" in bad["unscored"]
