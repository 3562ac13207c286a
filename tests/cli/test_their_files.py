"""Files as people save them, through the commands."""

import csv
import unicodedata

import openpyxl
import pytest

from tests.driving import cli

REFERENCE, NOTE = "Dry cough today.", "Dry skin, hands."


@pytest.fixture
def table(tmp_path):
    def write(name, *rows):
        if name.endswith(".xlsx"):
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(tmp_path / name)
        else:
            with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        return tmp_path / name

    return write


def score(reference, notes, *metrics):
    options = [word for name in metrics or ["rouge_1"] for word in ("--metric", name)]
    return cli("score", "notes", reference, notes, *options, "--verifier", "exact", "--json")


@pytest.mark.parametrize(
    "names", ["note,ai_note", "ref_note,note", "reference,candidate", "ground_truth,generated"]
)
def test_one_table_gives_its_reference_and_its_note(table, names):
    both = table("t.csv", ["id", *names.split(",")], ["a", REFERENCE, NOTE])
    assert score(both, both).json()["metrics"]["rouge_1"] == pytest.approx(100 / 3)


@pytest.mark.parametrize("names", ["note,gpt4", "reference,gpt4", "note,output", "note,gold"])
def test_a_column_is_never_scored_against_itself_while_another_goes_unread(table, names):
    both = table("t.csv", ["id", *names.split(",")], ["a", REFERENCE, NOTE])
    alone = table("r.csv", ["id", "note"], ["a", REFERENCE])
    for ran in score(both, both), score(alone, both), score(both, alone):
        assert ran.code == 2 and f"'{names.split(',')[1]}' was not read" in ran.err


def test_references_can_be_scored_as_notes_on_purpose(table):
    visits = table("t.csv", ["id", "dialogue", "note"], ["a", "Doctor: Any cough?", REFERENCE])
    ran = score(visits, visits)
    assert ran.json()["metrics"]["rouge_1"] == 100 and "same as its reference" in ran.err


@pytest.mark.parametrize(("cell", "typed"), [(7, "007"), (1, "1.0"), (1.1, "1.10"), ("V1", "v1")])
def test_an_id_that_a_spreadsheet_changed_is_named_with_the_cause(table, cell, typed):
    references = table("r.xlsx", ["id", "note"], [cell, REFERENCE], [2, REFERENCE])
    some = score(references, table("n.csv", ["id", "note"], [typed, NOTE], ["2", NOTE]))
    none = score(references, table("n.csv", ["id", "note"], [typed, NOTE]))
    assert some.json()["notes_without_visit"] == [typed] and none.code == 2
    assert all(f"'{typed}' is not '{cell}'" in ran.err for ran in (some, none))


def test_accents_match_however_they_are_composed(table):
    notes = table("n.csv", ["id", "note"], [unicodedata.normalize("NFD", "José"), NOTE])
    assert score(table("r.xlsx", ["id", "note"], ["José", REFERENCE]), notes).json()["count"] == 1


@pytest.mark.parametrize("cell", ["nan", "NA", "#N/A", "#NAME?", "NULL"])
def test_a_missing_value_is_unscored_and_not_zero(table, cell):
    references = table("r.csv", ["id", "note"], ["a", REFERENCE], ["b", REFERENCE])
    found = score(references, table("n.csv", ["id", "note"], ["a", NOTE], ["b", cell])).json()
    assert found["scored"] == {"rouge_1": 1}
    assert found["metrics"]["rouge_1"] == pytest.approx(100 / 3)


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("Tengo tos y tomo una pastilla de ibuprofeno, cuatrocientos miligramos.", "{} mg."),
        ("Ich habe Husten und nehme Ibuprofen, vierhundert Milligramm.", "{} mg."),
        ("Je tousse et je prends des comprimés de quatre cents milligrammes.", "{} mg."),
        ("آخذ ٤٠٠ mg", "آخذ {} mg"),
    ],
)
def test_a_dose_spoken_in_another_language_is_no_invention(table, said, written):
    visits = table("r.csv", ["id", "transcript"], ["true", said], ["false", said])
    rows = ["true", written.format(400)], ["false", written.format(800)]
    ran = score(visits, table("n.csv", ["id", "note"], *rows), "invented_terms", "numeric_errors")
    found = [list(visit["metrics"].values()) for visit in ran.json()["visits"]]
    assert found == [[0, 0], [1, 1]]


def test_the_named_person_beside_a_doctor_is_the_patient(table, tmp_path):
    talk = "{0} Any cough?\n{1} A dry one.\n{0} Rest.\n{1} Thanks."
    visits = table("r.csv", ["id", "transcript"], ["a", talk.format("Doctor:", "Patient:")])
    (tmp_path / "heard").mkdir()
    for labels, wrong in (("**Dr. Lee:**", "**Ms. Roe:**"), 0), (("Ana:", "Dr. Lee:"), 100):
        (tmp_path / "heard/a.txt").write_text(talk.format(*labels))
        found = cli("score", "asr", visits, tmp_path / "heard", "--json").json()["metrics"]
        assert (found["wer"], found["wrong_speaker"]) == (0, wrong)
