import pytest

from evaluators.claims.citing import citation_support, cited
from evaluators.claims.exact import ExactChecks
from evaluators.claims.sentences import number_sentences
from evaluators.lexicon import load_lexicon

VISIT = "My knee hurts. " + "Lovely weather. " * 8 + "I have a cough."


def scores(note):
    lexicon, sentences = load_lexicon(), number_sentences(VISIT)
    findings = ExactChecks(lexicon).check(note, VISIT)
    return cited(findings, sentences), citation_support(findings, sentences, lexicon)


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Knee hurts [1]. Cough [10].", (100, 100)),
        ("Knee hurts [2]. Cough.", (50, 100)),
        ("Knee hurts [3]. Cough [10].", (100, 50)),
        ("Knee hurts [1-10]. Cough [1-10].", (0, 20)),
        ("Cough [11].", (0, 0)),
        ("Cough, treated with warfarin [10].", (100, 0)),
    ],
)
def test_only_citations_that_lead_to_support_count(note, expected):
    assert scores(note) == expected


def test_nothing_to_count_is_undefined():
    assert scores("Cough.")[1].undefined
    assert scores("")[0].undefined
