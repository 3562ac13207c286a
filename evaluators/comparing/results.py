"""Who won a head to head."""

from collections.abc import Sequence
from enum import StrEnum

from visits.errors import Unscored

TIE = 0.25
"""A smaller difference in composite is a tie."""


class Result(StrEnum):
    """For the first of two notes."""

    WIN = "wins"
    """Its composite is higher by `TIE` or more."""
    TIE = "ties"
    """Neither is that far ahead, or the judges have no majority."""
    LOSS = "losses"
    """Its composite is lower by `TIE` or more."""


def result_of(margin: float) -> Result:
    # The weights are not exact in binary, which must not turn a lead of 0.25 into a tie.
    if round(abs(margin), 9) < TIE:
        return Result.TIE
    return Result.WIN if margin > 0 else Result.LOSS


def reverse(result: Result | Unscored) -> Result | Unscored:
    if result is Result.WIN:
        return Result.LOSS
    return Result.WIN if result is Result.LOSS else result


def panel_result(margins: Sequence[float | Unscored]) -> Result | Unscored:
    """A win takes most of the judges. Unscored if those who gave no answer could change it."""
    missing = [margin for margin in margins if isinstance(margin, Unscored)]
    votes = [result_of(margin) for margin in margins if not isinstance(margin, Unscored)]
    most = max(Result.WIN, Result.LOSS, key=votes.count)
    if 2 * votes.count(most) > len(margins):
        return most
    return missing[0] if 2 * (votes.count(most) + len(missing)) > len(margins) else Result.TIE
