"""What a checkpoint keeps of the night for the views, which then need no statistics."""

from collections.abc import Sequence
from typing import Any

from knobs.space import Move, Space
from searcher.estimate import Estimate
from searcher.journal import Journal
from visits.types import Slice, Visit


def named(space: Space, move: Move) -> dict[str, str]:
    knob = space.knobs[move.knob]
    return {"knob": knob.name, "value": knob.values[move.value].name}


def summarise(
    journal: Journal, visits: Sequence[Visit], estimates: Sequence[Estimate], earlier_looks: int
) -> dict[str, Any]:
    night = journal.night
    never = sorted({visit for _, visit in journal.failed} - journal.scored)
    tested = {trial.config for trial in night.trials if trial.reached is Slice.TEST}
    return {
        "set_aside": [visits[visit].id for visit in never],
        "unscored": len(journal.failed),
        "test_looks": earlier_looks + len(tested),
        "queued": [named(night.space, i.move) | {"why": i.why} for i in night.untried_ideas()],
        "proposals": journal.notes.get("proposals", []),
        "values": [named(night.space, one.move) | _finding(one) for one in estimates],
    }


def _finding(estimate: Estimate) -> dict[str, Any]:
    effect = {name: getattr(estimate, name) for name in ("difference", "low", "high", "visits")}
    return {
        "effect": None if estimate.difference is None else effect,
        "outcome": estimate.outcome,
        "reason": estimate.reason,
    }
