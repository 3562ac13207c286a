import pytest

from evaluators.lexicon import load_lexicon
from evaluators.speech import read_speech
from visits.types import Transcript, Turn


def words(text):
    return " ".join(read_speech(Transcript(text), load_lexicon()).words)


@pytest.mark.parametrize(
    "text",
    [
        "[Silence] Take it (laughs) with <unk> food. [BLANK_AUDIO]",
        "Take it (both laughing) with (clears throat) food (long pause) *sighs* ♪",
        "Take it [inaudible 00:01:23] with {noise} (00:12) food [pause 3 seconds]",
        "<|0.00|>Take <UNSURE>it</UNSURE> <UNIN/> with<00:00:01.500> <i>food</i><|endoftext|>",
        "Doctor: Take it\nPatient: with food",
        "[doctor] take it [patient] with food",
        "[00:00:01.000 --> 00:00:03.000] Take it\n[00:00:03.000 --> 00:00:04.000] with food",
        "[00:01] SPEAKER_00: Take it\n[00:04] SPEAKER_01: Um, with food",
        "Take it [音楽] with （笑） food",
    ],
)
def test_labels_times_and_marks_are_not_words(text):
    assert words(text) == "take it with food"


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("lisinopril (10 mg)", "lisinopril 10 mg"),
        ("lisinopril [ten milligrams]", "lisinopril 10 mg"),
        ("pressure [140/90]", "pressure 140 over 90"),
        ("it is worse (dry cough at night)", "it is worse dry cough at night"),
        ("take Tylenol (acetaminophen)", "take tylenol acetaminophen"),
        ("keep it <5 mg and >2 mg", "keep it 5 mg and 2 mg"),
        ("it is *not* better", "it is not better"),
        ("take twenty\nfive milligrams", "take 25 mg"),
    ],
)
def test_speech_in_brackets_or_across_lines_is_kept(text, spoken):
    assert words(text) == spoken


def test_timed_turns_give_the_labels_but_never_outrank_the_text():
    timed = Transcript.from_turns([Turn("left mic", "a spring", 0, 1)])
    assert read_speech(timed, load_lexicon()).words == ["a", "spring"]
    assert read_speech(Transcript("aspirin", timed.timed), load_lexicon()).words == ["aspirin"]


def test_a_term_is_the_same_open_or_closed():
    assert words("hay fever and co-codamol") == words("hayfever and cocodamol")
    assert words("met formin") != words("metformin")


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Болит ГОЛОВА.", "болит голова"),
        ("मुझे बुखार है", "मुझे बुखार है"),
        ("عِنْدِي صُدَاع", "عندي صداع"),
        ("我头疼，吃aspirin。", "我 头 疼 吃 aspirin"),
        ("ไข้", "ไ ข ้"),
    ],
)
def test_other_scripts_are_split_into_words_or_else_characters(text, spoken):
    assert words(text) == spoken
