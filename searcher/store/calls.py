"""The store as the engines' cache, and as the log of what every call cost."""

import time
from dataclasses import asdict, fields

from sqlalchemy import bindparam, func, insert, select

from engines.calls import Call
from searcher.store.call_totals import add_up
from searcher.store.database import Database
from searcher.store.tables import calls

_FIND = (
    select(*(calls.c[field.name] for field in fields(Call)))
    .where(calls.c.key == bindparam("key"), calls.c.failure.is_(None))
    .order_by(calls.c.id)
    .limit(1)
)
_KEEP = insert(calls)
_ADD_UP_EVERY = 500


class StoredCalls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._search_id: int | None = None
        self._kept = 0
        self.cost = 0.0
        """What the search has paid so far."""
        self._priced, self._dearest = 0, 0.0
        self.unpriced: str | None = None
        """A served model whose reply said nothing of its tokens, if there has been one."""

    def charge_to(self, search_id: int) -> None:
        self._search_id = search_id
        cost = calls.c.cost
        paid = select(func.sum(cost), func.count(cost), func.max(cost))
        with self._database.reading() as connection:
            total, count, most = connection.execute(
                paid.where(calls.c.search_id == search_id)
            ).one()
        self.cost, self._priced, self._dearest = total or 0.0, count, most or 0.0

    @property
    def cost_at_worst(self) -> float:
        """Had every call cost as much as the dearest."""
        return self._priced * self._dearest

    def get(self, key: str) -> Call | None:
        row = self._database.look_up(_FIND, {"key": key})
        return Call(**row._asdict()) if row else None

    def put(self, call: Call) -> None:
        row = asdict(call) | {"search_id": self._search_id, "created_at": time.time()}
        with self._database.writing() as connection:
            connection.execute(_KEEP, row)
            if self._search_id is not None and self._kept % _ADD_UP_EVERY == 0:
                add_up(connection, self._search_id)
        self._kept += 1
        if call.cost is not None:
            self.cost, self._priced = self.cost + call.cost, self._priced + 1
            self._dearest = max(self._dearest, call.cost)
        if call.input_tokens is None and call.stage not in ("asr", "harness"):
            self.unpriced = call.model
