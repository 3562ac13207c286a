"""Ask a running search to stop. The request goes through the store, so it needs no process id."""

import math
import time
from contextlib import closing

from sqlalchemy import delete, insert, select

from searcher.address import Address
from searcher.locking import is_running
from searcher.store.database import Database
from searcher.store.tables import stops
from visits.errors import RunError

POLL_SECONDS = 0.25
WAIT_SECONDS = 120


def stop_search(address: Address) -> bool:
    """Returns once it has stopped; False if it was not running."""
    if not is_running(address):
        return False
    deadline = math.inf
    with closing(Database(address.database)) as database:
        while is_running(address):
            if time.monotonic() > deadline:
                cause = f"is still running {WAIT_SECONDS} s later"
                raise RunError(f"the search was asked to stop, and {cause}")
            # A run forgets earlier requests as it starts, and a first one has no database yet.
            if database.exists():
                deadline = min(deadline, time.monotonic() + WAIT_SECONDS)
                if not is_requested(database, address.name):
                    with database.writing() as connection:
                        request = {"name": address.name, "created_at": time.time()}
                        connection.execute(insert(stops), request)
            time.sleep(0.1)
    return True


def forget_requests(database: Database, name: str) -> None:
    with database.writing() as connection:
        connection.execute(delete(stops).where(stops.c.name == name))


def is_requested(database: Database, name: str) -> bool:
    with database.reading() as connection:
        return connection.scalar(select(stops.c.id).where(stops.c.name == name)) is not None
