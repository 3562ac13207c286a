"""One run to a search. The lock is the operating system's or the database server's, so a dead
run's lock frees itself."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from searcher.address import Address, is_file
from searcher.store.database import Database
from visits.errors import RunError
from visits.keys import content_key

GRACE_SECONDS = 0.5
"""`is_running` holds a file's lock for a moment, and a server takes one to see a client go."""


class AlreadyRunning(RunError):
    """Another run holds the search's lock."""


@contextmanager
def sole_run(address: Address) -> Iterator[Database]:
    """The database to write to. A server ties the lock to the very connection that writes, so a
    run that has lost the one cannot use the other."""
    with ExitStack() as stack:
        if is_file(address.database):
            file = _open_for_locking(_path(address))
            stack.callback(os.close, file)
            _insist(lambda: _flock(file, fcntl.LOCK_EX), address.name)
        database = stack.enter_context(closing(Database(address.database)))
        if not is_file(address.database):
            lock_on_server(database, address.name)
        yield database


def lock_on_server(database: Database, name: str) -> None:
    from searcher.store.postgres import take_lock

    with database.writing() as connection:
        _insist(lambda: take_lock(connection, name), name)


def is_running(address: Address) -> bool:
    if not is_file(address.database):
        return _is_locked_on_server(address)
    try:
        with _path(address).open("rb") as file:
            return not _flock(file.fileno(), fcntl.LOCK_SH)
    except OSError:
        return False  # No run of this user's has taken the lock here.


def _is_locked_on_server(address: Address) -> bool:
    from searcher.store.postgres import is_locked

    with closing(Database(address.database)) as database:
        if not database.exists():
            return False
        with database.reading() as connection:
            return is_locked(connection, address.name)


def _insist(take: Callable[[], bool], name: str) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    while not take():
        if time.monotonic() > deadline:
            raise AlreadyRunning(f"the search '{name}' is already running")
        time.sleep(0.05)


def _path(address: Address) -> Path:
    return Path(f"{address.database.database}.{content_key(address.name)[:8]}.lock")


def _open_for_locking(path: Path) -> int:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        raise RunError(f"{error.filename}: cannot write here: {error.strerror}") from None


def _flock(file: int, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise RunError(f"cannot lock a file beside the database: {error.strerror}") from None
    return True
