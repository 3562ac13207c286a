"""The gate's figures. Every file takes them from here, so no two can disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from evaluators.rubric.scorecard import Criterion, Scorecard
from searcher.gate.climbing import Climb, Graded, Method, Unseen
from searcher.gate.rounds import Round
from visits.cases import Trap
from visits.errors import Unscored


def figures_of(graded: Sequence[Graded], pass_rate: float) -> dict[str, Any]:
    """Of one scribe, or of several pooled. An unscored note fails, and is in no mean."""
    climbs = [climb for one in graded for climb in one.climbs]
    rounds = [played for climb in climbs for played in climb.rounds]
    return {
        "scribe": ", ".join(one.scribe for one in graded),
        "passed": all(_rate([c.last for c in one.climbs]) >= pass_rate for one in graded),
        "first_round": _tally([climb.rounds[0] for climb in climbs]),
        "last_round": _tally([climb.last for climb in climbs]),
        "hallucinations_caught": sum(card.hallucination_count for card in _cards(rounds)),
        "mean_rounds": _mean(len(climb.rounds) for climb in climbs),
        "mean_rounds_to_pass": _mean(len(c.rounds) for c in climbs if c.last.passed),
        "traps": {trap: _trap(climbs, trap) for trap in Trap},
        "levers": _levers(climbs),
        "unseen_cases": _unseen(graded[0].method, [c for one in graded for c in one.unseen]),
    }


def _cards(rounds: Iterable[Round]) -> list[Scorecard]:
    return [one.card for one in rounds if isinstance(one.card, Scorecard)]


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(fmean(listed), 2) if listed else None


def _rate(rounds: Sequence[Round]) -> float:
    return 100 * sum(one.passed for one in rounds) / len(rounds)


def _tally(rounds: Sequence[Round]) -> dict[str, Any]:
    cards = _cards(rounds)
    return {
        "cases": len(rounds),
        "written": sum(one.note is not None for one in rounds),
        "scored": len(cards),
        "passed": sum(one.passed for one in rounds),
        "pass_rate_pct": round(_rate(rounds), 1) if rounds else None,
        "means": {name: _mean(card.scores[name] for card in cards) for name in Criterion},
        "overall": _mean(card.overall for card in cards),
        "hallucinations": sum(card.hallucination_count for card in cards),
        "unscored": dict(Counter(r.card.reason for r in rounds if isinstance(r.card, Unscored))),
    }


def _trap(climbs: Sequence[Climb], trap: Trap) -> dict[str, int]:
    cases = [c for c in climbs if c.visit.sheet and c.visit.sheet.trap_type is trap]
    first, last = _cards(c.rounds[0] for c in cases), _cards(c.last for c in cases)
    return {
        "cases": len(cases),
        "scored_first": len(first),
        "fell_first": sum(card.fell_into_trap for card in first),
        "scored_last": len(last),
        "fell_last": sum(card.fell_into_trap for card in last),
    }


def _levers(climbs: Sequence[Climb]) -> list[dict[str, Any]]:
    """What `overall` did in the round that added each fix, largest total gain first."""
    gains = defaultdict(list)
    for climb in climbs:
        for before, after in pairwise(climb.rounds):
            if isinstance(before.card, Scorecard) and isinstance(after.card, Scorecard):
                gains[after.fixes[-1]].append(after.card.overall - before.card.overall)
    return [
        {"fix": fix.name, "criterion": fix.criterion, "cases": len(each), "mean_gain": _mean(each)}
        for fix, each in sorted(gains.items(), key=lambda item: -sum(item[1]))
    ]


def _unseen(method: Method, cases: Sequence[Unseen]) -> dict[str, Any]:
    return {
        "method": method,
        "starting_prompt": _tally([case.start for case in cases]),
        "final_prompt": _tally([case.final for case in cases]),
    }
