"""The store as the engines' cache, and as the log of what every call cost."""

import time
from collections import Counter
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
        self.priced: Counter[tuple[str, str]] = Counter()
        self.dearest: dict[tuple[str, str], float] = {}
        """By stage and model: how many calls had a price, and the highest."""
        self.unpriced: str | None = None
        """A served model whose reply said nothing of its tokens, if there has been one."""

    def charge_to(self, search_id: int) -> None:
        self._search_id = search_id
        cost, kind = calls.c.cost, (calls.c.stage, calls.c.model)
        paid = select(*kind, func.sum(cost), func.count(), func.max(cost)).group_by(*kind)
        with self._database.reading() as connection:
            rows = connection.execute(paid.where(calls.c.search_id == search_id, cost.is_not(None)))
            self.cost, self.priced, self.dearest = 0.0, Counter(), {}
            for stage, model, total, count, most in rows:
                self.cost += total
                self.priced[stage, model], self.dearest[stage, model] = count, most

    def worst_evaluation(self, evaluations: int) -> float:
        """The cost of one that makes every kind of call seen in so many, each at its dearest."""
        return sum(
            most * max(self.priced[stage, model] / max(evaluations, 1), 1)
            for (stage, model), most in self.dearest.items()
            if stage != "proposer"
        )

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
            kind, self.cost = (call.stage, call.model), self.cost + call.cost
            self.priced[kind] += 1
            self.dearest[kind] = max(self.dearest.get(kind, 0.0), call.cost)
        if call.input_tokens is None and call.stage not in ("asr", "harness"):
            self.unpriced = call.model
