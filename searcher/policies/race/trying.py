"""Run one trial: candidate and incumbent on the same validation visits, in growing blocks."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

from evaluators.paired import Difference
from searcher import decisions
from searcher.decisions import cost_of_test
from searcher.evidence import LIKELY, Comparison
from searcher.night import Ask, Night
from searcher.policies.race.judging import AMPLE, FEWEST, SLACK, Standing, judge
from searcher.policies.race.outlook import HARMFUL, Outlook
from searcher.states import Reason
from searcher.trial import Trial
from visits.types import Slice

CLEAR = 0.99
"""A rise in failures this likely ends a trial at once, and a harm does once validation is done."""


def carry_on(night: Night, trial: Trial, outlook: Outlook, order: Sequence[int]) -> list[Ask]:
    """Decide the trial if its results allow, or else return the evaluations that it wants."""
    if trial.reached is Slice.TEST:
        return decisions.confirm(night, trial)
    done = sum(1 for _ in night.evidence.pairs(trial.config, trial.incumbent, order))
    is_idea = any(idea.move == trial.move for idea in night.ideas)
    fewest, last = min(len(order), AMPLE // 2 if is_idea else FEWEST), done == len(order)
    if done < fewest:
        return next_visits(night, trial, order, max(fewest - done, night.lookahead // 4))
    comparison = decisions.on_validation(night, trial)
    if _broken(comparison, done, last):
        decisions.fail(night, trial)
        return []
    standing = _standing(night, trial, comparison, outlook, is_idea, last)
    if standing is Standing.BEHIND:
        decisions.end(night, trial, Reason.NO_GAIN)
    elif comparison.gain and comparison.gain.mean > 0 and _harms(night, trial, outlook, last):
        decisions.end(night, trial, Reason.GUARDRAIL)
    elif standing is Standing.LEADS and (last or not decisions.guardrail_checks(night, trial)):
        # Left running, the trial ends for want of budget and goes on when more is given.
        if cost_of_test(night, trial.config) <= night.room:
            trial.evidence["pooled"] = _pooled(night, trial, outlook, done)
            return decisions.confirm(night, trial)
    elif last:
        decisions.end(night, trial, Reason.TOO_FEW_VISITS)
    elif standing is Standing.LEADS:  # Harms are rare, so a guardrail needs every visit.
        return next_visits(night, trial, order, len(order))
    else:
        return next_visits(night, trial, order, max(done // 3, night.lookahead // 4, 1))
    return []


def next_visits(night: Night, trial: Trial, order: Sequence[int], count: int) -> list[Ask]:
    """Ask for this many more pairs, first where the incumbent's half is paid for."""
    arms, paid = [trial.incumbent, trial.config], night.evidence.of(trial.incumbent)
    cheapest = sorted(order, key=lambda visit: visit not in paid)
    wanted = (asks for visit in cheapest if (asks := night.wanted(arms, [visit])))
    return [ask for asks in islice(wanted, count) for ask in asks]


def _pooled(night: Night, trial: Trial, outlook: Outlook, pairs: int) -> dict[str, Any]:
    """What all validation results together said of the candidate as it went on to test."""
    index, beliefs, length = outlook.index[trial.move], outlook.beliefs, len(outlook.fit.sample)
    gain = Difference(
        float(beliefs.mean[index]), float(beliefs.error[index]), length, round(beliefs.freedom) + 1
    )
    low, high = gain.interval()
    references = {"incumbent": trial.incumbent, "baseline": night.space.baseline}
    return {
        "difference": gain.mean,
        "low": low,
        "high": high,
        "chance_of_gain": float(outlook.chance[index]),
        "evaluations": length,
        "scouted": length > 2 * pairs and outlook.fit.posterior is not None,
        "harms": {
            name: {
                metric: {"harm": h.mean, "error": h.error, "visits": effects.pair / h.error**2}
                for metric, effects in outlook.fit.harms.items()
                if (h := effects.apart(trial.config, reference)) and 0 < h.error < math.inf
            }
            for name, reference in references.items()
        },
    }


def _broken(comparison: Comparison, done: int, last: bool) -> bool:
    if comparison.gain is None:
        return last or len(comparison.lost) >= FEWEST or done >= AMPLE
    if comparison.failures is None:
        return False
    if last:
        return comparison.unreliable and comparison.gain.mean <= 0
    return comparison.failures.chance_above() >= CLEAR


def _standing(
    night: Night, trial: Trial, comparison: Comparison, outlook: Outlook, is_idea: bool, last: bool
) -> Standing:
    if (gain := comparison.gain) is None:
        return Standing.OPEN
    index, beliefs = outlook.index[trial.move], outlook.beliefs
    hope = float(outlook.hope[index])
    if is_idea or outlook.prone[index]:  # These are owed a trial, whatever the model thinks.
        hope = 1.0 if comparison.unreliable else gain.chance_above(outlook.worth)
    # A guarded trial has to lead twice: once to earn all of validation, and again at its end.
    needed = outlook.bar - SLACK * (last and night.guarded)
    return judge(gain, float(beliefs.mean[index]), float(outlook.chance[index]), hope, needed, last)


def _harms(night: Night, trial: Trial, outlook: Outlook, last: bool) -> bool:
    """A guardrail fails, and so plainly that the test slice would be wasted on it."""
    chances = [
        check.harm.chance_above(check.rail.margin or 0.0)
        for check in decisions.guardrail_checks(night, trial)
        if check.harm and not check.passed
    ]
    if not chances:
        return False
    held = trial.incumbent[trial.move.knob]
    return max(chances) >= (CLEAR if last else HARMFUL) or (
        max(chances) >= LIKELY and outlook.fit.harmful(trial.move, held)
    )
