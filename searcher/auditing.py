"""The audit: one look at the final config against the baseline, on visits that chose nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from knobs.space import Config
from searcher.evidence import Cohort, Evidence
from searcher.figures import counted
from searcher.session import Session
from searcher.store import audits
from searcher.store.catalogue import visit_ids
from searcher.verdict import audit_verdict
from searcher.watching import Progress, Watcher
from visits.errors import RunError
from visits.identity import talk_key
from visits.keys import content_key
from visits.listing import listed
from visits.types import Slice, Visit

AUDIT_SLICE = "the audit slice"


class NothingScored(RunError):
    """The audit ran to its end, and has no pair of scores."""


def sealed(session: Session, offered: Sequence[Visit], watcher: Watcher) -> list[Visit]:
    """The visits that can still audit this search. The others are named, with the reason."""
    with session.evaluator.database.reading() as connection:
        spent = audits.spent_talks(connection)
    patients = {v.patient for v in session.plan.visits if v.patient and v.slice is not Slice.AUDIT}
    fresh, left_out = [], defaultdict(list)
    for visit in offered:
        reason = spent.get(talk := talk_key(visit))
        if reason is None and visit.patient in patients:
            reason = "their patients are in the validation or test slice"
        if reason:
            left_out[reason].append(visit.id)
        else:
            fresh.append(visit)
            spent[talk] = "they repeat another visit"
    for reason, ids in left_out.items():
        watcher.notify(f"Left out of the audit, as {reason}: {listed(ids)}")
    return fresh


async def audit(
    session: Session, config: Config, cohort: Sequence[Visit], source: str, watcher: Watcher
) -> dict[str, Any]:
    """Run both configs on the visits, and store the verdict."""
    evaluator, baseline = session.evaluator, session.plan.blueprint.space.baseline
    ids, config_id = visit_ids(evaluator.database, cohort), evaluator.configs.id_of(config)
    evidence, pairs = Evidence(Cohort.of(cohort)), []
    async with session.conveyor() as conveyor:
        for visit, id in zip(cohort, ids, strict=True):
            conveyor.add([(config, visit, id), (baseline, visit, id)])
        for index, id in enumerate(ids):
            watcher.progress(Progress(2 * index, 2 * len(ids), None, "auditing"))
            ours, theirs = await conveyor.next(), await conveyor.next()
            evidence.add(config, index, ours.result)
            evidence.add(baseline, index, theirs.result)
            pairs.append(
                {
                    "visit_id": id,
                    "candidate_id": ours.id,
                    "baseline_id": theirs.id,
                    "candidate_objective": ours.result.objective,
                    "baseline_objective": theirs.result.objective,
                }
            )
    with evaluator.database.writing() as connection:
        look = audits.look_number(connection, set(map(talk_key, cohort)), config_id)
        found = audit_verdict(evidence, evaluator.goal, config, baseline, range(len(ids)), look)
        if found["gain"] is None:
            cause = ours.result.failure or theirs.result.failure
            visits = counted(len(ids), "audit visit")
            raise NothingScored(f"none of the {visits} could be scored under both configs: {cause}")
        found |= {"source": source, "evaluations": 2 * len(ids)}
        row = {
            "search_id": evaluator.search_id,
            "config_id": config_id,
            "visits_key": content_key(sorted(ids)),
            "verdict": found["verdict"],
            "evidence": found,
        }
        audits.keep_audit(connection, row, pairs)
    return found
