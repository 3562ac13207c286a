import pytest

from visits.errors import InputError
from visits.sources import VisitsSection, read_visits


def test_a_table_without_ids_keeps_its_visits_in_place_as_it_grows(tmp_path):
    def load(numbers):
        rows = (f"Note {n}.,[doctor] Day {n}?,R05,Cough" for n in numbers)
        (tmp_path / "m.csv").write_text("\n".join([" Note,Dialogue,ICD10,ICD10_desc", *rows]))
        columns = {"transcript": "Dialogue", "note": "Note"}
        return VisitsSection(path=tmp_path / "m.csv", columns=columns).load()

    before, after = load(range(20)), load([99, *range(20), 0])
    assert after[1:-1] == before and after == read_visits(tmp_path / "m.csv")
    assert (after[-1].id, after[-1].slice) == (f"{before[0].id}-2", before[0].slice)
    assert (before[0].note, before[0].transcript.text) == ("Note 0.", "[doctor] Day 0?")


def test_a_title_is_not_the_header_of_a_table_without_ids(tmp_path):
    (tmp_path / "v.csv").write_text("Transcripts,\nid,transcript\na,Hi")
    assert [visit.id for visit in read_visits(tmp_path / "v.csv")] == ["a"]


@pytest.mark.parametrize("cell", ["d.wav; x\\p.wav;", '"[""d.wav"", ""x/p.wav""]"'])
def test_an_audio_cell_can_name_a_file_for_each_speaker(tmp_path, cell):
    (tmp_path / "v.csv").write_text(f"id,audio\na,{cell}")
    assert read_visits(tmp_path / "v.csv")[0].audio == (tmp_path / "d.wav", tmp_path / "x/p.wav")


@pytest.mark.parametrize("cell", ["[d.wav]", "[1]"])
def test_a_malformed_audio_list_is_refused(tmp_path, cell):
    (tmp_path / "v.csv").write_text(f"id,audio\na,{cell}")
    with pytest.raises(InputError, match="line 2: write several audio files"):
        read_visits(tmp_path / "v.csv")


@pytest.mark.parametrize("slices", [("fold1", "test"), ("dev", "test")])
def test_slices_are_checked_only_for_a_search(tmp_path, slices):
    (tmp_path / "v.csv").write_text("id,transcript,slice\na,Hi,{}\nb,Hi,{}".format(*slices))
    assert [visit.id for visit in read_visits(tmp_path / "v.csv")] == ["a", "b"]
    with pytest.raises(InputError, match="slice"):
        VisitsSection(path=tmp_path / "v.csv").load()


def test_a_folder_of_transcripts_stands_in_for_a_table(tmp_path):
    (tmp_path / "007.txt").write_text("Doctor: Hi.")
    assert [(v.id, v.transcript.text) for v in read_visits(tmp_path)] == [("007", "Doctor: Hi.")]
