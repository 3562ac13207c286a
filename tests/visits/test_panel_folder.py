import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.case_file import as_sheet, read_case_sheets
from visits.cases import Trap
from visits.errors import InputError
from visits.identity import visit_key
from visits.notes import read_references
from visits.panel_folder import _slices
from visits.sources import VisitsSection, read_visits
from visits.types import Slice

SHEET = {
    "id": "7",
    "specialty": "cardiology",
    "complexity": "low",
    "trap_type": "stopped_med",
    "trap_detail": "Aspirin was stopped.",
    "current_meds": ["metformin 500 mg", "ramipril 5 mg"],
}
TALK = "Doctor: Still on the aspirin?\nPatient: No."


def sheets_in(tmp_path, text):
    path = tmp_path / "case_sheets.json"
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return read_case_sheets(path)


def panel_in(folder, sheets=(SHEET,), below=""):
    (folder / below).mkdir(exist_ok=True)
    sheets_in(folder, list(sheets))
    for place in range(1, len(sheets) + 1):
        (folder / below / f"encounter_{place:02d}.md").write_text(f"{TALK} {place}")
    return folder


@pytest.mark.parametrize(
    "written",
    [
        {"cases": [SHEET]},
        {"version": 1, "tags": ["a"], "panel": {"Case Sheets": [SHEET]}},
        json.dumps({"cases": [SHEET]}, indent=2),
        '{"cases": [\n' + json.dumps(SHEET) + "\n]}",
        '{"version": 1,\n "cases": [' + json.dumps(SHEET) + "]}",
        f"```json\n{json.dumps([SHEET])}\n```",
        [SHEET | {"specialty": "cardiology\0"}],
        {"7": SHEET},
        SHEET,
        [SHEET | {"id": 7}],
        [{key.upper().replace("_", " "): value for key, value in SHEET.items()}],
        [SHEET | {"trap_type": "Stopped-Medication"}],
        [SHEET | {"trap_type": ["stopped_med"]}],
        [SHEET | {"current_meds": "- metformin 500 mg\n- ramipril 5 mg", "plan": None}],
    ],
)
def test_other_shapes_give_the_same_sheet(tmp_path, written):
    assert sheets_in(tmp_path, written) == [as_sheet(SHEET, 1)]


def test_mappings_and_extra_fields_reach_the_judge(tmp_path):
    written = SHEET | {
        "current_meds": [{"name": "metformin", "dose": "500 mg"}],
        "ros": {"negative": ["fever", "cough"], "chest_pain": False},
        "vitals": {"temp": 37.0},
        "icd_codes": ["I10"],
    }
    [sheet] = sheets_in(tmp_path, [written])
    assert sheet.current_meds == ("name: metformin, dose: 500 mg",)
    assert sheet.ros == ("negative: fever", "negative: cough", "chest pain: no")
    for part in "Trap: stopped_med", "Vitals:\n- temp: 37.0", "icd_codes:\n- I10":
        assert part in sheet.as_text()
    assert sheets_in(tmp_path, [sheet.as_json()]) == [sheet]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (SHEET | {"trap_type": "typo"}, "unknown `trap_type` 'typo'"),
        (SHEET | {"trap_type": None}, "has no `trap_type`"),
        (SHEET | {"trap_type": ["stopped_med", "family_history"]}, "exactly one"),
        (SHEET | {"ID": "8"}, "`id` is given twice"),
        (SHEET | {"plan": json.loads("[" * 20 + "]" * 20)}, "nested"),
        (SHEET | {"plan": "x" * 60_000}, "limit"),
        ({"trap_type": "stopped_med"}, "no facts"),
        ("a case", "expected an object"),
    ],
)
def test_an_error_names_the_file_the_case_and_the_cause(tmp_path, entry, cause):
    with pytest.raises(InputError, match=rf"case_sheets\.json.*case 2: .*{cause}"):
        sheets_in(tmp_path, [SHEET, entry])


