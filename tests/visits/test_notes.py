import pytest

from visits.errors import InputError
from visits.notes import read_notes, read_references


def test_references_need_no_transcript_or_sound_slice(tmp_path):
    (tmp_path / "r.csv").write_text("id,note,slice\n007,Fine,fold3\nb,,")
    visits = read_references(tmp_path / "r.csv")
    assert [(visit.id, visit.note) for visit in visits] == [("007", "Fine"), ("b", None)]
    assert read_notes(tmp_path / "r.csv") == {"007": "Fine", "b": ""}


@pytest.mark.parametrize("header", ["id,Reference Summaries,note", "id,note,prediction"])
def test_one_table_can_hold_both_the_reference_and_the_note(tmp_path, header):
    (tmp_path / "t.csv").write_text(f"{header}\na,theirs,ours")
    assert read_references(tmp_path / "t.csv")[0].note == "theirs"
    assert read_notes(tmp_path / "t.csv") == {"a": "ours"}


def test_a_folder_gives_one_note_a_file(tmp_path):
    for name, text in {"1.0.txt": "One\r\n", "b.MD": "", "._b.md": "x", "c.png": "x"}.items():
        (tmp_path / name).write_text(text)
    assert read_notes(tmp_path) == {"1.0": "One", "b": ""}
    (tmp_path / "b.txt").write_text("Two")
    with pytest.raises(InputError, match="same id"):
        read_notes(tmp_path)


def test_published_files_match_on_id(public_data):
    aci = public_data / "aci-bench"
    references = read_references(aci / "data/challenge_data/clinicalnlp_taskB_test1.csv")
    notes = read_notes(aci / "baselines/predictions/test1GPT-4_.csv")
    assert len(notes) == 40 and all(notes[visit.id] != visit.note for visit in references)
    mts = public_data / "mts-dialog/Main-Dataset/MTS-Dialog-ValidationSet.csv"
    assert read_notes(mts) == {visit.id: visit.note for visit in read_references(mts)}
