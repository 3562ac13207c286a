"""The store in a SQLite file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from searcher.store.backend import new_engine
from visits.errors import InputError, RunError

_CAUSES = {
    "SQLITE_FULL": "the disk is full; make room, and run the command again",
    "SQLITE_IOERR": "the disk is full or failing; make room, and run the command again",
    "SQLITE_READONLY": "it is read-only",
    "SQLITE_CANTOPEN": "it cannot be opened",
    "SQLITE_CORRUPT": "it is damaged",
    "SQLITE_BUSY": "another program keeps it locked",
}


class Sqlite:
    def __init__(self, url: URL) -> None:
        self._path = path = Path(url.database or "")
        self.engine = new_engine(url, timeout=60, isolation_level=None)

        @event.listens_for(self.engine, "do_connect")
        def choose_mode(_: Any, __: Any, arguments: list[str], options: dict[str, Any]) -> None:
            # Even a reader makes WAL's side files, unless it is told that nothing can change.
            writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
            frozen = not writable and not os.access(f"{path}-wal", os.F_OK)
            arguments[0] = path.absolute().as_uri() + "?mode=ro&immutable=1" * frozen
            options["uri"] = True

        @event.listens_for(self.engine, "connect")
        def set_up(connection: Any, _: Any) -> None:
            for pragma in "synchronous=NORMAL", "foreign_keys=ON":
                connection.execute(f"PRAGMA {pragma}")

    def exists(self) -> bool:
        with self._explaining_files():
            return self._path.exists() and self._path.stat().st_size > 0

    def create(self) -> None:
        with self._explaining_files():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(0o600)  # SQLite gives its side files the permissions of this one.

    def adopt(self, writer: Connection) -> None:
        with self._explaining_files():
            for path in (Path(f"{self._path}{ending}") for ending in ("", "-wal", "-shm")):
                with suppress(FileNotFoundError):
                    if path.stat().st_mode & 0o077:
                        path.chmod(0o600)
        with writer.begin():
            writer.exec_driver_sql("PRAGMA journal_mode=WAL")

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def begin_writing(self, connection: Connection) -> None:
        # A transaction that reads first and writes later would fail at once under WAL.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def migrating(self, connection: Connection) -> Iterator[None]:
        # With foreign keys on, rebuilding a table would delete the rows that refer to it.
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        try:
            self.begin_writing(connection)
            yield
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise RunError("the database has broken references, and was left as it was")
            connection.commit()
        finally:
            connection.rollback()
            connection.exec_driver_sql("PRAGMA foreign_keys=ON")

    def explain(self, error: DBAPIError) -> InputError | RunError:
        code = getattr(error.orig, "sqlite_errorname", type(error.orig).__name__)
        if code == "SQLITE_NOTADB":
            return InputError("this is not a SQLite database; name another `database`", self._path)
        cause = next((cause for name, cause in _CAUSES.items() if code.startswith(name)), code)
        return RunError(f"{self._path}: cannot use the database: {cause}")

    @contextmanager
    def _explaining_files(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"{self._path}: cannot use the database: {error.strerror}") from None
