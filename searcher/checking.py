"""Check a queue before the night: reach each model, and say where text will go and for how long."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engines.calls import MemoryCache
from searcher.evaluating import score_output
from searcher.goal import Result
from searcher.plan import Plan, load_plan
from searcher.policies.registry import POLICIES
from visits.errors import RunError
from visits.types import Slice, Visit

PILOT_VISITS = 4


def check_queue(path: Path, notify: Callable[[str], None]) -> dict[str, Any]:
    return asyncio.run(_check(load_plan(path, notify)))


def _destinations(plan: Plan) -> list[dict[str, str]]:
    queue = plan.queue
    found = [{"name": a, "to": queue.models[a].destination} for a in plan.blueprint.aliases]
    if queue.harness:
        found.append({"name": "harness", "to": " ".join(queue.harness.command)})
    return [*found, {"name": "database", "to": str(plan.address.database.database)}]


async def _check(plan: Plan) -> dict[str, Any]:
    scorer, space = plan.new_scorer(), plan.blueprint.space
    async with plan.blueprint.start(MemoryCache()) as started:
        pipeline = started.pipeline

        async def evaluate(visit: Visit) -> Result:
            output = await pipeline.run(space.values(space.baseline), visit)
            return plan.goal.result(await score_output(scorer, output, visit))

        first, *pilot = plan.visits_in(Slice.VALIDATION)[: max(PILOT_VISITS, pipeline.slots) + 1]
        results = [await evaluate(first)]  # The first call pays for loading, so it is not timed.
        began = time.perf_counter()
        results += await asyncio.gather(*map(evaluate, pilot))
        seconds = (time.perf_counter() - began) / len(pilot) if pilot else None
    if all(result.failure for result in results):
        raise RunError(f"The baseline could not be scored: {results[0].failure}")
    night = plan.new_night(pipeline.slots)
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
        "destinations": _destinations(plan),
        "seconds_per_evaluation": seconds,
        "estimated_evaluations": evaluations,
        "estimated_seconds": seconds and seconds * evaluations,
    }
