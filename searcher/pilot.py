"""A few evaluations on validation before the night, to learn their speed and noise."""

import asyncio
import random
import time
from dataclasses import dataclass

from evaluators.scorer import Scorer
from knobs.blueprint import Started
from knobs.space import Config, Move, Space
from searcher.evaluating import score_output, slots_of
from searcher.goal import Result
from searcher.plan import Plan
from visits.errors import RunError
from visits.types import Slice, Visit

VISITS = 24
MOVES = 4
SECONDS = 30
"""No further visit is begun after this long, once there are enough to estimate a spread."""
ENOUGH = 4


@dataclass(frozen=True)
class Pilot:
    seconds: float | None
    """For one evaluation, with the pipeline's slots in use."""
    differences: list[list[float]]
    """For each move tried, its paired differences from the baseline."""


def _candidates(space: Space, rng: random.Random) -> list[Config]:
    for knob in space.knobs:
        if knob.range:
            knob.draw(knob.range.low)
            knob.draw(knob.range.high)
    moves: list[Move] = list(space.moves(space.baseline))
    return [move.on(space.baseline) for move in rng.sample(moves, min(MOVES, len(moves)))]


async def run_pilot(plan: Plan, started: Started, scorer: Scorer) -> Pilot:
    space, pipeline = plan.blueprint.space, started.pipeline
    slots = slots_of(pipeline, scorer)
    rng, validation = random.Random(plan.queue.seed), plan.visits_in(Slice.VALIDATION)
    visits, candidates = (
        rng.sample(validation, min(VISITS, len(validation))),
        _candidates(space, rng),
    )
    candidates = candidates[: max(1, len(visits) // ENOUGH)] or [space.baseline]
    baseline: list[Result] = []
    differences: dict[Config, list[float]] = {config: [] for config in candidates}

    async def evaluate(config: Config, visit: Visit) -> Result:
        output = await pipeline.run(space.values(config), visit)
        scores, _ = await score_output(scorer, output, visit)
        return plan.goal.result(scores, getattr(output, "signature", None))

    async def compare(index: int) -> None:
        config = candidates[index // ENOUGH % len(candidates)]
        first = await evaluate(space.baseline, visits[index])
        other = await evaluate(config, visits[index])
        baseline.append(first)
        same = config == space.baseline or (first.signature and first.signature == other.signature)
        if first.objective is not None and other.objective is not None and not same:
            differences[config].append(other.objective - first.objective)

    async def work() -> None:
        for index in waiting:
            if index < ENOUGH or time.perf_counter() < began + SECONDS:
                await compare(index)

    await compare(0)  # The first calls pay for loading, so they are not timed.
    waiting, began = iter(range(1, len(visits))), time.perf_counter()
    await asyncio.gather(*(work() for _ in range(slots)))
    if all(result.failure for result in baseline):
        raise RunError(f"The baseline could not be scored: {baseline[0].failure}")
    timed = 2 * (len(baseline) - 1)
    seconds = None
    if timed:
        busy = min(1, timed / 2 / pipeline.slots)  # A large server had slots to spare.
        seconds = (time.perf_counter() - began) / timed * busy
    return Pilot(seconds, list(differences.values()))
