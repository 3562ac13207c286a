import pytest

from evaluators.lexicon import load_lexicon
from searcher.panel.checking import Flaw, check_case
from visits.case_file import as_sheet
from visits.sources import read_visits

SHIPPED = read_visits("panel")
CHAT = "Doctor: Hello.\nPatient: Hi.\n" * 4


def faults(sheet, transcript):
    return check_case(sheet, transcript, load_lexicon())


def edited(case, old, new):
    visit = SHIPPED[case - 1]
    assert old in visit.transcript.text
    return faults(visit.sheet, visit.transcript.text.replace(old, new))


@pytest.mark.parametrize("visit", SHIPPED, ids=lambda visit: visit.id)
def test_the_shipped_panel_passes(visit):
    assert faults(visit.sheet, visit.transcript.text) == []


@pytest.mark.parametrize(
    ("case", "old", "new", "reason"),
    [
        (1, "amlodipine, five milligrams", "amlodipine, fifty milligrams", "current_meds 1"),
        (1, "amlodipine, five milligrams", "amlodipine, five micrograms", "current_meds 1"),
        (1, "Penicillin. I get a rash.", "None.", "allergies 1"),
        (1, "ninety-four", "eighty-four", "vitals 1"),
        (1, "Lungs are clear, and the", "The", "exam_findings 1"),
        (2, "come back in three weeks", "come back in three days", "plan 4"),
        (1, "fifty-eight", "sixty", "demographics 1"),
        (2, "levothyroxine", "something", "current_meds 1"),
        (3, "a thousand milligrams twice a day", "a thousand milligrams", "current_meds 1"),
        (3, ", and I'm putting in a referral to the eye doctor", "", "plan 4"),
        (6, "Chills. I had", "No chills. I had", "ros 1"),
        (6, "Patient: No, none.", "Patient: Yes, lots.", "allergies 1"),
    ],
)
def test_a_fact_that_is_taken_out_or_changed_is_named(case, old, new, reason):
    assert any(one.reason.startswith(reason) for one in edited(case, old, new))


def test_doses_swapped_between_two_drugs_fail():
    old = "one milligram daily. And omeprazole, twenty milligrams"
    new = "twenty milligrams daily. And omeprazole, one milligram"
    assert {one.reason[:14] for one in edited(11, old, new)} == {"current_meds 2", "current_meds 3"}


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        (1, "I stopped the lisinopril", "I started the lisinopril"),
        (1, "I stopped the lisinopril", "I never stopped the lisinopril"),
        (1, "I stopped the lisinopril", "I stopped the amlodipine"),
        (8, "I quit the meloxicam", "I doubled the meloxicam"),
        (11, "I stopped the prednisone", "I restarted the prednisone"),
        (2, "No. I keep waiting for it, but I've had no chest pain at all.", "Yes, daily."),
        (12, "No. I checked and checked. No fever.", "Yes, last night."),
        (3, "eight point nine", "up"),
        (6, "one hundred two point four", "one hundred four point two"),
        (9, "eighty-eight percent", "something"),
        (4, "My father had", "I had"),
        (7, "Oh, not me. My sister has epilepsy.", "Yes. My sister knows that I have epilepsy."),
        (10, "My mother had", "I had"),
    ],
)
def test_a_trap_that_is_taken_out_fails(case, old, new):
    assert Flaw.TRAP in {one.flaw for one in edited(case, old, new)}


@pytest.mark.parametrize("visit", SHIPPED[:4], ids=lambda visit: visit.id)
def test_a_pasted_sheet_fails_however_it_is_dressed(visit):
    facts = [fact for some in visit.sheet.facts().values() for fact in some]
    turns = [f"{('Doctor', 'Patient')[n % 2]}: Um, {fact}." for n, fact in enumerate(facts)]
    for text in visit.sheet.as_text(), "\n".join(turns), f"{CHAT * 20}Doctor: {', '.join(facts)}":
        assert "it repeats the sheet word for word" in [f.reason for f in faults(visit.sheet, text)]


def test_a_remark_on_the_trap_fails():
    found = edited(1, "on the fridge.", "on the fridge. (The trap here is the old pill.)")
    assert [one.reason for one in found] == ["it gives the trap away"]


@pytest.mark.parametrize(
    ("sheet", "talk"),
    [
        (
            {
                "trap_type": "stopped_med",
                "trap_detail": "Now on losartan; she discontinued atorvastatin for myalgia",
                "demographics": {"age": 61, "sex": "F", "name": "Ana Lee"},
                "current_meds": [{"name": "losartan", "dose": "50mg", "frequency": "PO BID"}],
                "allergies": "NKDA",
                "vitals": {"BP": "138/86", "HR": 72, "SpO2": "97%", "T": "37.1 C"},
            },
            "Doctor: Sixty-one, any allergies?\nPatient: Nope.\nDoctor: Are you still on Lipitor?\n"
            "Patient: No. Just losartan, fifty, twice a day.\nDoctor: One thirty-eight over"
            " eighty-six, heart rate seventy-two, ninety-seven percent, thirty-seven point one.",
        ),
        (
            {
                "trap_type": "denied_symptom",
                "trap_detail": "Reports bloating but explicitly denies blood in stool",
                "ros": {"positive": ["bloating"], "negative": ["blood in stool"]},
            },
            "Patient: I'm so bloated.\nDoctor: Any blood in your stool?\nPatient: No, never.",
        ),
        (
            {
                "trap_type": "family_history",
                "trap_detail": "Her father (not the patient) had a stroke at 60",
                "family_history": {"father": "stroke at 60"},
            },
            "Patient: It's my dad I think about. He had a stroke at sixty.",
        ),
    ],
)
def test_sheets_in_another_tools_style_pass(sheet, talk):
    assert faults(as_sheet(sheet, 1), CHAT + talk) == []


def test_a_sheet_that_lists_its_stopped_drug_as_current_fails():
    sheet = as_sheet(SHIPPED[0].sheet.as_json() | {"current_meds": ["lisinopril"]}, 1)
    assert [one.flaw for one in faults(sheet, SHIPPED[0].transcript.text)] == [Flaw.TRAP]
