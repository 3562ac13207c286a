from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knobs.roles.heuristic import assign_roles
from knobs.roles.pieces import Pieces
from visits.sources import read_visits
from visits.turns import Role, parse_turns, role_of
from visits.types import Transcript, Turn

TALK = [
    ("Patient", "Sorry, I was stuck in traffic."),
    ("Doctor", "What brings you in?"),
    ("Patient", "My knee has been aching since I fell."),
    ("Doctor", "Okay, do you take anything for it?"),
    ("Patient", "Yes, I took 2.5 mg of my wife's tablets."),
    ("Doctor", "Have you had any fever?"),
    ("Patient", "No, I feel well in myself."),
    ("Doctor", "Okay, let me examine your knee."),
]
RIGHT = Transcript.from_turns(Turn(*turn) for turn in TALK)
SWAP = {"Doctor": "Patient", "Patient": "Doctor"}


def mapped(transcript):
    cut = Pieces(transcript)
    return cut.under(assign_roles(cut.pieces))


def under(names, talk=TALK):
    return Transcript.from_turns(Turn(names[who], text) for who, text in talk)


@pytest.mark.parametrize("names", [("SPEAKER_00", "SPEAKER_01"), ("A", "D"), ("Ana", "Bo Li")])
@pytest.mark.parametrize("start", [0, 1])
def test_neither_the_label_nor_the_first_word_decides(names, start):
    for order in permutations(names):
        hidden = under(dict(zip(SWAP, order, strict=True)), TALK[start:])
        assert mapped(hidden).text.splitlines() == RIGHT.text.splitlines()[start:]


def test_a_relative_is_other():
    talk = [*TALK, ("Other", "I think he hides it, and his leg was swollen when I saw him.")]
    for order in permutations(["S1", "S2", "S3"]):
        hidden = under(dict(zip([*SWAP, "Other"], order, strict=True)), talk)
        assert mapped(hidden) == Transcript.from_turns(Turn(*turn) for turn in talk)


def test_a_parent_who_speaks_for_a_child_is_other():
    said = (
        "He has been hot, and his ear hurts. He cried when I put him down, so he is off his food."
    )
    hidden = Transcript(f"S1: {said}\nS2: Have you given him anything?")
    assert mapped(hidden).text == f"Other: {said}\nDoctor: Have you given him anything?"


@pytest.mark.parametrize("stretch", [range(24), range(8), range(13, 24), range(8, 16)])
def test_swapped_tags_are_mended_and_the_rest_kept(stretch):
    turns = [Turn(SWAP[w] if i in stretch else w, text) for i, (w, text) in enumerate(TALK * 3)]
    assert mapped(Transcript.from_turns(turns)).text == "\n".join([RIGHT.text] * 3)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Knee clinic\n" + under({"Doctor": "Dr. Lee", "Patient": "Pt"}).text,
        f"{RIGHT.text}\nDoctor: I had my own knee done, and I felt fine.\n{RIGHT.text}",
        RIGHT.text + "\nPatient: What are the risks?\nDoctor: Very few." * 5,
        "Doctor: Hello.\nPatient: How are you?",
        "Doctor: I have been reading my notes.",
    ],
)
def test_right_labels_come_back_as_the_same_object(text):
    transcript = Transcript(text)
    assert mapped(transcript) is transcript


def test_a_drug_that_looks_like_a_label_is_not_dropped():
    text = under({"Doctor": "S1", "Patient": "S2"}).text + "\nAspirin: stop it."
    assert mapped(Transcript(text)).text == RIGHT.text + "\nAspirin: stop it."


@pytest.mark.parametrize("label", ["", "SPEAKER_00: "])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_unlabelled_text_is_split_into_turns(label, gap):
    text = label + gap.join(text for _, text in TALK)
    lines = mapped(Transcript(text)).text.splitlines()
    assert lines == RIGHT.text.splitlines()


def test_text_without_punctuation_is_split_too():
    text = "how long have you had the cough um about a week i think okay do you smoke no i gave up"
    assert mapped(Transcript(text)).text.splitlines() == [
        "Doctor: how long have you had the cough",
        "Patient: um about a week i think",
        "Doctor: okay do you smoke",
        "Patient: no i gave up",
    ]


