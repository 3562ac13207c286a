"""What the store knows of audits: which visits are still sealed, and who has looked at them."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, literal, select

from searcher.store.tables import (
    audit_results,
    audits,
    evaluations,
    revealed,
    search_visits,
    trials,
    visits,
)
from visits.types import Slice


def spent_talks(connection: Connection) -> dict[str, str]:
    """Why each of these talks can no longer audit anything, whichever search is to blame."""
    ran = exists().where(evaluations.c.search_id == search_visits.c.search_id)
    chosen_on = (
        select(visits.c.talk)
        .join(search_visits, search_visits.c.visit_id == visits.c.id)
        .where(search_visits.c.slice != Slice.AUDIT, ran)
    )
    return {
        **dict.fromkeys(connection.scalars(select(revealed.c.talk)), "their text was revealed"),
        **dict.fromkeys(connection.scalars(chosen_on), "a search has chosen configs on them"),
    }


def look_number(connection: Connection, talks: set[str], config_id: int) -> int:
    """This config's place among all that have been audited on any of these talks."""
    seen = (
        select(audits.c.config_id, visits.c.talk)
        .select_from(audits)
        .join(audit_results, audit_results.c.audit_id == audits.c.id)
        .join(visits, visits.c.id == audit_results.c.visit_id)
        .order_by(audits.c.id)
    )
    earlier = [row.config_id for row in connection.execute(seen) if row.talk in talks]
    return list(dict.fromkeys([*earlier, config_id])).index(config_id) + 1


def earlier_test_looks(connection: Connection, search_id: int) -> int:
    """The trials of other searches that ran on any of this search's test visits."""
    tested = (
        select(visits.c.talk)
        .join(search_visits, search_visits.c.visit_id == visits.c.id)
        .where(search_visits.c.slice == Slice.TEST)
    )
    ours = tested.where(search_visits.c.search_id == search_id).correlate(None)
    sharing = tested.with_only_columns(search_visits.c.search_id).where(visits.c.talk.in_(ours))
    looks = select(func.count(trials.c.config_id.distinct())).where(
        trials.c.search_id.in_(sharing),
        trials.c.search_id != search_id,
        trials.c.reached == Slice.TEST,
    )
    return connection.execute(looks).scalar_one()


def is_audited(connection: Connection, search_id: int, config_id: int) -> bool:
    mine = audits.c.search_id == search_id, audits.c.config_id == config_id
    return connection.scalar(select(audits.c.id).where(*mine).limit(1)) is not None


def keep_audit(
    connection: Connection, audit: Mapping[str, Any], pairs: Sequence[Mapping[str, Any]]
) -> None:
    """Auditing the same config on the same visits again replaces the first in its place."""
    same = [audits.c[name] == audit[name] for name in ("search_id", "config_id", "visits_key")]
    row = dict(audit, created_at=time.time())
    if (earlier := connection.scalar(select(audits.c.id).where(*same))) is not None:
        connection.execute(delete(audit_results).where(audit_results.c.audit_id == earlier))
        connection.execute(audits.update().where(audits.c.id == earlier), row)
    audit_id = earlier or connection.execute(insert(audits).returning(audits.c.id), row).scalar()
    connection.execute(insert(audit_results), [{"audit_id": audit_id, **pair} for pair in pairs])


def reveal(connection: Connection, search_id: int) -> int:
    """Mark this search's audit slice, and all else that it was audited on, as spent. Returns how
    many visits that is."""
    ran_on = select(audit_results.c.visit_id).join(audits).where(audits.c.search_id == search_id)
    kept = select(search_visits.c.visit_id).where(
        search_visits.c.search_id == search_id, search_visits.c.slice == Slice.AUDIT
    )
    audited = select(visits.c.talk).distinct().where(visits.c.id.in_(ran_on.union(kept)))
    sealed = audited.where(visits.c.talk.not_in(select(revealed.c.talk)))
    rows = sealed.add_columns(literal(time.time()))
    connection.execute(insert(revealed).from_select(["talk", "created_at"], rows))
    return len(connection.execute(audited).all())
