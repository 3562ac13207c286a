"""Tell work that has stalled from work that is merely slow."""

import time

from sqlalchemy import Connection, func, select

from searcher.session import Session
from searcher.store.tables import calls, evaluations

SILENT_SECONDS = 60.0
USUAL_WAITS = 3
"""Where answers are slow, a stall is a silence of this many times the usual wait for one."""


class Stall:
    """It listens for single calls, as models that take turns finish no evaluation for long."""

    def __init__(self, session: Session) -> None:
        self._session, self._id = session, session.evaluator.search_id
        self._latest: list[int | None] = []
        self._heard_at = self._allowed = 0.0

    def has_come(self) -> bool:
        """Silence counts from the first time that this is asked."""
        now = time.monotonic()
        with self._session.evaluator.database.reading() as connection:
            latest = [
                connection.scalar(select(func.max(table.c.id)).where(table.c.search_id == self._id))
                for table in (calls, evaluations)
            ]
            if latest != self._latest or self._session.started.models.starting:
                self._latest, self._heard_at, self._allowed = latest, now, SILENT_SECONDS
            if now - self._heard_at > self._allowed:
                self._allowed = max(SILENT_SECONDS, USUAL_WAITS * self._usual_wait(connection))
        return now - self._heard_at > self._allowed

    def _usual_wait(self, connection: Connection) -> float:
        """Of the slowest kind of call or, for a harness that gives only numbers, an evaluation."""
        of_calls = select(func.avg(calls.c.seconds)).where(calls.c.search_id == self._id)
        of_all = select(func.avg(evaluations.c.seconds)).where(evaluations.c.search_id == self._id)
        means = connection.scalars(of_calls.group_by(calls.c.stage, calls.c.model)).all()
        return float(max(means, default=0) or connection.scalar(of_all) or 0)
