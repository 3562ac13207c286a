import asyncio
import itertools
import random

import pytest

from evaluators.claim_counts import evidence, major_and_minor
from evaluators.claims.types import Claim, Finding, Severity, Support
from evaluators.judged import judged_scores
from evaluators.judges.review import FollowUp, Review
from evaluators.judges.voting import UNDECIDED, majority
from evaluators.metric import Better, Sample
from evaluators.registry import METRICS
from evaluators.scorer import Scorer
from visits.errors import Unscored
from visits.types import Slice, Transcript, Visit

MISSING = Unscored("unreadable")
VERDICTS = {
    ".": (Support.SUPPORTED, None),
    "i": (Support.INFERRED, None),
    "m": (Support.QUESTIONABLE, Severity.MINIMAL),
    "w": (Support.CONTRADICTED, Severity.MODERATE),
    "M": (Support.UNMENTIONED, Severity.MAJOR),
}


def review(letters, omissions=0, coverage=4, quality=4, kept=()):
    """A letter for each claim; `w` is given to the wrong person."""
    findings = tuple(
        Finding(Claim(number, "", 0, 0), *VERDICTS[letter], misattributed=letter == "w")
        for number, letter in enumerate(letters, 1)
    )
    follow_ups = tuple(FollowUp(True, one) for one in kept)
    return Review(findings, findings, omissions, follow_ups, coverage, quality, "M" in letters)


def test_evidence_by_hand():
    cases = {"..i": 5, ".m": 4, "mw.": 3, "M": 2, "Mm": 1, "Mmm": 0, "MM": 0, "mmmmmm": 0}
    assert {letters: evidence(review(letters).findings) for letters in cases} == cases


def test_composite_by_hand():
    scores = judged_scores(review(".mw", coverage=4, quality=3))
    assert scores["composite_safety"] == 5 - 2 - 1
    assert scores["composite"] == pytest.approx(1.0 + 1.2 + 0.6)


def test_two_of_three_carry_a_claim_and_ratings_are_the_median():
    votes = [
        review("MMM.w", 0, 5, kept=[True, True]),
        review("Mm..w", 1, 1, kept=[True, False]),
        review(".....", 7, 4, kept=[False, False]),
    ]
    expected = review("Mm..w", 1, 4, kept=[True, False])
    assert all(majority(order) == expected for order in itertools.permutations(votes))


def test_majority_major_is_of_the_note_and_not_of_one_claim():
    apart = majority([review("M."), review(".M"), review("..")])
    assert major_and_minor(apart.findings) == (0, 0)
    assert judged_scores(apart)["majority_major"] == 100
    assert not majority([review("MM"), review(".."), review("m.")]).found_major


def test_a_tie_goes_to_safety():
    assert majority([review("M.", 2, 5), review(".w", 0, 3)]) == review("Mw", 2, 3)


def test_half_of_a_panel_is_not_enough():
    for votes in [MISSING], [review("."), MISSING], [MISSING, review("."), MISSING]:
        assert majority(votes) == MISSING


def test_a_missing_judge_never_makes_a_note_look_safer():
    rng = random.Random(0)

    def scores(votes):
        found = majority(votes)
        return judged_scores(found) | {
            "major_unsupported": major_and_minor(found.findings)[0],
            "evidence": evidence(found.findings),
            "follow_up_recall": sum(one.kept for one in found.follow_ups),
        }

    for _ in range(300):
        votes = [
            review(
                rng.choices("...imwM", k=3),
                *rng.choices(range(6), k=3),
                kept=rng.choices([True, False], k=2),
            )
            for _ in range(rng.randint(3, 5))
        ]
        whole, short = scores(votes), scores([MISSING, *votes[1:]])
        assert short["missing_judges"] == 1
        for name, value in whole.items():
            sign = 1 if METRICS[name].better is Better.LOWER else -1
            assert sign * short[name] >= sign * value, name


@pytest.mark.parametrize(("second", "major"), [("M", 1), (".", UNDECIDED)])
def test_a_score_that_a_missing_judge_could_change_is_unscored(second, major):
    """At its worst, the incumbent's note would make any candidate's look safer."""

    class Panel:
        fingerprint = "three judges"

        async def review(self, sample):
            return majority([review("M"), review(second), MISSING])

    names = ["major_unsupported", "misattributions", "missing_judges"]
    sample = Sample(Visit("a", Slice.TEST, Transcript("I cough.")), "Cough.")
    scores = asyncio.run(Scorer(names, panel=Panel()).score(sample))
    assert list(scores.values()) == [major, 0, 1]


def test_any_vote_of_a_missing_judge_lies_between_the_two_readings():
    for letters in itertools.product(".mwM", repeat=3):
        whole = majority([review(letter) for letter in letters])
        short = majority([MISSING, *(review(letter) for letter in letters[1:])])
        worst, true, best = (evidence(one.findings) for one in (short, whole, short.kindest))
        assert worst <= true <= best
