"""Watch over a search until it ends, through edits of its queue and outages of its store."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from engines.vllm.fleet import Fleet
from searcher import stopping
from searcher.edits import Edits
from searcher.limits import Limits
from searcher.plan import Plan
from searcher.reconnecting import reconnect
from searcher.scheduler import Scheduler
from searcher.session import Session, open_session
from searcher.states import State
from searcher.stopping import POLL_SECONDS
from searcher.store.backend import Unreachable
from searcher.store.database import Database
from searcher.watching import Watcher
from visits.errors import InputError, RunError, SetUpError

EDIT_GRACE_SECONDS = 30.0
RETRY_SECONDS = 2.0


class Run:
    def __init__(
        self,
        plan: Plan,
        database: Database,
        watcher: Watcher,
        edits: Edits,
        interrupted: Callable[[], bool],
    ) -> None:
        self.plan = self._last_good = plan
        self._before_edits: list[Plan] = []
        self._remark: str | None = None
        self.database, self._watcher = database, watcher
        self._edits, self._interrupted = edits, interrupted
        self._scheduler: Scheduler | None = None
        self._clock: dict[str, Any] | None = None
        self._requested = False

    def supervise(self) -> None:
        if not self._is_asked_to_stop():
            asyncio.run(self._supervise())

    async def _supervise(self) -> None:
        while not self._must_stop():
            try:
                await self._search_through_edits()
                return
            except Unreachable as error:
                self._watcher.notify(f"{error}. Waiting for it.")
                await reconnect(self.database, self.plan.address.name, self._must_stop)

    async def _search_through_edits(self) -> None:
        fleet = Fleet(self._watcher.notify)
        try:
            while not self._must_stop():
                try:
                    if not (edited := await self._search_until_edited(fleet)):
                        return
                    self._watcher.notify("The queue file was edited; going on with the new one.")
                    self.plan = edited
                except (InputError, SetUpError) as error:
                    if not self._take_back(error):
                        raise
        finally:
            await fleet.close()

    def _take_back(self, error: Exception) -> bool:
        """Servers and harnesses start when first called, so a typo may show only then. The budget
        stays as last written, since it is never to blame."""
        blameless = {"budget", "queue", "on_finish", "seed", "policy", "lookahead"}
        failed = self.plan.queue.model_dump(exclude=blameless)
        count = 0
        while self._before_edits:
            plan, count = self._before_edits.pop(), count + 1
            if plan.queue.model_dump(exclude=blameless) != failed:
                queue = plan.queue.model_copy(update={"budget": self.plan.queue.budget})
                self.plan = self._last_good = replace(plan, queue=queue)
                self._edits.take_back(error, count)
                self._remark = f"an edit of the queue was taken back: {error}"
                return True
        return False

    def _must_stop(self) -> bool:
        return self._requested or self._interrupted()

    def _is_asked_to_stop(self) -> bool:
        self._requested |= stopping.is_requested(self.database, self.plan.address.name)
        return self._must_stop()

    async def _search(self, fleet: Fleet) -> None:
        began, self._scheduler = time.time(), None
        async with AsyncExitStack() as stack:
            session = await self._open(stack, fleet)
            if session.plan is not self._last_good:
                self._before_edits.append(self._last_good)
                self._remark = None
            self.plan = self._last_good = session.plan
            self._scheduler = Scheduler(session, self._watcher, began, self._clock)
            try:
                await self._scheduler.search(self._remark)
            finally:
                self._clock = self._scheduler.clock()

    async def _open(self, stack: AsyncExitStack, fleet: Fleet) -> Session:
        """An edit that cannot start is to blame only if the last good queue can."""
        began, outage = time.monotonic(), False
        patience = max((m.patience for m in self._last_good.queue.models.values()), default=0)
        budget = self.plan.queue.budget
        deadline = Limits(budget, self._clock or {}, State.RUNNING, time.time(), 0).deadline
        while True:
            try:
                return await stack.enter_async_context(
                    open_session(self.plan, self.database, fleet=fleet)
                )
            except (InputError, RunError) as error:
                if (
                    self.plan is self._last_good
                    or self._clock is None
                    or isinstance(error, Unreachable)
                ):
                    raise
                fault = error
            try:
                session = await stack.enter_async_context(
                    open_session(self._last_good, self.database, fleet=fleet)
                )
            except RunError as error:
                if time.monotonic() > began + patience or isinstance(error, Unreachable):
                    raise
                if time.time() >= deadline:
                    raise RunError(f"the night's time is up. {error}") from None
                if not outage:
                    self._watcher.notify(f"The edit waits for the models. {error}")
                outage = True
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if not outage:
                self._edits.take_back(fault)
                return session
            outage = False  # It may have ended between the two attempts.
            await stack.aclose()

    async def _search_until_edited(self, fleet: Fleet) -> Plan | None:
        search, edited = asyncio.create_task(self._search(fleet)), None
        try:
            while not (edited or self._is_asked_to_stop()) and (
                not search.done() or self._edits.settling()
            ):
                if search.done():
                    search.result()
                    await asyncio.sleep(POLL_SECONDS)
                await asyncio.wait([search], timeout=POLL_SECONDS)
                edited = self._edits.new_plan(self.plan)
            if edited and self._scheduler:
                await self._wind_down(search, self._scheduler)
        finally:
            if self._scheduler:
                self._scheduler.grace = 0
            if not search.cancelling():
                search.cancel()
            await asyncio.gather(search, return_exceptions=True)
        if not search.cancelled():
            search.result()
        return edited

    async def _wind_down(self, search: asyncio.Task[None], scheduler: Scheduler) -> None:
        scheduler.grace = EDIT_GRACE_SECONDS
        search.cancel()
        while not (search.done() or self._is_asked_to_stop()):
            await asyncio.wait([search], timeout=POLL_SECONDS)
