"""Check a queue before the night: reach each model, and say where text will go and for how long."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from engines.calls import MemoryCache
from knobs.locating import located_in
from searcher.address import shown
from searcher.evaluating import slots_of
from searcher.pilot import Pilot, run_pilot
from searcher.plan import Plan, load_plan, models_called
from searcher.policies.registry import POLICIES
from searcher.power import detectable_gain, paired_spread, patients_needed
from searcher.store.database import Database
from visits.errors import InputError
from visits.schema import wrong
from visits.types import Slice


def check_queue(
    path: Path, notify: Callable[[str], None], wanted_gain: float | None = None
) -> dict[str, Any]:
    if wanted_gain is not None and not 0 < wanted_gain < math.inf:
        raise InputError("--gain must be a number above zero")
    return asyncio.run(_check(load_plan(path, notify), wanted_gain))


def _power(plan: Plan, pilot: Pilot, wanted_gain: float | None) -> dict[str, Any] | None:
    """Visits of one patient count once. Unless told otherwise, it aims at half of today's gain."""
    if (spread := paired_spread(pilot.differences)) is None:
        return None
    patients = {
        slice: len({visit.patient or (visit.id,) for visit in plan.visits_in(slice)})
        for slice in (Slice.VALIDATION, Slice.AUDIT)
    }
    gains = {slice: detectable_gain(spread, count) for slice, count in patients.items()}
    smallest = gains[Slice.AUDIT] or gains[Slice.VALIDATION]
    wanted = wanted_gain or (smallest and smallest / 2)
    needed = patients_needed(spread, wanted) if wanted else 0
    return {
        "spread": spread,
        "pairs": sum(map(len, pilot.differences)),
        "detectable_gain": smallest,
        "wanted_gain": wanted,
        **{
            slice: {
                "patients": count,
                "detectable_gain": gains[slice],
                "more_visits": max(needed - count, 0),
            }
            for slice, count in patients.items()
        },
    }


def _destinations(plan: Plan) -> list[dict[str, str]]:
    queue = plan.queue
    aliases = models_called(queue, plan.blueprint)
    found = [{"name": alias, "to": queue.models[alias].destination} for alias in aliases]
    if queue.harness:
        found.append({"name": "harness", "to": " ".join(queue.harness.command)})
    if queue.ray:
        found.append({"name": "ray", "to": queue.ray.destination})
    return [*found, {"name": "database", "to": shown(plan.address.database)}]


async def _check(plan: Plan, wanted_gain: float | None) -> dict[str, Any]:
    space, now = plan.blueprint.space, time.time()
    if (plan.queue.budget.deadline(now) or math.inf) <= now:
        with located_in(plan.file):
            raise wrong("this moment has passed", "budget", "until")
    with closing(Database(plan.address.database)) as database:
        database.exists()  # Fails if its server cannot be reached.
    async with plan.blueprint.start(MemoryCache()) as started:
        scorer = await plan.open_scorer(started.models)
        pilot = await run_pilot(plan, started, scorer)
    night, seconds = plan.new_night(slots_of(started.pipeline, scorer)), pilot.seconds
    evaluations = int(min(POLICIES[plan.queue.policy]().remaining(night), night.room))
    return {
        "name": plan.queue.name,
        "policy": plan.queue.policy,
        "visits": {slice: len(plan.visits_in(slice)) for slice in Slice},
        "baseline": space.names(space.baseline),
        "moves": sum(1 for _ in space.moves(space.baseline)),
        "ranges": [knob.name for knob in space.knobs if knob.range],
        "objective": dict(plan.goal.objective),
        "guardrails": [rail.metric for rail in plan.goal.guardrails],
        "verifier": scorer.verifier and scorer.verifier.name,
        "destinations": _destinations(plan),
        "power": _power(plan, pilot, wanted_gain),
        "seconds_per_evaluation": seconds,
        "estimated_evaluations": evaluations,
        "estimated_seconds": seconds and seconds * evaluations,
    }
