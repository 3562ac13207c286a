"""Start or resume the search that a queue file declares."""

import asyncio
import math
import signal
import time
from contextlib import closing, suppress
from pathlib import Path

from searcher.locking import sole_run
from searcher.plan import Plan, load_plan
from searcher.scheduler import Scheduler
from searcher.session import open_session
from searcher.store.database import Database
from searcher.watching import Watcher


def run_search(path: Path, watcher: Watcher) -> None:
    """Returns when the search has ended, or SIGINT or SIGTERM has stopped it."""
    plan = load_plan(path, watcher.notify)
    with (
        sole_run(plan.address),
        closing(Database(plan.address.database)) as database,
        suppress(asyncio.CancelledError),
    ):
        asyncio.run(_run(plan, database, watcher))


async def _run(plan: Plan, database: Database, watcher: Watcher) -> None:
    task = asyncio.current_task()
    assert task is not None
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    deadline = time.time() + 3600 * (plan.queue.budget.hours or math.inf)
    async with open_session(plan, database) as session:
        await Scheduler(session, watcher, deadline).search()
