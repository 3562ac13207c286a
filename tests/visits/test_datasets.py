from collections import Counter

from visits.sources import read_visits


def test_aci_bench_loads_as_published(public_data):
    visits = read_visits(public_data / "aci-bench")
    assert visits == read_visits(public_data / "aci-bench/data")
    sizes = Counter(visit.slice for visit in visits)
    assert (sizes["validation"], sizes["test"]) == (87, 40) and sizes["audit"] in (40, 80)
    assert {visit.strata["dataset"] for visit in visits} == {"aci", "virtassist", "virtscribe"}


def test_aci_benchs_transcript_is_the_corrected_one(public_data):
    mended = set()
    for visit in read_visits(public_data / "aci-bench"):
        subset = visit.strata["dataset"]
        assert set(visit.recorded) == (set() if subset == "virtassist" else {"asr", "corrected"})
        if visit.recorded:
            assert visit.recorded["corrected"].text.split() == visit.transcript.text.split()
            if visit.recorded["asr"].text.split() != visit.transcript.text.split():
                mended.add(subset)
    assert mended == {"aci", "virtscribe"}


def test_primock57_loads_as_published(public_data):
    visits = read_visits(public_data / "primock57")
    assert Counter(visit.slice for visit in visits) == {"validation": 25, "test": 20, "audit": 12}
    for visit in visits:
        assert visit.note and "<" not in visit.transcript.text
        assert {turn.speaker for turn in visit.transcript.timed} == {"Doctor", "Patient"}


def test_mts_dialog_loses_only_training_copies_of_held_out_dialogues(public_data):
    visits = read_visits(public_data / "mts-dialog")
    assert visits == read_visits(public_data / "mts-dialog/Main-Dataset")
    sizes = Counter(visit.slice for visit in visits)
    assert (sizes["validation"], sizes["test"]) == (1198, 100) and sizes["audit"] in (200, 400)
    assert len({visit.id for visit in visits}) == len(visits)
    assert all(visit.note and set(visit.strata) == {"section_header"} for visit in visits)
