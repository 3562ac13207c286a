"""The store as the engines' cache, and as the log of what every call cost."""

import time
from dataclasses import asdict, fields

from sqlalchemy import bindparam, insert, select

from engines.calls import Call
from searcher.store.database import Database
from searcher.store.tables import calls

_FIND = (
    select(*(calls.c[field.name] for field in fields(Call)))
    .where(calls.c.key == bindparam("key"), calls.c.failure.is_(None))
    .order_by(calls.c.id)
    .limit(1)
)
_KEEP = insert(calls)


class StoredCalls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.search_id: int | None = None
        """The search that pays for new calls."""

    def get(self, key: str) -> Call | None:
        with self._database.reading() as connection:
            row = connection.execute(_FIND, {"key": key}).first()
        return Call(*row) if row else None

    def put(self, call: Call) -> None:
        row = asdict(call) | {"search_id": self.search_id, "created_at": time.time()}
        with self._database.writing() as connection:
            connection.execute(_KEEP, row)
