"""A trial's results, visit by visit, as they stood when it was decided."""

from typing import Any

from sqlalchemy import Connection, Row, Select, select

from searcher.store.tables import evaluations, results, search_visits, visits
from searcher.views.sealing import SEALED, unless_sealed
from searcher.views.searches import Json
from visits.types import Slice

SCORES = evaluations.c.metrics, evaluations.c.unscored, evaluations.c.failure


def results_of(trial: Row[Any]) -> Select[Any]:
    """Of its candidate and of its incumbent."""
    query = (
        select(visits.c.name, search_visits.c.slice, results.c.config_id, results.c.objective)
        .select_from(results)
        .join(evaluations, evaluations.c.id == results.c.evaluation_id)
        .join(visits, visits.c.id == evaluations.c.visit_id)
        .join(
            search_visits,
            (search_visits.c.visit_id == visits.c.id)
            & (search_visits.c.search_id == results.c.search_id),
        )
        .where(results.c.search_id == trial.search_id)
        .where(results.c.config_id.in_([trial.config_id, trial.incumbent_id]))
        .where(search_visits.c.slice.in_({Slice.VALIDATION.value, trial.reached}))
        .order_by(results.c.config_id, results.c.position)
    )
    return query if trial.seen is None else query.where(results.c.position < trial.seen)


def scores(row: Row[Any]) -> Json:
    return {
        "metrics": row.metrics,
        "unscored": {name: why["reason"] for name, why in row.unscored.items()},
        "failure": row.failure,
    }


def pairs_of(
    connection: Connection, trial: Row[Any], notes: bool
) -> tuple[list[Json], dict[str, str | None]]:
    """Each visit that the candidate ran on, and each visit's patient."""
    query = results_of(trial).add_columns(*SCORES, visits.c.strata, search_visits.c.patient)
    if notes:
        query = query.add_columns(unless_sealed(evaluations.c.note), SEALED.label("sealed"))

    def arm(row: Row[Any]) -> Json:
        text = {"note": row.note, "sealed": row.sealed} if notes else {}
        return {"objective": row.objective} | scores(row) | text

    rows = connection.execute(query).all()
    ours = {row.name: row for row in rows if row.config_id == trial.config_id}
    theirs = {row.name: arm(row) for row in rows if row.config_id == trial.incumbent_id}
    pairs = [
        {
            "id": id,
            "slice": row.slice,
            "strata": row.strata,
            "candidate": arm(row),
            "incumbent": theirs.get(id),
        }
        for id, row in ours.items()
    ]
    return pairs, {id: row.patient for id, row in ours.items()}
