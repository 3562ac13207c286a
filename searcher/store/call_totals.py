"""What a search's calls add up to, without reading them all."""

from typing import Any

from sqlalchemy import Connection, cast, delete, func, insert, select, union_all

from searcher.store.tables import call_totals, calls

_SUMMED = "seconds", "input_tokens", "output_tokens", "cost"


def totals(connection: Connection, search_id: int) -> list[dict[str, Any]]:
    """By stage and model: the stored totals, and the calls that have come since."""
    mine = call_totals.c.search_id == search_id
    counted = connection.scalar(select(func.max(call_totals.c.last_id)).where(mine)) or 0
    since = (
        select(calls.c.stage, calls.c.model, func.count().label("calls"))
        .add_columns(*(func.sum(calls.c[name]).label(name) for name in _SUMMED))
        .add_columns(func.count(calls.c.failure).label("failed"))
        .add_columns(func.max(calls.c.id).label("last_id"))
        .where(calls.c.search_id == search_id, calls.c.id > counted)
        .group_by(calls.c.stage, calls.c.model)
    )
    stored = select(*(call_totals.c[column.name] for column in since.selected_columns)).where(mine)
    both = union_all(stored, since).subquery().c
    sums = (
        cast(func.sum(both[name]), call_totals.c[name].type).label(name)
        for name in ("calls", *_SUMMED, "failed")
    )
    found = select(both.stage, both.model, *sums, func.max(both.last_id).label("last_id"))
    found = found.group_by(both.stage, both.model).order_by(both.stage, both.model)
    return [dict(row) for row in connection.execute(found).mappings()]


def add_up(connection: Connection, search_id: int) -> None:
    """Bring the stored totals up to date. How often changes only how fast they are read."""
    if rows := [row | {"search_id": search_id} for row in totals(connection, search_id)]:
        connection.execute(delete(call_totals).where(call_totals.c.search_id == search_id))
        connection.execute(insert(call_totals), rows)
