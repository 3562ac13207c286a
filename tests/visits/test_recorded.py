import pytest

from visits.errors import InputError
from visits.recorded import read_folder


def fill(folder, *names):
    for name in names:
        (folder / name).write_text(name)
    return folder


def test_each_file_goes_to_the_longest_id_that_fits(tmp_path):
    stray = ["visit-1-2.txt", "visit-1.wav", "visit-100.txt"]
    fill(tmp_path, "visit-10_conversation_transcript.txt", "a_b.txt", "A_x.TXT", ".hidden", *stray)
    recorded = read_folder(tmp_path, ["visit-1", "visit-10", "a", "a_b"])
    assert {id: transcript.text for id, transcript in recorded.transcripts.items()} == {
        "visit-10": "visit-10_conversation_transcript.txt",
        "a": "A_x.TXT",
        "a_b": "a_b.txt",
    }
    assert (recorded.stray, recorded.missing) == (stray, ["visit-1"])


def test_two_files_for_one_visit_are_refused(tmp_path):
    with pytest.raises(InputError, match="both match visit 'a'"):
        read_folder(fill(tmp_path, "a_doctor.txt", "a_patient.txt"), ["a"])


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read as a folder"):
        read_folder(tmp_path / "gone", ["a"])
