import pytest

from evaluators.claims.follow_up import follow_up_recall
from evaluators.lexicon import load_lexicon

VISIT = """Patient: I have a cough. I take aspirin.
Doctor: Stop the aspirin. Start amoxicillin five hundred milligrams. Follow up in two weeks."""
REFERENCE = """History
Cough. Takes aspirin.
Plan
Stop aspirin. Start amoxicillin 500 mg. Follow up in 2 weeks. Refer to dermatology."""


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("Plan: discontinue aspirin. Amoxil 500 mg. Follow-up in 14 days.", 3),
        ("Plan: stop aspirin. Amoxicillin 250 mg. Follow up in 6 weeks.", 1),
        ("Plan: continue aspirin. Refer to dermatology.", 0),
        ("History: had amoxicillin 500 mg as a child.", 0),
        ("", 0),
    ],
)
def test_only_spoken_instructions_kept_unchanged_count(note, kept):
    assert follow_up_recall(note, REFERENCE, VISIT, load_lexicon()) == pytest.approx(100 * kept / 3)


def test_recall_is_undefined_with_no_spoken_instruction():
    reference = "Plan: refer to dermatology."
    assert follow_up_recall(reference, reference, VISIT, load_lexicon()).undefined
