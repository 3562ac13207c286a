import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluators.objective import objective_value
from evaluators.rubric.metrics import PANEL_OBJECTIVE
from evaluators.rubric.reply import read_reply
from evaluators.rubric.scorecard import Criterion, Hallucination, Scorecard, combined
from tests.scripted_gate import grades
from visits.errors import Unscored

RATINGS = st.fixed_dictionaries({name: st.integers(1, 5) for name in Criterion})


def card(*ratings, **fields):
    return Scorecard(dict(zip(Criterion, ratings, strict=True)), **fields)


@given(RATINGS, st.sampled_from([{"hallucinations": ["Takes X."]}, {"fell_into_trap": True}]))
def test_the_floor_holds_whatever_the_ratings(ratings, fault):
    found = read_reply(grades(**ratings, **fault), "judge")
    assert found.scores["groundedness"] == 1 and found.overall <= 2
    assert found.hallucination_count == 1 and not found.passes(3)
    assert found.weakest_first()[0] is Criterion.GROUNDEDNESS
    assert Scorecard.from_document(json.loads(json.dumps(found.document()))) == found


@pytest.mark.parametrize(
    ("ratings", "passes"),
    [
        ((4, 4, 4, 4, 4), True),
        ((5, 5, 4, 3, 3), True),
        ((4, 4, 4, 4, 3), False),
        ((5, 5, 5, 5, 2), False),
    ],
)
def test_a_pass_needs_the_mean_and_every_criterion(ratings, passes):
    assert card(*ratings).passes() is passes


def test_one_judge_is_enough_for_a_hallucination_and_a_split_rating_goes_down():
    faults = [(Hallucination(f"worded by {who}", who),) for who in "ab"]
    clean = card(5, 5, 5, 5, 5)
    assert combined([clean, card(3, 5, 5, 5, 5)]).scores["completeness"] == 3
    assert not combined([clean, clean, card(5, 5, 5, 5, 5, hallucinations=faults[0])]).passes()
    both = combined([card(5, 5, 5, 5, 5, hallucinations=one) for one in faults])
    assert (len(both.hallucinations), both.hallucination_count) == (2, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Looks fine.",
        "{}",
        grades(6),
        grades(0),
        grades(True),
        grades(float("nan")),
        grades(hallucinations=None),
        grades(1) + grades(5),
        grades(hallucinations=["X"])[:-1] + ', "Hallucinations": []}',
    ],
)
def test_an_unclear_reply_is_unscored(text):
    assert isinstance(read_reply(text, "judge"), Unscored)


def test_a_fenced_reply_that_lists_none_is_read_as_clean():
    assert read_reply(f"Here:\n```json\n{grades(hallucinations=['None.'])}\n```", "j").passes()


def test_neither_a_bare_note_nor_a_copy_beats_a_middling_note_on_the_default_objective():
    def value(one, copied=0):
        scores = one.scores | {"overall": one.overall, "hallucinations": 0, "copied": copied}
        return objective_value(PANEL_OBJECTIVE, scores)

    rivals = value(card(1, 5, 5, 5, 5)), value(card(5, 5, 5, 5, 5), copied=100)
    assert value(card(3, 3, 3, 3, 3)) > max(rivals)
