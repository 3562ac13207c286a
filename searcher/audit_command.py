"""Audit a search's incumbent on request, and unseal the visits afterwards."""

import asyncio
from contextlib import closing
from pathlib import Path

from searcher.auditing import AUDIT_SLICE, audit, sealed
from searcher.locking import sole_run
from searcher.plan import Plan, load_plan
from searcher.session import open_session
from searcher.store.audits import reveal
from searcher.store.database import Database
from searcher.views.searches import Json, Log
from searcher.views.verdict import verdict_on
from searcher.watching import Watcher
from visits.errors import InputError
from visits.sources import read_visits
from visits.types import Slice


def _verdict(log: Log) -> Json:
    with log.latest() as (connection, search):
        return verdict_on(connection, search, search.incumbent_id)


def audit_search(queue: Path, visits: Path | None, watcher: Watcher) -> Json:
    """On the visits of a table, whatever slices it names, or else on the audit slice."""
    log = Log(queue)
    _verdict(log)  # Refuses at once if nothing has run.
    plan = load_plan(queue, watcher.notify)
    with sole_run(plan.address), closing(Database(plan.address.database)) as database:
        return asyncio.run(_audit(plan, log, database, visits, watcher))


async def _audit(
    plan: Plan, log: Log, database: Database, visits: Path | None, watcher: Watcher
) -> Json:
    offered = read_visits(visits) if visits else plan.visits_in(Slice.AUDIT)
    async with open_session(plan, database, may_begin=False) as session:
        with log.latest() as (connection, search):
            incumbent = session.evaluator.configs.known(connection)[search.incumbent_id]
        if incumbent == plan.blueprint.space.baseline:
            return _verdict(log)
        if not (cohort := sealed(session, offered, watcher)):
            cause = "no visit is fresh; name a table of visits that no search has used"
            raise InputError(cause, visits or plan.file.path)
        return await audit(
            session, incumbent, cohort, visits.name if visits else AUDIT_SLICE, watcher
        )


def reveal_audit(queue: Path) -> Json:
    log = Log(queue)
    with log.latest() as (_, search):
        pass
    with sole_run(log.address), closing(Database(log.address.database)) as database:
        with database.writing() as connection:
            if not (count := reveal(connection, search.id)):
                raise InputError("no audit has run, so there is nothing to reveal")
        return _verdict(log) | {"revealed": count}
