import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.turns import Role, parse_turns, role_of
from visits.types import Transcript, Turn


@pytest.mark.parametrize(
    "name", ["Doctor", "doctor", "Dr. Lee", "SPEAKER_00", "María Ruiz", "医生"]
)
@pytest.mark.parametrize(
    ("form", "times"),
    [
        ("{}: ", ()),
        ("[{}] ", ()),
        ("**{}:** ", ()),
        ("**{}**: ", ()),
        ("{}:\n", ()),
        ("[00:01:05] {}: ", (65,)),
        ("1:05 {}: ", (65,)),
        ("{} (01:05): ", (65,)),
        ("{}: [01:05] ", (65,)),
        ("**[01:05] {}:** ", (65,)),
        ("{}  1:05\n", (65,)),
        ("[1.5s - 4.0s] [{}] ", (1.5, 4)),
        ("00:00:01,500 --> 00:00:04,000\n{}: ", (1.5, 4)),
    ],
)
def test_speakers_are_found_however_they_are_written(name, form, times):
    text = f"{form.format(name)}Hello there.\n\n{form.format(name)}10:30 suits me."
    expected = [Turn(name, "Hello there.", *times), Turn(name, "10:30 suits me.", *times)]
    assert parse_turns(text) == expected


@pytest.mark.parametrize(
    "form",
    [
        "{} - ",
        "({}) ",
        "<{}> ",
        "12. {}: ",
        "[10:01 AM] {}: ",
        "{} (10:01 pm): ",
        "[2024-01-02 10:01:00] {}: ",
        "1/2/24, 10:01 - {}: ",
    ],
)
def test_labels_of_chat_logs_and_typed_transcripts_are_no_speech(form):
    turns = parse_turns(f"{form.format('Doctor')}Any cough?\n{form.format('PATIENT')}No.")
    assert [(t.speaker, t.text) for t in turns] == [("Doctor", "Any cough?"), ("PATIENT", "No.")]
    assert turns[0].end is None


def test_a_diariser_label_needs_no_colon():
    assert parse_turns("SPEAKER_00 10:30 suits me") == [Turn("SPEAKER_00", "10:30 suits me")]


@pytest.mark.parametrize(
    "line",
    [
        "Plan: rest.",
        "**Assessment:** sprain.",
        "10:30 works for me.",
        "Come at 10:30 tomorrow.",
        "Tuesday 10:30",
        "Next Tuesday 10:30",
        "Tuesday at 10:30: bring the list.",
        "Lisinopril: 10 mg daily.",
        "[inaudible] and rest.",
        "Here is the thing: rest.",
        "Doctor Lee said this: rest.",
    ],
)
def test_headings_and_times_of_day_stay_in_the_speech(line):
    assert parse_turns(f"Doctor: So.\n{line}\n" * 2) == [Turn("Doctor", f"So.\n{line}")] * 2


def test_unlabelled_text_has_no_speaker():
    assert parse_turns("Hello.\nPlan: rest.") == [Turn(None, "Hello."), Turn(None, "Plan: rest.")]


def test_turns_run_together_on_one_line_are_parted():
    assert parse_turns("[doctor] hi [patient] hey") == [
        Turn("doctor", "hi"),
        Turn("patient", "hey"),
    ]


SPEECH = st.from_regex(r"[a-z0-9][a-z0-9 ,:]{0,20}[a-z]", fullmatch=True)


@given(st.lists(st.builds(Turn, st.sampled_from(["Doctor", "Patient", "Speaker 2"]), SPEECH)))
def test_written_turns_are_read_back(turns):
    assert parse_turns(Transcript.from_turns(turns).text) == turns


@pytest.mark.parametrize(
    ("role", "labels"),
    [
        (Role.DOCTOR, ["Dr. Lee", "[doctor]", "Doctor_2", "D", "Speaker 1 (GP)", "Dr Son"]),
        (Role.PATIENT, ["PATIENT", "Pt", "Patient (Ana)", "Ana (patient)", "P", "患者"]),
        (Role.OTHER, ["Guest_family", "patient_guest", "Guest_clinician", "Patient's mother"]),
        (None, [None, "", "SPEAKER_00", "Speaker D", "S1", "Mrs. Drake", "Sonia", "Unknown"]),
    ],
)
def test_a_label_states_a_role_or_none(role, labels):
    assert [role_of(label) for label in labels] == [role] * len(labels)


@pytest.mark.parametrize("role", Role)
def test_each_role_is_read_back_as_a_speaker(role):
    (turn,) = parse_turns(f"{role.title()}: Hello.")
    assert role_of(turn.speaker) is role
