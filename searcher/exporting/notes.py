"""A config's note for each visit whose text may be shown."""

from typing import Any

from sqlalchemy import Connection, Row, literal, select, union

from searcher.store.tables import audit_results, audits, evaluations, search_visits, visits
from searcher.views.export import chosen_config
from searcher.views.sealing import SEALED
from searcher.views.searches import Json
from visits.types import Slice


def notes(connection: Connection, search: Row[Any], trial: int | None = None) -> list[Json]:
    """Of the incumbent, or else of the named trial's config. A retry replaces its failure."""
    members = union(
        select(search_visits.c.visit_id, search_visits.c.slice).where(
            search_visits.c.search_id == search.id, search_visits.c.slice != Slice.AUDIT
        ),
        select(audit_results.c.visit_id, literal(Slice.AUDIT.value))
        .join(audits, audits.c.id == audit_results.c.audit_id)
        .where(audits.c.search_id == search.id),
    ).subquery()
    stored = (
        select(evaluations, visits.c.name, members.c.slice)
        .join(visits, visits.c.id == evaluations.c.visit_id)
        .join(members, members.c.visit_id == visits.c.id)
        .where(evaluations.c.config_id == chosen_config(connection, search, trial), ~SEALED)
        .order_by(visits.c.id, evaluations.c.id)
    )
    return [
        {
            "id": row.name,
            "slice": row.slice,
            "note": row.note,
            "failure": row.failure,
            "metrics": row.metrics,
            "unscored": {name: why["reason"] for name, why in row.unscored.items()},
            "claims": row.claims,
        }
        for row in {row.visit_id: row for row in connection.execute(stored)}.values()
    ]
