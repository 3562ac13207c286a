"""Wait for a database server that went away during the night."""

import asyncio
import time
from collections.abc import Callable

from searcher.locking import AlreadyRunning, lock_on_server
from searcher.store.backend import Unreachable
from searcher.store.database import Database

WAIT_SECONDS = 1800
STALE_LOCK_SECONDS = 90
"""After a cut in the network, the server takes a minute to free the lost connection's lock."""


async def reconnect(database: Database, name: str, stopped: Callable[[], bool]) -> None:
    """Returns with the search's lock held again, or when `stopped`."""
    began = away_at = time.monotonic()
    while not stopped():
        database.close()
        try:
            lock_on_server(database, name)
            return
        except Unreachable as error:
            if (away_at := time.monotonic()) - began > WAIT_SECONDS:
                waited = f"Gave up after {WAIT_SECONDS // 60} minutes; `run` resumes the search"
                raise Unreachable(f"{error}. {waited}") from None
        except AlreadyRunning:
            if time.monotonic() - away_at > STALE_LOCK_SECONDS:
                raise
        await asyncio.sleep(1)
