"""The one rule for which visits' text may be shown. Views select all such text through it."""

from typing import Any

from sqlalchemy import ColumnElement, Label, case, select, union

from searcher.store.tables import audit_results, revealed, search_visits, visits
from visits.types import Slice

_twin = visits.alias("twin")
_kept_for_audits = union(
    select(search_visits.c.visit_id).where(search_visits.c.slice == Slice.AUDIT).correlate(None),
    select(audit_results.c.visit_id).correlate(None),
)

SEALED = visits.c.talk.in_(
    select(_twin.c.talk).where(
        _twin.c.id.in_(_kept_for_audits), _twin.c.talk.not_in(select(revealed.c.talk))
    )
)
"""Of a row of `visits`: some search keeps this talk for its audit, under whatever id, and it has
not been revealed."""


def unless_sealed(text: ColumnElement[Any]) -> Label[Any]:
    """A visit's text, or text made from it; null while sealed. The query must join `visits`."""
    return case((~SEALED, text)).label(text.key)
