"""A plan with its pipeline started and its search found in the store."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from engines.vllm.fleet import Fleet
from knobs.blueprint import Started
from knobs.space import Config
from searcher.evaluating import Evaluation, Evaluator, slots_of
from searcher.journal import Journal
from searcher.plan import Plan
from searcher.store.calls import StoredCalls
from searcher.store.catalogue import Configs, visit_ids
from searcher.store.database import Database
from searcher.store.searches import find_or_begin
from visits.keys import content_key
from visits.types import Visit

Job = tuple[Config, Visit, int]
"""A config, a visit, and that visit's id in the store."""


@dataclass(frozen=True)
class Session:
    plan: Plan
    started: Started
    evaluator: Evaluator
    visit_ids: list[int]
    calls: StoredCalls

    @property
    def slots(self) -> int:
        return slots_of(self.started.pipeline, self.evaluator.scorer)

    def new_journal(self) -> Journal:
        night = self.plan.new_night(self.slots)
        return Journal(self.evaluator, night, self.visit_ids)

    def job(self, config: Config, visit: int) -> Job:
        return config, self.plan.visits[visit], self.visit_ids[visit]

    @asynccontextmanager
    async def conveyor(self) -> AsyncIterator["Conveyor"]:
        conveyor = Conveyor(self.evaluator, 3 * self.slots)
        try:
            yield conveyor
        finally:
            await conveyor.cancel()


class Conveyor:
    """Runs evaluations side by side, and hands them back in the order in which they were added."""

    def __init__(self, evaluator: Evaluator, width: int) -> None:
        self._evaluator, self.width = evaluator, width
        self._waiting: deque[Job] = deque()
        self._running: deque[asyncio.Task[Evaluation]] = deque()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, jobs: Iterable[Job]) -> None:
        self._waiting.extend(jobs)

    async def next(self) -> Evaluation:
        while self._waiting and len(self._running) < self.width:
            work = self._evaluator.evaluate(*self._waiting.popleft())
            self._running.append(asyncio.create_task(work))
        if not self._running[0].done():
            await asyncio.wait([self._running[0]])  # Unlike a bare await, this cancels nothing.
        return self._running.popleft().result()

    async def finish(self, seconds: float) -> None:
        """Give the evaluations that have begun time to reach the store."""
        if self._running and seconds:
            await asyncio.wait(self._running, timeout=seconds)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


@asynccontextmanager
async def open_session(
    plan: Plan, database: Database, may_begin: bool = True, fleet: Fleet | None = None
) -> AsyncIterator[Session]:
    plan.forget_added()
    calls = StoredCalls(database)
    ids, space = visit_ids(database, plan.visits), plan.blueprint.space
    async with plan.blueprint.start(calls, fleet) as started:
        scorer = await plan.open_scorer(started.models)
        if plan.queue.proposer:
            await started.models.open(plan.queue.proposer.model)
        context = content_key(started.pipeline.fingerprint, scorer.fingerprint)
        configs = Configs(database, space, context, started.weights)
        search_id = find_or_begin(database, plan, started, scorer, configs, ids, may_begin)
        calls.charge_to(search_id)
        evaluator = Evaluator(
            database, search_id, space, configs, started.pipeline, scorer, plan.goal
        )
        yield Session(plan, started, evaluator, ids, calls)
