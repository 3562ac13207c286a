"""Find the search that a queue continues, or begin a new one."""

import time
from dataclasses import asdict
from typing import Any

from sqlalchemy import insert, select, update

from evaluators.scorer import Scorer
from knobs.blueprint import Started
from searcher.plan import Plan
from searcher.states import State
from searcher.store.catalogue import Configs
from searcher.store.database import Database
from searcher.store.tables import search_visits, searches
from visits.errors import InputError
from visits.keys import content_key
from visits.types import Slice


def find_or_begin(
    database: Database,
    plan: Plan,
    started: Started,
    scorer: Scorer,
    configs: Configs,
    visit_ids: list[int],
    may_begin: bool,
) -> int:
    """Decisions belong to one baseline, goal and set of visits, and to values that still exist."""
    space, queue = plan.blueprint.space, plan.queue
    baseline_id = configs.id_of(space.baseline)
    members = sorted(
        (id, visit.slice, visit.patient) for id, visit in zip(visit_ids, plan.visits, strict=True)
    )
    key = content_key(baseline_id, asdict(plan.goal), members, queue.policy, queue.seed)
    now, definition = time.time(), _definition(plan, started, scorer)
    with database.writing() as connection:
        last = connection.execute(
            select(searches.c.id, searches.c.incumbent_id, searches.c.checkpoint)
            .where(searches.c.name == queue.name, searches.c.key == key)
            .order_by(searches.c.id.desc())
        ).first()
        if last:
            _restore_drawn(plan, last.checkpoint.get("values", {}))
            for round in last.checkpoint.get("notes", {}).get("proposals", ()):
                plan.add_prompts(round["prompts"])
            incumbent = configs.known(connection).get(last.incumbent_id)
            if incumbent is not None and space.allows(incumbent):
                changes = {"definition": definition, "run_at": now}
                connection.execute(update(searches).where(searches.c.id == last.id), changes)
                return int(last.id)
        if not may_begin:
            cause = "no search has run with these visits, values, models and objective"
            raise InputError(f"{cause}; undo the edit, or `run` first", plan.file.path)
        row = {
            "name": queue.name,
            "key": key,
            "state": State.NOT_STARTED,
            "definition": definition,
            "baseline_id": baseline_id,
            "incumbent_id": baseline_id,
            "spent": 0,
            "checkpoint": {},
            "summary": {},
            "created_at": now,
            "run_at": now,
            "updated_at": now,
        }
        search_id: int = connection.execute(
            insert(searches).returning(searches.c.id), row
        ).scalar_one()
        connection.execute(
            insert(search_visits),
            [
                {"search_id": search_id, "visit_id": id, "slice": slice, "patient": patient}
                for id, slice, patient in members
            ],
        )
    return search_id


def _restore_drawn(plan: Plan, values: dict[str, list[str]]) -> None:
    """Give each range the numbers that were drawn from it, in their old order."""
    for knob in plan.blueprint.space.knobs:
        for name in values.get(knob.name, ()) if knob.range else ():
            if knob.range and knob.range.holds(name):
                knob.add(knob.range.make(name))


def _definition(plan: Plan, started: Started, scorer: Scorer) -> dict[str, Any]:
    space = plan.blueprint.space
    judges = {j.alias: j.model.fingerprint for j in scorer.panel.judges} if scorer.panel else {}
    return {
        "policy": plan.queue.policy,
        "seed": plan.queue.seed,
        "budget": plan.queue.budget.model_dump(mode="json", exclude_none=True),
        "objective": dict(plan.goal.objective),
        "guardrails": [asdict(rail) for rail in plan.goal.guardrails],
        "judges": plan.queue.judges,
        "verifier": scorer.verifier and scorer.verifier.name,
        "visits": {slice: len(plan.visits_in(slice)) for slice in Slice},
        "knobs": [knob.name for knob in space.knobs],
        "pipeline": plan.blueprint.portable(),
        "fingerprints": started.weights | judges | {"pipeline": started.pipeline.fingerprint},
    }
