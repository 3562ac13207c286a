import asyncio

import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluators import alignment
from evaluators.lexicon import load_lexicon
from evaluators.metric import Sample
from evaluators.scorer import Scorer
from visits.errors import Unscored
from visits.types import Slice, Transcript, Visit

SAID = "Doctor: Take ibuprofen for the headache.\nPatient: I will do that today."


def score(heard, said=SAID, scorer=None):
    truth, heard = (None if text is None else Transcript(text) for text in (said, heard))
    sample = Sample(Visit("v", Slice.TEST, truth), None, heard)
    return asyncio.run((scorer or Scorer(alignment.NAMES)).score(sample))


sentences = st.lists(st.sampled_from(["no", "pain", "a", "left", "я"]), min_size=1, max_size=200)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(sentences, sentences)
def test_wer_equals_jiwers(said, heard):
    said, heard = " ".join(said), " ".join(heard)
    rate = (
        alignment.Reference(Transcript(said), load_lexicon()).align(Transcript(heard)).rates["wer"]
    )
    assert rate.percent == pytest.approx(100 * jiwer.wer(said, heard))


def test_a_misheard_drug_counts_in_every_word_metric():
    scores = score(SAID.replace("ibuprofen", "a brew fan"))
    assert scores == {"wer": 30, "medical_term_miss": 50, "drug_miss": 100, "wrong_speaker": 0}


def test_an_added_drug_is_an_error_but_no_miss():
    scores = score(SAID + " Warfarin.")
    assert (scores["wer"], scores["drug_miss"]) == (10, 0)


@pytest.mark.parametrize(("dose", "wer"), [("five milligrams", 0), ("50 mg", 25), ("0.5 mg", 25)])
def test_a_dose_stays_a_dose(dose, wer):
    assert score(f"take lisinopril {dose}", "Take lisinopril (5 mg).")["wer"] == wer


@pytest.mark.parametrize(
    ("first", "second", "wrong"),
    [
        ("[doctor]", "[patient]", 0),
        ("Dr. Lee:", "PT:", 0),
        ("Doctor:", "Nurse:", 50),
        ("Patient:", "Doctor:", 100),
        ("SPEAKER_00:", "SPEAKER_01:", 100),
        ("", "", 100),
    ],
)
def test_wrong_speaker_compares_roles(first, second, wrong):
    scores = score(f"{first} Take ibuprofen for the headache.\n{second} I will do that today.")
    assert (scores["wrong_speaker"], scores["wer"]) == (wrong, 0)


def test_wrong_speaker_counts_only_aligned_words():
    heard = "Doctor: Well now take ibuprofen for the headache. I will\nPatient: do"
    assert score(heard)["wrong_speaker"] == 25


@pytest.mark.parametrize("heard", ["", " ", "[Silence]", "Doctor: um (coughs)"])
def test_an_empty_transcript_fails(heard):
    assert set(score(heard).values()) == {Unscored("the transcript is empty")}


@pytest.mark.parametrize(
    ("heard", "said"), [(None, SAID), (SAID, None), (SAID, ""), ("[Music]", "[Music]")]
)
def test_with_nothing_to_compare_the_metrics_are_undefined(heard, said):
    assert all(value.undefined for value in score(heard, said).values())


def test_a_reference_without_terms_or_roles_has_only_wer():
    scores = score("See you later", "See you later")
    assert scores.pop("wer") == 0
    assert all(value.undefined for value in scores.values())


def test_the_truth_itself_is_read_only_once(monkeypatch):
    scorer = Scorer(alignment.NAMES)
    first = score(SAID, scorer=scorer)
    monkeypatch.delattr(alignment, "read_speech")
    assert score(SAID, scorer=scorer) == first == dict.fromkeys(alignment.NAMES, 0)
