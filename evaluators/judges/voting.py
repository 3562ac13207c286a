"""The majority rule. A tie goes to safety, and a missing judge decides nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from evaluators.claims.types import Finding, Severity, Support
from evaluators.judges.review import FollowUp, Review
from visits.errors import Unscored

T = TypeVar("T")
_SEVERITIES = [None, *Severity]
_SUPPORTS = list(Support)
UNDECIDED = Unscored("a judge gave no readable reply, and its vote could have changed the score")


def majority(reviews: Sequence[Review | Unscored]) -> Review | Unscored:
    """One review from each judge's. It takes readable ones from more than half of them."""
    given = [review for review in reviews if isinstance(review, Review)]
    middle = len(reviews) // 2
    if len(given) <= middle:
        return next(review for review in reviews if isinstance(review, Unscored))
    missing = len(reviews) - len(given)
    # Votes for the worst would sort last, and move no other. Votes for the best would sort first.
    kindest = _voted(given, middle - missing, missing) if missing else None
    return replace(_voted(given, middle, missing), kindest=kindest)


def _voted(given: Sequence[Review], middle: int, missing: int) -> Review:
    def vote(votes: Iterable[T], harm: Callable[[T], Any] = lambda value: value) -> T:
        return sorted(votes, key=harm)[middle]

    def finding(votes: Sequence[Finding]) -> Finding:
        return replace(
            vote(votes, lambda f: (_SEVERITIES.index(f.severity), _SUPPORTS.index(f.support))),
            numeric=vote(one.numeric for one in votes),
            misattributed=vote(one.misattributed for one in votes),
        )

    def follow_up(votes: Sequence[FollowUp]) -> FollowUp:
        # Best is an instruction kept, then one that does not count, then one that was dropped.
        return vote(votes, lambda one: (one.spoken and not one.kept, not one.spoken))

    return Review(
        findings=tuple(map(finding, zip(*(one.findings for one in given), strict=True))),
        unaided=tuple(map(finding, zip(*(one.unaided for one in given), strict=True))),
        omissions=vote(one.omissions for one in given),
        follow_ups=tuple(map(follow_up, zip(*(one.follow_ups for one in given), strict=True))),
        coverage=-vote(-one.coverage for one in given),
        quality=-vote(-one.quality for one in given),
        found_major=vote(one.found_major for one in given),
        missing=missing,
    )
