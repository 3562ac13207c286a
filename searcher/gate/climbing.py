"""One scribe's climbs, and the trial of its final prompt on cases that had no part in it."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from evaluators.comparing.batches import Batches
from evaluators.rubric.scorecard import Scorecard
from knobs.fixes import Fix
from knobs.space import Value
from searcher.gate.plan import talk_of
from searcher.gate.rounds import Round, Rounds
from visits.types import Visit


class Method(StrEnum):
    """How the final prompt met cases that it never saw."""

    HELD_OUT = "held_out"
    """On the panel's cases that took no part in any climb."""
    CROSS_FITTED = "cross_fitted"
    """Each case, with the final prompt that the other cases' climbs alone would have given."""
    NONE = "none"
    """The panel has only one transcript."""


@dataclass(frozen=True)
class Climb:
    visit: Visit
    rounds: list[Round]

    @property
    def last(self) -> Round:
        return self.rounds[-1]


@dataclass(frozen=True)
class Unseen:
    visit: Visit
    start: Round
    final: Round


@dataclass(frozen=True)
class Graded:
    """All that the gate found of one scribe."""

    scribe: str
    climbs: list[Climb]
    final: tuple[Fix, ...]
    method: Method
    unseen: list[Unseen]


def next_fix(card: Scorecard, used: Sequence[Fix], library: Mapping[str, Fix]) -> Fix | None:
    """The first unused fix of the weakest criterion that still has one."""
    unused = [fix for fix in library.values() if fix not in used]
    return next((f for name in card.weakest_first() for f in unused if f.criterion is name), None)


def final_fixes(climbs: Iterable[Climb], library: Mapping[str, Fix]) -> tuple[Fix, ...]:
    used = {fix for climb in climbs for fix in climb.last.fixes}
    return tuple(fix for fix in library.values() if fix in used)


async def grade_scribe(rounds: Rounds, scribe: Value, batches: Batches) -> Graded:
    plan = rounds.plan

    async def climb(visit: Visit) -> Climb:
        played = [await rounds.play(scribe, visit, ())]
        while not (last := played[-1]).passed and len(played) < plan.queue.gate.rounds:
            if not isinstance(last.card, Scorecard):
                break
            if not (fix := next_fix(last.card, last.fixes, plan.fixes)):
                break
            played.append(await rounds.play(scribe, visit, (*last.fixes, fix)))
        return Climb(visit, played)

    async def start(visit: Visit) -> Climb:
        return Climb(visit, [await rounds.play(scribe, visit, ())])

    climbs, starts = await asyncio.gather(
        batches.map(climb, plan.cases, "climbing"), batches.map(start, plan.held_out, "starting")
    )
    talks = {one.visit.id: talk_of(one.visit) for one in (*climbs, *starts)}
    method = Method.HELD_OUT
    if not starts:
        several = len(set(talks.values())) > 1
        method, starts = (Method.CROSS_FITTED, climbs) if several else (Method.NONE, [])

    async def unseen(case: Climb) -> Unseen:
        others = (one for one in climbs if talks[one.visit.id] != talks[case.visit.id])
        fixes = final_fixes(others, plan.fixes)
        played = next((one for one in case.rounds if one.fixes == fixes), None)
        final = played or await rounds.play(scribe, case.visit, fixes)
        return Unseen(case.visit, case.rounds[0], final)

    tried = await batches.map(unseen, starts, "trying the final prompt")
    return Graded(scribe.name, climbs, final_fixes(climbs, plan.fixes), method, tried)
