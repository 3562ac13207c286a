"""Start or resume the search that a queue file declares, and watch over it until it ends."""

import asyncio
import signal
import time
from contextlib import closing
from pathlib import Path

from searcher import stopping
from searcher.address import pinned
from searcher.announcing import announce
from searcher.edits import Edits
from searcher.locking import sole_run
from searcher.plan import Plan, load_plan
from searcher.scheduler import Scheduler
from searcher.session import open_session
from searcher.store.database import Database
from searcher.views.searches import Log
from searcher.watching import Watcher
from visits.errors import InputError, RunError

POLL_SECONDS = 0.25
EDIT_GRACE_SECONDS = 30.0


def run_search(path: Path, watcher: Watcher) -> Log:
    """Returns when the search has ended, or `stop`, SIGINT or SIGTERM has stopped it."""
    run = _Run(load_plan(path, watcher.notify), watcher)
    address, file = run.plan.address, run.plan.file.path
    log, locked = Log(file, address), False
    try:
        with sole_run(address), pinned(file, address), closing(run.database):
            locked = True
            asyncio.run(run.supervise())
    except (InputError, RunError) as error:
        if locked:
            announce(run.plan, log, str(error), watcher.notify)
        raise
    announce(run.plan, log, None, watcher.notify)
    return log


class _Run:
    def __init__(self, plan: Plan, watcher: Watcher) -> None:
        self.plan, self._watcher = plan, watcher
        self.database = Database(plan.address.database)
        self._edits = Edits(plan.file.path, watcher.notify)
        self._scheduler: Scheduler | None = None
        self._stop = False

    async def supervise(self) -> None:
        for number in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(number, self._request_stop)
        stopping.forget_requests(self.database, self.plan.address.name)
        last_good = None
        while not self._stop:
            self._scheduler = None
            try:
                edited = await self._search_until_edited()
            except (InputError, RunError) as error:
                if last_good is None or self._scheduler:
                    raise
                self._edits.refuse(error)  # It names a model that cannot be reached.
                self.plan, last_good = last_good, None
                continue
            if edited is None:
                return
            self._watcher.notify("The queue file was edited; going on with the new one.")
            self.plan, last_good = edited, self.plan

    def _request_stop(self) -> None:
        self._stop = True

    async def _search(self) -> None:
        began = time.time()
        async with open_session(self.plan, self.database) as session:
            self._scheduler = Scheduler(session, self._watcher, began)
            await self._scheduler.search()

    async def _search_until_edited(self) -> Plan | None:
        search, edited = asyncio.create_task(self._search()), None
        try:
            while not (self._stop or edited) and (not search.done() or self._edits.settling()):
                if search.done():
                    search.result()
                    await asyncio.sleep(POLL_SECONDS)
                await asyncio.wait([search], timeout=POLL_SECONDS)
                self._stop |= stopping.is_requested(self.database, self.plan.address.name)
                edited = self._edits.new_plan(self.plan)
        finally:
            if edited and self._scheduler:
                self._scheduler.grace = EDIT_GRACE_SECONDS
            search.cancel()
            await asyncio.wait([search])
        if not search.cancelled():
            search.result()
        return edited
