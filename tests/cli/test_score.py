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