@pytest.mark.parametrize("below", ["", "transcripts", "Transcripts"])
def test_a_shared_panel_is_read_as_it_is(tmp_path, below):
    before = sorted(panel_in(tmp_path, [SHEET, SHEET | {"id": 3}], below).rglob("*"))
    visits = VisitsSection(source="panel", path=tmp_path).load()
    assert [(v.sheet.id, v.transcript.text) for v in visits] == [
        ("7", f"{TALK} 1"),
        ("3", f"{TALK} 2"),
    ]
    assert read_visits(tmp_path) == read_references(tmp_path) == visits
    assert sorted(tmp_path.rglob("*")) == before


def test_only_the_named_folder_is_looked_in(tmp_path):
    panel_in(tmp_path)
    (tmp_path / "inner").mkdir()
    with pytest.raises(InputError, match="is not a panel"):
        VisitsSection(source="panel", path=tmp_path / "inner").load()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("encounter_00.md", "has no case"), ("encounter_1.md", "both are case 1"), (None, "case 1")],
)
def test_transcripts_that_do_not_match_the_sheets_are_refused(tmp_path, name, cause):
    panel_in(tmp_path)
    if name:
        (tmp_path / name).write_text("Doctor: Another visit.")
    else:
        (tmp_path / "encounter_01.md").unlink()
    with pytest.raises(InputError, match=cause):
        read_visits(tmp_path)


@pytest.mark.parametrize(
    "header",
    [
        "# Encounter 01 (stopped_med)",
        "**Trap:** a drug that is no longer taken",
        "---\ntrap_type: stopped_med\n---",
        "Specialty: cardiology\nTrap: Aspirin was stopped.",
        "Patient: Ana Lee\nTrap type: stopped med",
        "<!-- Aspirin was stopped. -->",
    ],
)
def test_nothing_that_a_scribe_sees_tells_the_trap(tmp_path, header):
    panel_in(tmp_path, [SHEET | {"id": "stopped_med-1", "complexity": "low, stopped med"}])
    (tmp_path / "encounter_01.md").write_text(f"{header}\n\n{TALK}")
    [visit] = read_visits(tmp_path)
    assert visit.strata == {"specialty": "cardiology"}
    assert visit.transcript.text.endswith(TALK)
    seen = repr(replace(visit, sheet=None)).lower()
    assert "stopped" not in seen
    assert "trap" not in seen


def test_speech_about_a_trap_is_kept(tmp_path):
    talk = "Patient: I caught it in a mouse trap.\nDoctor: Family history?\nPatient: None."
    (panel_in(tmp_path) / "encounter_01.md").write_text(talk)
    assert read_visits(tmp_path)[0].transcript.text == talk


def test_an_edited_sheet_makes_another_visit():
    visit = read_visits("panel")[0]
    assert visit_key(replace(visit, sheet=replace(visit.sheet, plan=()))) != visit_key(visit)


def test_each_slice_of_the_shipped_panel_has_each_trap_once():
    visits = VisitsSection.model_validate("panel").load()
    dealt = Counter((visit.slice, visit.sheet.trap_type) for visit in visits)
    assert dealt == {(name, trap): 1 for name in Slice for trap in Trap}
    assert all(250 <= len(visit.transcript.text.split()) <= 400 for visit in visits)


@given(st.lists(st.sampled_from(Trap), min_size=3, max_size=40))
def test_no_slice_is_empty_and_appending_moves_no_case(traps):
    sheets = [as_sheet(SHEET | {"trap_type": trap}, 1) for trap in traps]
    texts = [str(place) for place in range(len(traps))]
    slices = _slices(sheets, texts)
    assert set(slices[:3]) == set(Slice)
    assert _slices(sheets[:-1], texts[:-1]) == slices[:-1]
    for trap, count in Counter(traps).items():
        if count >= 3:
            assert {name for name, t in zip(slices, traps, strict=True) if t is trap} == set(Slice)
