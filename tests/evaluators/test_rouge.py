import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from evaluators.rouge import MAX_WORDS, rouge
from visits.errors import Unscored

THEIR_NAMES = {
    "rouge_1": "rouge1",
    "rouge_2": "rouge2",
    "rouge_l": "rougeL",
    "rouge_lsum": "rougeLsum",
}
# Few distinct words make many longest subsequences, and Lsum depends on which is picked.
PIECES = ["a ", "b ", "c ", "Pain ", "pains ", "aching ", "2.5", "_", "\n", "\r\n", " • ", "’s "]
texts = st.lists(st.sampled_from(PIECES), max_size=90).map("".join) | st.text(
    st.characters(codec="ascii")
)


@pytest.mark.parametrize("stemming", [False, True])
@given(texts, texts)
def test_equals_rouge_score(stemming, reference, note):
    theirs = RougeScorer(list(THEIR_NAMES.values()), use_stemmer=stemming).score(reference, note)
    expected = {ours: 100 * theirs[name].fmeasure for ours, name in THEIR_NAMES.items()}
    assert rouge(reference, note, stemming=stemming) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["患者头痛三天。", "Болит голова", "सिर में दर्द", "ปวดหัวมาก"])
def test_identical_texts_score_100_in_any_script(text):
    assert rouge(text, text) == dict.fromkeys(THEIR_NAMES, 100)


def test_unspaced_scripts_get_credit_by_character():
    assert rouge("头痛三天", "头痛五天")["rouge_1"] == 75


def test_accented_letters_belong_to_their_word_however_they_are_encoded():
    assert rouge("fièvre élevée", "fie\u0300vre e\u0301leve\u0301e")["rouge_2"] == 100
    assert rouge("50 µg", "50 g")["rouge_1"] == 50


def test_an_enormous_note_is_refused():
    assert isinstance(rouge("pain", "pain " * (MAX_WORDS + 1))["rouge_l"], Unscored)
