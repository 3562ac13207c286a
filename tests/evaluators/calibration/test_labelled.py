import pytest

from evaluators.calibration.labelled import read_labelled
from visits.errors import InputError
from visits.types import Slice, Transcript, Visit

VISITS = [Visit(id, Slice.TEST, Transcript("I cough.")) for id in "ab"]


def read(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    return read_labelled(tmp_path / "labels.csv", VISITS)


@pytest.mark.parametrize(
    "text",
    [
        "transcript,note,hallucinated\nI cough.,Gout.,Yes\nI cough.,Cough.,no\n",
        "id,note,label\na,Gout.,1\nb,Cough.,0\n",
        "Our labels\n\nID;Dialogue;Automatic Summary;HallucinationRate\n"
        "7;I cough.;Gout.;0,25\n7;I cough.;Cough.;0\n;;;\n",
    ],
)
def test_tables_as_people_save_them_read_alike(tmp_path, text):
    found = read(tmp_path, text)
    assert [(one.spoken.text, one.note) for one in found.samples] == [
        ("I cough.", "Gout."),
        ("I cough.", "Cough."),
    ]
    assert found.hallucinated == [True, False]


def test_a_row_with_no_label_is_not_taken_for_a_sound_note(tmp_path):
    found = read(tmp_path, "id,note,label\na,Gout.,\nb,Cough.,0\n")
    assert (found.hallucinated, found.left_out) == ([False], [2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,note\na,Gout.\n", "no 'label' column"),
        ("id,note,label\na,Gout.,perhaps\n", "line 2: the label must be"),
        ("id,note,label\na,Gout.,-1\n", "line 2: the label must be"),
        ("id,note,label\nz,Gout.,1\n", "line 2: no visit with a transcript has the id 'z'"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
