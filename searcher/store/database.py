"""Open the database, bring it up to date, and hand out transactions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from searcher.store.tables import REVISION
from visits.errors import InputError, RunError

_CAUSES = {
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "the disk is full or failing",
    "SQLITE_READONLY": "it is read-only",
    "SQLITE_CANTOPEN": "it cannot be opened",
    "SQLITE_CORRUPT": "it is damaged",
    "SQLITE_BUSY": "another program keeps it locked",
}


class Database:
    """Nothing is created until the first write."""

    def __init__(self, url: URL) -> None:
        self.path = Path(url.database or "")
        self._engine = _sqlite_engine(url)
        self._writer: Connection | None = None
        self._current = False

    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot, which neither waits for a writer nor delays one."""
        with self._explaining():
            self._upgrade()
            with self._engine.connect() as connection:
                connection.exec_driver_sql("BEGIN")
                yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._explaining():
            if self._writer is None:
                self._create()
                self._upgrade()
                self._make_private()
                self._writer = self._engine.connect()
            with self._writer.begin():
                # A transaction that reads first and writes later would fail at once under WAL.
                self._writer.exec_driver_sql("BEGIN IMMEDIATE")
                yield self._writer

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
            self._writer = None
        self._engine.dispose()

    def _create(self) -> None:
        with self._explaining_files():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)  # SQLite gives its side files the permissions of this one.

    def _make_private(self) -> None:
        with self._explaining_files():
            for path in (Path(f"{self.path}{ending}") for ending in ("", "-wal", "-shm")):
                with suppress(FileNotFoundError):
                    if path.stat().st_mode & 0o077:
                        path.chmod(0o600)

    def _upgrade(self) -> None:
        """Nothing is changed, not even the journal mode, until the file is known to be ours."""
        if self._current:
            return
        with self._engine.connect() as connection:
            tables, found = set(inspect(connection).get_table_names()), None
            if tables >= {"alembic_version", "searches", "knob_values"}:
                found = connection.scalar(text("SELECT version_num FROM alembic_version"))
            if tables and not found:
                cause = "another program wrote this database; name another `database`"
                raise InputError(cause, self.path)
            if found != REVISION:
                from searcher.store.migrating import knows, migrate

                if found and not knows(found):
                    cause = "a newer scribe-search wrote this database"
                    raise InputError(f"{cause}; upgrade, or name another `database`", self.path)
                migrate(connection)
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        self._current = True

    @contextmanager
    def _explaining_files(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"{self.path}: cannot write the database: {error.strerror}") from None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """A database's own error text may quote a row, so only its code is passed on."""
        try:
            yield
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorname", type(error.orig).__name__)
            if code == "SQLITE_NOTADB":
                cause = "this is not a SQLite database; name another `database`"
                raise InputError(cause, self.path) from None
            cause = next((c for name, c in _CAUSES.items() if code.startswith(name)), code)
            raise RunError(f"{self.path}: cannot use the database: {cause}") from None


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        hide_parameters=True,
        json_serializer=partial(json.dumps, allow_nan=False, separators=(",", ":")),
        connect_args={"timeout": 60, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: Any) -> None:
        for pragma in "synchronous=NORMAL", "foreign_keys=ON":
            connection.execute(f"PRAGMA {pragma}")

    return engine
