"""What is measured once the search has ended: the audit, and the transcription ceiling."""

from knobs.space import Config
from searcher.auditing import AUDIT_SLICE, audit, sealed
from searcher.ceiling import is_wanted, measure_ceiling
from searcher.session import Session
from searcher.store.audits import is_audited
from searcher.store.reports import Report, latest_report
from searcher.watching import Watcher
from visits.types import Slice


async def audit_once(session: Session, incumbent: Config, watcher: Watcher) -> None:
    plan, evaluator = session.plan, session.evaluator
    config_id = evaluator.configs.id_of(incumbent)
    with evaluator.database.reading() as connection:
        audited = is_audited(connection, evaluator.search_id, config_id)
    if incumbent == plan.blueprint.space.baseline or audited:
        return
    if cohort := sealed(session, plan.visits_in(Slice.AUDIT), watcher):
        await audit(session, incumbent, cohort, AUDIT_SLICE, watcher)


async def ceiling_once(session: Session, incumbent: Config, watcher: Watcher) -> None:
    plan, evaluator = session.plan, session.evaluator
    with evaluator.database.reading() as connection:
        earlier = latest_report(connection, plan.queue.name, Report.CEILING, evaluator.search_id)
    stale = not earlier or earlier["config"] != plan.blueprint.space.names(incumbent)
    if stale and is_wanted(plan):
        await measure_ceiling(session, incumbent, watcher)
