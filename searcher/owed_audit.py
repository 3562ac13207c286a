"""A search that has ended stays ended until its audit is done, however long that is put off."""

import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, select, update

from searcher.states import State
from searcher.store.tables import searches
from visits.keys import content_key

AUDIT_OWED = "audit_owed"
"""A note in the checkpoint, which holds the `ending_key` of the queue that the search ended on."""


def ending_key(queue: Mapping[str, Any]) -> str:
    """An edit of these sections asks for more searching. Any other may be a mere repair."""
    return content_key([queue.get(key) for key in ("budget", "knobs", "queue", "proposer")])


def is_owed(search: Row[Any]) -> bool:
    return search.state != State.FINISHED and AUDIT_OWED in search.checkpoint.get("notes", {})


def settle(connection: Connection, search_id: int) -> None:
    """The `audit` command has made the audit."""
    this = searches.c.id == search_id
    search = connection.execute(select(searches).where(this)).one()
    if is_owed(search):
        finished = {"state": State.FINISHED, "message": None, "updated_at": time.time()}
        connection.execute(update(searches).where(this), finished)
