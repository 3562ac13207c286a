"""The log of trials, and one trial with its evidence."""

from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from searcher.store.tables import (
    configs,
    evaluations,
    results,
    search_visits,
    searches,
    trials,
    visits,
)
from searcher.views.searches import Json, NotFound, config_names, declared, moment
from visits.types import Slice


def _selecting(search_id: int) -> Select[Any]:
    joined = select(trials, configs.c.names).join(configs, configs.c.id == trials.c.config_id)
    return joined.where(trials.c.search_id == search_id)


def _entry(row: Row[Any], knobs: list[str]) -> Json:
    return {
        "number": row.number,
        "parent": row.parent,
        "knob": row.knob,
        "value": row.value,
        "config": declared(knobs, row.names),
        "outcome": row.outcome,
        "reason": row.reason,
        "spent": row.spent,
        "why": row.why,
        "sentence": row.sentence,
        "validation": row.evidence.get("validation"),
        "test": row.evidence.get("test"),
        "at": moment(row.updated_at),
    }


def count_trials(connection: Connection, search_id: int) -> int:
    last = select(func.max(trials.c.number)).where(trials.c.search_id == search_id)
    return connection.scalar(last) or 0


def list_trials(
    connection: Connection, search_id: int, limit: int | None = None, offset: int = 0
) -> list[Json]:
    """In order of decision, and then those that are still open."""
    definition = select(searches.c.definition).where(searches.c.id == search_id)
    knobs = connection.execute(definition).scalar_one()["knobs"]
    decided = _selecting(search_id).where(trials.c.position > offset).order_by(trials.c.position)
    rows = list(connection.execute(decided.limit(limit)))
    if limit is None or len(rows) < limit:
        undecided = _selecting(search_id).where(trials.c.position.is_(None))
        still_open = connection.execute(undecided.order_by(trials.c.number)).all()
        skipped = offset - (count_trials(connection, search_id) - len(still_open))
        rows += still_open[max(skipped, 0) :]
    return [_entry(row, knobs) for row in rows[:limit]]


def trial_row(connection: Connection, search: Row[Any], number: int) -> Row[Any]:
    count = count_trials(connection, search.id)
    if not 1 <= number <= count:
        known = f"the trials run from 1 to {count}" if count else "there are none yet"
        raise NotFound(f"there is no trial {number}; {known}")
    return connection.execute(_selecting(search.id).where(trials.c.number == number)).one()


def lineage(connection: Connection, search: Row[Any], number: int | None) -> list[Json]:
    """The trials that lead from the baseline to this one's config."""
    steps = []
    while number is not None:
        row = trial_row(connection, search, number)
        guardrails = {"guardrails": row.evidence.get("guardrails", [])}
        steps.append(_entry(row, search.definition["knobs"]) | guardrails)
        number = row.parent
    return steps[::-1]


def show_trial(connection: Connection, search: Row[Any], number: int, notes: bool = False) -> Json:
    row = trial_row(connection, search, number)
    ours, theirs = (_arm(connection, row, id, notes) for id in (row.config_id, row.incumbent_id))
    return _entry(row, search.definition["knobs"]) | {
        "incumbent": config_names(connection, search, row.incumbent_id),
        "guardrails": row.evidence.get("guardrails", []),
        "visits": [
            {"id": id, "slice": slice, "candidate": scores, "incumbent": theirs.get((id, slice))}
            for (id, slice), scores in ours.items()
        ],
    }


def _arm(
    connection: Connection, trial: Row[Any], config_id: int, notes: bool
) -> dict[tuple[str, str], Json]:
    """One config's results as they stood when the trial was decided."""
    columns = [evaluations.c[name] for name in ("metrics", "unscored", "failure")]
    query = (
        select(visits.c.name, search_visits.c.slice, results.c.objective, *columns)
        .add_columns(*[evaluations.c.note] * notes)
        .select_from(results)
        .join(evaluations, evaluations.c.id == results.c.evaluation_id)
        .join(visits, visits.c.id == evaluations.c.visit_id)
        .join(
            search_visits,
            (search_visits.c.visit_id == visits.c.id)
            & (search_visits.c.search_id == results.c.search_id),
        )
        .where(results.c.search_id == trial.search_id, results.c.config_id == config_id)
        .where(search_visits.c.slice.in_({Slice.VALIDATION.value, trial.reached}))
        .order_by(results.c.position)
    )
    if trial.seen is not None:
        query = query.where(results.c.position < trial.seen)
    return {
        (row.name, row.slice): {
            "objective": row.objective,
            "metrics": row.metrics,
            "unscored": {name: why["reason"] for name, why in row.unscored.items()},
            "failure": row.failure,
            **({"note": row.note} if notes else {}),
        }
        for row in connection.execute(query)
    }
