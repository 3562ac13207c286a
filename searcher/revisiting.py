"""Take up a search that has run, to measure something more of its incumbent."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from knobs.space import Config
from searcher import stopping
from searcher.auditing import AUDIT_SLICE, audit, sealed
from searcher.ceiling import has_ceiling, measure_ceiling
from searcher.locking import sole_run
from searcher.owed_audit import settle
from searcher.plan import load_plan
from searcher.session import Session, open_session
from searcher.store.audits import reveal
from searcher.store.database import Database
from searcher.views.searches import Json, Log
from searcher.views.verdict import verdict_on
from searcher.watching import Watcher
from visits.errors import InputError, RunError
from visits.sources import read_visits
from visits.types import Slice


def _verdict(log: Log) -> Json:
    with log.latest() as (connection, search):
        return verdict_on(connection, search, search.incumbent_id)


def _revisit(
    queue: Path, watcher: Watcher, measure: Callable[[Session, Config], Awaitable[Json]]
) -> Json:
    async def work(database: Database) -> Json:
        async with open_session(plan, database, may_begin=False) as session:
            with log.latest() as (connection, search):
                incumbent = session.evaluator.configs.known(connection)[search.incumbent_id]
            return await measure(session, incumbent)

    async def unless_stopped(database: Database) -> Json:
        task = asyncio.create_task(work(database))
        while not task.done():
            if stopping.is_requested(database, plan.address.name):
                task.cancel()
                await asyncio.wait([task])
                raise RunError("stopped on request; the same command goes on from here")
            await asyncio.wait([task], timeout=stopping.POLL_SECONDS)
        return task.result()

    log = Log(queue)
    _verdict(log)  # Refuses at once if nothing has run.
    with sole_run(log.address) as database:
        stopping.forget_requests(database, log.address.name)
        plan = load_plan(queue, watcher.notify)
        return asyncio.run(unless_stopped(database))


def audit_search(queue: Path, visits: Path | None, watcher: Watcher) -> Json:
    """On the visits of a table, whatever slices it names, or else on the audit slice."""
    table = read_visits(visits) if visits else None

    async def measure(session: Session, incumbent: Config) -> Json:
        plan = session.plan
        if incumbent == plan.blueprint.space.baseline:
            return _verdict(Log(queue))
        if not (cohort := sealed(session, table or plan.visits_in(Slice.AUDIT), watcher)):
            cause = "no visit is fresh; name a table of visits that no search has used"
            raise InputError(cause, visits or plan.file.path)
        source = visits.name if visits else AUDIT_SLICE
        found = await audit(session, incumbent, cohort, source, watcher)
        with session.evaluator.database.writing() as connection:
            settle(connection, session.evaluator.search_id)
        return found

    return _revisit(queue, watcher, measure)


def ceiling_of_search(queue: Path, watcher: Watcher) -> Json:
    async def measure(session: Session, incumbent: Config) -> Json:
        if not has_ceiling(session.plan):
            cause = "a ceiling needs an `asr` value other than `human`, and human transcripts"
            raise InputError(cause, session.plan.file.path)
        return await measure_ceiling(session, incumbent, watcher)

    return _revisit(queue, watcher, measure)


def reveal_audit(queue: Path) -> Json:
    log = Log(queue)
    with log.latest() as (_, search):
        pass
    with sole_run(log.address) as database:
        with database.writing() as connection:
            if not (count := reveal(connection, search.id)):
                raise InputError("this search has no audit visits, so there is nothing to reveal")
        return _verdict(log) | {"revealed": count}
