from collections import Counter

import pytest
from pydantic import ValidationError

from visits.errors import InputError
from visits.sources import VisitsSection, read_visits
from visits.types import Slice


@pytest.fixture
def load(tmp_path):
    def load(text, **keys):
        (tmp_path / "v.csv").write_text(text)
        section = {"path": "v.csv", **keys}
        return VisitsSection.model_validate(section, context={"folder": tmp_path}).load()

    return load


def table(count):
    return "id,transcript\n" + "".join(f"v{i},Visit {i}\n" for i in range(count))


def test_a_bare_string_is_a_source_or_a_path(tmp_path):
    assert VisitsSection.model_validate("bundled").load() == read_visits("bundled")
    section = VisitsSection.model_validate("a/v.csv", context={"folder": tmp_path})
    assert (section.source, section.path) == ("table", tmp_path / "a/v.csv")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"source": "aci-bnch", "path": "a"}, "did you mean 'aci-bench'"),
        ("mts-dialog", "needs a `path`"),
        ({"source": "bundled", "path": "a"}, "take no path"),
        ({"path": "a", "columns": {"notes": "b"}}, "did you mean 'note'"),
        ({"path": "a", "columns": {"note": "b", "transcript": "B"}}, "also given as the note"),
        ({"path": "a", "limit": "0"}, "greater than or equal to 1"),
    ],
)
def test_a_wrong_section_names_the_cause(section, message):
    with pytest.raises(ValidationError, match=message):
        VisitsSection.model_validate(section)


def test_the_split_is_40_35_25_and_only_its_seed_moves_a_visit(load):
    visits = load(table(4000))
    shares = Counter(visit.slice for visit in visits)
    assert [shares[name] / 4000 for name in Slice] == pytest.approx([0.4, 0.35, 0.25], abs=0.025)
    assert load(table(50)) == visits[:50] != load(table(50), seed="1")


def test_raising_the_limit_keeps_the_earlier_visits(load):
    few, more = (load(table(200), limit=limit) for limit in ("3", "10"))
    assert Counter(visit.slice for visit in few) == dict.fromkeys(Slice, 3)
    assert {visit.id for visit in few} < {visit.id for visit in more}


def test_one_patient_or_transcript_lands_in_one_slice(load):
    patients = "id,transcript,patient\n" + "".join(f"{i},t{i},{'pP'[i % 2]}\n" for i in range(20))
    twins = "id,transcript\n" + "".join(f"{i},Same{' ' * i}words\n" for i in range(20))
    assert len({visit.slice for visit in load(patients)}) == 1
    assert len({visit.slice for visit in load(twins)}) == 1
    assert len({v.slice for v in load(patients.replace(",p\n", ",N/A\n"))}) == 3


def test_the_usual_slice_names_are_known(load):
    visits = load("id,transcript,Split\na,1,dev\nb,2,val\nc,3,Test\nd,4,ＡＵＤＩＴ")
    assert [visit.slice for visit in visits] == ["validation", "validation", "test", "audit"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,It's me,val,\nb,IT’S  ME,test,", r"line 3: one transcript is in two slices.*line 2"),
        ("a,x,val,p\nb,y,test,p", "line 3: one patient is in two slices"),
        ("a,x,val,\nb, ,test,", "line 3: the row has neither a transcript nor audio"),
        ("a,x,tset,", "line 2: unknown slice 'tset'"),
        ("a,x,test,\nb,y,,", "line 3: the slice is empty"),
    ],
)
def test_a_bad_row_names_line_and_cause(load, rows, message):
    with pytest.raises(InputError, match=message):
        load("id,transcript,slice,patient\n" + rows)


def test_columns_replace_the_usual_names(load):
    (visit,) = load("#,said,note\n1,Hi,Fine", columns={"id": "#", "transcript": "Said"})
    assert (visit.id, visit.transcript.text, visit.note) == ("1", "Hi", "Fine")
    with pytest.raises(InputError, match="no column 'gold'"):
        load(table(1), columns={"note": "gold"})


def test_no_column_that_could_hold_the_note_is_a_stratum(load):
    (visit,) = load(
        "id,transcript,note,site,note_type,GoldText,summary,copy,long,brief\n"
        f"a,Hi,Well,St. Mary's,SOAP,Fine,Fine,Well,{'word ' * 9},No known allergies."
    )
    assert visit.strata == {"site": "St. Mary's", "note_type": "SOAP"}


def test_audio_is_relative_to_the_table(load, tmp_path):
    (visit,) = load("id,audio\na,wav\\doctor.wav; wav/patient.wav")
    assert visit.audio == (tmp_path / "wav/doctor.wav", tmp_path / "wav/patient.wav")
    assert visit.transcript is None


def test_an_unknown_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no transcripts, and is no clone of aci-bench"):
        read_visits(tmp_path)
    with pytest.raises(InputError, match="not a clone of aci-bench or mts-dialog"):
        VisitsSection(path=tmp_path).load()
