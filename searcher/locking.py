"""One run to a search. The lock is the operating system's or the database server's, so a dead
run's lock frees itself."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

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
    """The database to write to."""
    with claimed(address) as database:
        lock_writer(database, address)
        yield database


@contextmanager
def claimed(address: Address) -> Iterator[Database]:
    """Hold the search without creating its database. Call `lock_writer` before searching."""
    claim = _claim_file if is_file(address.database) else _claim_on_server
    with claim(address), closing(Database(address.database)) as database:
        yield database


def lock_writer(database: Database, address: Address) -> None:
    """This creates the database. A server ties a second lock to the very connection that writes,
    so a run that has lost the one cannot use the other."""
    if is_file(address.database):
        with database.writing():
            return
    lock_on_server(database, address.name)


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

    with _connection_to(address) as connection:
        return any(is_locked(connection, name) for name in (_claim_name(address), address.name))


@contextmanager
def _claim_on_server(address: Address) -> Iterator[None]:
    from searcher.store.postgres import is_locked, take_lock

    with _connection_to(address) as connection:
        # A run that has had to reconnect holds only its writer's lock.
        _insist(lambda: take_lock(connection, _claim_name(address)), address.name)
        _insist(lambda: not is_locked(connection, address.name), address.name)
        yield


def _claim_name(address: Address) -> str:
    return content_key("claim", address.name)


@contextmanager
def _connection_to(address: Address) -> Iterator[Connection]:
    """Unlike those of a `Database`, it makes no tables."""
    from searcher.store.postgres import Postgres

    server = Postgres(address.database)
    try:
        connection = server.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            server.adopt(connection)  # So that the server soon notices if this machine goes.
            yield connection
        finally:
            connection.invalidate()  # Closing would fail if the server had dropped it meanwhile.
    except DBAPIError as error:
        raise server.explain(error) from None


@contextmanager
def _claim_file(address: Address) -> Iterator[None]:
    """The file goes with the lock, as do the folders made for it if they are still empty."""
    path = _path(address)
    made = [folder for folder in path.parents if not os.path.lexists(folder)]
    with ExitStack() as stack:

        def take() -> bool:
            stack.callback(os.close, file := _open_for_locking(path))
            # Its last holder may have removed it since it was opened.
            return _flock(file, fcntl.LOCK_EX) and os.fstat(file).st_nlink > 0

        _insist(take, address.name)
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
                for folder in made:
                    folder.rmdir()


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