def test_a_segment_with_two_voices_is_parted_within_its_times():
    segments = [Turn(None, "Do you smoke? No, I never", 1, 26), Turn(None, "took it up.", 27, 30)]
    stretches = (Turn("x", "", 1, 14), Turn("y", "", 15, 30))
    transcript = Transcript("Do you smoke? No, I never took it up.", tuple(segments), stretches)
    result = mapped(transcript)
    assert result.timed == (
        Turn("Doctor", "Do you smoke?", 1, 15),
        Turn("Patient", "No, I never", 15, 26),
        Turn("Patient", "took it up.", 27, 30),
    )
    assert result.speakers == (Turn("Doctor", "", 1, 14), Turn("Patient", "", 15, 30))


def test_a_diarizers_stretches_follow_a_flip():
    right = [Turn(who, text, i, i + 0.9) for i, (who, text) in enumerate(TALK * 2)]
    labels = [f"S{int((turn.speaker == 'Doctor') == (turn.start < 8))}" for turn in right]
    timed = tuple(Turn(s, t.text, t.start, t.end) for s, t in zip(labels, right, strict=True))
    stretches = tuple(Turn(t.speaker, "", t.start - 0.05, t.end) for t in timed)
    result = mapped(Transcript(Transcript.from_turns(timed).text, timed, stretches))
    assert result.timed == tuple(right)
    assert result.speakers == tuple(Turn(t.speaker, "", t.start - 0.05, t.end) for t in right)


def test_times_written_in_the_text_stay_there():
    text = "[59:59] S1: What brings you in?\n[3601.5s - 3604s] S2: My knee hurts."
    assert parse_turns(mapped(Transcript(text)).text) == [
        Turn("Doctor", "What brings you in?", 3599),
        Turn("Patient", "My knee hurts.", 3601.5, 3604),
    ]


WORDS = st.sampled_from(
    "do you I my yes no. okay, pain? Dr. 0.5 mg n't So um … - {{x}} 痛い。 É your".split()
)
SPEECH = st.lists(WORDS, min_size=1, max_size=12).map(" ".join)
SPEAKERS = st.sampled_from([None, "Doctor", "Patient", "SPEAKER_00", "SPEAKER_01"])


@given(st.lists(st.tuples(SPEAKERS, SPEECH), max_size=8), st.booleans(), st.data())
def test_no_choice_of_roles_changes_a_word_or_a_time(talk, timed, data):
    turns = [Turn(*turn, *[i, i + 1] * timed) for i, turn in enumerate(talk)]
    cut = Pieces(Transcript.from_turns(turns))
    drawn = [data.draw(st.sampled_from(Role)) for _ in cut.pieces]
    words = [word for _, text in talk for word in text.split()]
    for roles in drawn, assign_roles(cut.pieces):
        result = cut.under(roles)
        labels = {f"{who}:" for who in ("Doctor", "Patient", "Other", "SPEAKER_00", "SPEAKER_01")}
        assert [word for word in result.text.split() if word not in labels] == words
        for turn in turns * timed:
            parts = [part for part in result.timed if turn.start <= part.start < turn.end]
            assert " ".join(part.text for part in parts) == turn.text
            assert [turn.start, *(p.end for p in parts)] == [*(p.start for p in parts), turn.end]


MISTAGGED = {f"D2N{number:03}" for number in (34, 38, 56, 57, 59, 82, 114, 125)}


@pytest.mark.parametrize(("dataset", "share"), [("primock57", 1), ("aci-bench", 0.99)])
def test_public_visits_are_recovered_with_names_hidden(public_data, dataset, share):
    visits = [visit for visit in read_visits(public_data / dataset) if visit.id not in MISTAGGED]
    right = 0
    for number, visit in enumerate(visits):
        turns = [turn for turn in parse_turns(visit.transcript.text) if turn.speaker]
        labels = sorted({turn.speaker for turn in turns}, reverse=number % 2)
        hidden = [Turn(f"SPEAKER_0{labels.index(turn.speaker)}", turn.text) for turn in turns]
        found = parse_turns(mapped(Transcript.from_turns(hidden)).text)
        right += [role_of(t.speaker) for t in found] == [role_of(t.speaker) for t in turns]
    assert right >= share * len(visits) > 0
