"""Budgets of time and money, which a night cannot count for itself."""

import math
import time
from typing import Any

from searcher.budget import Budget
from searcher.figures import duration
from searcher.states import State

MARGIN = 1.25
SILENT_SECONDS = 600
GRACE_SECONDS = 3 * 3600
"""A run restarted this soon after its deadline only finishes. A later one is a new night."""


class Limits:
    """Each leaves room for the audit, at the pace and price seen so far, up to half the budget."""

    def __init__(
        self,
        budget: Budget,
        kept: dict[str, Any],
        left_in: State,
        began: float,
        audit: int,
        ended: bool = False,
    ) -> None:
        """`kept` is what `record` gave at the last checkpoint; `audit` is in evaluations. A search
        that has `ended` and only owes its audit is still in the same night, however late."""
        self._budget, self._audit, self._began = budget, audit, began
        self._used_before = 0.0 if left_in is State.FINISHED else kept.get("used", 0.0)
        self._until = budget.deadline(began)
        if self._until and kept.get("typed") == str(budget.until):
            cut_short = left_in in (State.RUNNING, State.FAILED)
            if ended or (cut_short and began < kept["until"] + GRACE_SECONDS):
                self._until = kept["until"]
        by_hours = began + 3600 * (budget.hours or math.inf) - self._used_before
        self.deadline = min(by_hours, self._until or math.inf)
        self._first = self._last = self._longest_gap = 0.0
        self._done = 0

    def record(self) -> dict[str, Any]:
        used = self._used_before + time.time() - self._began
        return {"used": used, "typed": str(self._budget.until), "until": self._until}

    def count(self) -> None:
        """One more evaluation has been paid for."""
        now = time.time()
        self._longest_gap = max(self._longest_gap, now - (self._last or now))
        self._first, self._last = self._first or now, now
        self._done += 1

    @property
    def pace(self) -> float | None:
        """Seconds an evaluation, without the start-up, and without the longest wait: an outage
        would else pass for a slow server, and end the night hours early."""
        if self._done < 3:
            return None
        return (self._last - self._first - self._longest_gap) / (self._done - 2)

    def seconds_left(self) -> float:
        whole = self.deadline - self._began + self._used_before
        reserve = min(MARGIN * self._audit * (self.pace or 0), max(whole / 2, 0))
        return self.deadline - reserve - time.time()

    def money_left(self, cost: float, each: float) -> float:
        """`each` is the most that one evaluation is expected to cost."""
        money = self._budget.cost or math.inf
        return money - cost - min(self._audit * each, money / 2)

    def why_lost(self) -> str | None:
        """Why time ran out with little or nothing done, if it did."""
        if self.deadline <= self._began:
            return "the night's time was up before this run began; see `budget`"
        silence = time.time() - (self._last or self._began)
        long = max(3 * self._longest_gap, min(SILENT_SECONDS, (self.deadline - self._began) / 2))
        if silence > long:
            return f"no evaluation came back in the last {duration(silence)} of the night's time"
        return None

    def spent(self, cost: float) -> bool:
        """With nothing held back, as after the audit."""
        return time.time() >= self.deadline or cost >= (self._budget.cost or math.inf)

    def share_used(self, cost: float) -> float:
        used = self.record()["used"]
        by_clock = used / max(self.deadline - self._began + self._used_before, 1e-9)
        return float(max(by_clock, cost / (self._budget.cost or math.inf)))
