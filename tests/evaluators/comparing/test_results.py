import pytest

from evaluators.comparing.results import Result, panel_result, result_of
from visits.errors import Unscored

NONE = Unscored("unreadable")


@pytest.mark.parametrize(
    ("margin", "result"),
    [
        (0, Result.TIE),
        (0.2, Result.TIE),  # one point of quality
        (-0.2499, Result.TIE),
        (0.25, Result.WIN),  # half a point of safety
        (0.35 - 0.1, Result.WIN),  # 0.24999999999999997
        (-0.25, Result.LOSS),
        (-0.3, Result.LOSS),  # one point of coverage
    ],
)
def test_a_difference_under_a_quarter_is_a_tie(margin, result):
    assert result_of(margin) is result


@pytest.mark.parametrize(
    ("margins", "result"),
    [
        ([0.3, 0.3, -5], Result.WIN),
        ([5, 0, -0.3], Result.TIE),
        ([5, 0], Result.TIE),
        ([-1, -1, NONE], Result.LOSS),
        ([0, 0, NONE], Result.TIE),
        ([1, 0, NONE], NONE),
        ([1, NONE], NONE),
        ([NONE], NONE),
    ],
)
def test_a_win_takes_most_judges_and_never_rests_on_a_missing_one(margins, result):
    assert panel_result(margins) is result
