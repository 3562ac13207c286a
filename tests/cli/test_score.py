import json
import subprocess
import sys

import pytest


@pytest.fixture
def score(tmp_path):
    (tmp_path / "visits.csv").write_text(
        "id,transcript,note\n"
        "a,I have a cough,Dry cough today\n"
        "b,My knee hurts,Knee pain\n"
        "c,I feel dizzy,Dizziness\n"
    )
    (tmp_path / "notes.csv").write_text("id,note\nb,\na,Cough today warfarin\nz,Stray\n")

    def run(*options, notes="notes.csv"):
        command = [sys.executable, "-m", "cli", "score", "notes", "visits.csv", notes, *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_json_has_means_over_scored_visits_and_names_the_rest(score):
    document = json.loads(
        score("--json", "--metric", "rouge_2", "--metric", "invented_terms").stdout
    )
    metrics = {"rouge_2": 50, "invented_terms": 1}
    assert document == {
        "count": 2,
        "metrics": metrics,
        "verifier": None,
        "judges": [],
        "scored": dict.fromkeys(metrics, 1),
        "visits": [
            {"id": "a", "metrics": metrics, "unscored": {}},
            {"id": "b", "metrics": {}, "unscored": dict.fromkeys(metrics, "the note is empty")},
        ],
        "notes_without_visit": ["z"],
        "visits_without_note": ["c"],
    }


def test_a_metric_scored_nowhere_has_no_mean(score, tmp_path):
    (tmp_path / "empty.csv").write_text("id,note\na,...\n")
    document = json.loads(score("--json", "--metric", "rouge_l", notes="empty.csv").stdout)
    assert document["metrics"] == {"rouge_l": None}


def test_the_table_says_what_was_left_out(score):
    result = score()
    assert "rouge_1 66.67 % higher 1 of 2" in " ".join(result.stdout.split())
    assert "Notes with no visit, left out: z" in result.stderr
    assert "unscored on 1 of 2: the note is empty" in result.stderr


def test_an_unknown_metric_is_wrong_input(score):
    result = score("--metric", "rouge_lsun")
    assert result.returncode == 2
    assert "did you mean 'rouge_lsum'?" in result.stderr


def test_tables_with_no_id_in_common_are_wrong_input(score, tmp_path):
    (tmp_path / "other.csv").write_text("id,note\nx,Cough\n")
    result = score(notes="other.csv")
    assert result.returncode == 2
    assert "other.csv: none of its ids" in result.stderr


def test_notes_are_not_scored_on_speech(score):
    assert "wer" not in json.loads(score("--json").stdout)["metrics"]


@pytest.fixture
def asr(tmp_path):
    (tmp_path / "visits.csv").write_text(
        "id,transcript\na,Take amoxicillin every day\nb,My knee hurts\nc,I feel dizzy\n"
    )
    files = {
        "poor/a.txt": "Take amoxicilin every day",
        "poor/b.txt": "My knee hurts",
        "poor/c.txt": "[Silence]",
        "poor/log.txt": "Done",
        "good/a.txt": "Take amoxicillin every day",
        "good/b.txt": "My knee hurts",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def run(*arguments, reference="visits.csv"):
        command = [sys.executable, "-m", "cli", "score", "asr", reference, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_asr_json_pools_errors_and_names_what_was_left_out(asr):
    result = asr("poor", "--json")
    document = json.loads(result.stdout)
    assert (document["count"], document["scored"]["wer"]) == (3, 2)
    assert document["metrics"]["wer"] == pytest.approx(100 / 7)
    assert [visit["metrics"].get("wer") for visit in document["visits"]] == [25, 0, None]
    assert "poor: files that match no visit, left out: log.txt" in result.stderr
    assert "poor: the transcript is empty, left out: c" in result.stderr


def test_a_damaged_file_is_named_and_the_rest_are_scored(asr, tmp_path):
    (tmp_path / "good" / "c.json").write_text('{"segments": [')
    result = asr("good", "--json")
    document = json.loads(result.stdout)
    assert (document["count"], list(document["unreadable_visits"])) == (2, ["c"])
    assert "c.json" in result.stderr

    (tmp_path / "bad").mkdir()
    (tmp_path / "good" / "c.json").rename(tmp_path / "bad" / "c.json")
    result = asr("bad")
    assert result.returncode == 2
    assert "c.json" in result.stderr


def test_asr_scores_speakers_from_an_rttm_file(asr, tmp_path):
    truth = [
        {"speaker": "Doctor", "text": "Any pain?", "start": 0, "end": 10.5},
        {"speaker": "Patient", "text": "My knee", "start": 10.5, "end": 21},
    ]
    files = {
        "truth/a.json": json.dumps({"segments": truth}),
        "timed/a.srt": "1\n00:00:00,000 --> 00:00:21,000\nAny pain? My knee\n",
        "timed/a.rttm": "SPEAKER a 1 0 11.75 <NA> <NA> s1 <NA> <NA>\n"
        "SPEAKER a 1 11.75 9.25 <NA> <NA> s0 <NA> <NA>\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    metrics = json.loads(asr("timed", "--json", reference="truth").stdout)["metrics"]
    assert (metrics["wer"], metrics["der"], metrics["wrong_speaker"]) == (0, 5, None)


def test_asr_ranks_systems_and_lists_their_misses(asr):
    result = asr("poor", "good")
    assert [line.split()[:3] for line in result.stdout.splitlines()[2:4]] == [
        ["wer", "good", "0.00"],
        ["wer", "poor", "14.29"],
    ]
    assert "poor missed these drugs: amoxicillin (1)" in result.stdout
    assert "good: visits with no file, left out: c" in result.stderr
    assert "the visits they share: 2" in result.stderr


def test_asr_scores_the_corrected_transcripts(asr):
    document = json.loads(asr("poor", "--json", "--correction", "lexicon").stdout)
    assert document["metrics"]["drug_miss"] == 0


def test_an_unknown_correction_is_wrong_input(asr):
    result = asr("poor", "--correction", "lexikon")
    assert (result.returncode, result.stdout) == (2, "")
    assert "lexicon" in result.stderr
