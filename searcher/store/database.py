"""Open the database, bring it up to date, and hand out transactions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Executable, Row, inspect, text
from sqlalchemy.exc import DBAPIError

from searcher.address import is_file, shown
from searcher.store.backend import Backend, Unreachable
from searcher.store.tables import REVISION
from visits.errors import InputError


class Database:
    """Nothing is created until the first write. Once a server is lost, all use fails until
    `close`: a run's lock went with the connection, and its last commit may not have arrived."""

    def __init__(self, url: URL) -> None:
        self._place, self._backend = shown(url), _backend(url)
        self.dialect = self._backend.engine.dialect.name
        self._writer: Connection | None = None
        self._current = False
        self._lost: str | None = None

    def exists(self) -> bool:
        with self._explaining():
            return self._backend.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot, which neither waits for a writer nor delays one."""
        with self._explaining():
            self._upgrade()
            with self._backend.engine.connect() as connection:
                self._backend.begin_reading(connection)
                yield connection

    def look_up(self, query: Executable, parameters: Mapping[str, Any]) -> Row[Any] | None:
        """The first row. One statement needs no snapshot, so it borrows the writer's connection."""
        if self._writer is None:
            with self.reading() as connection:
                return connection.execute(query, parameters).first()
        with self._explaining(), self._writer.begin():
            return self._writer.execute(query, parameters).first()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Always on the same connection."""
        with self._explaining(), (writer := self._open_writer()).begin():
            self._backend.begin_writing(writer)
            yield writer

    def add(self, insert: Executable, row: Mapping[str, Any]) -> int | None:
        """Commit one row, and return its id if it was new. One statement needs no turn."""
        with self._explaining(), (writer := self._open_writer()).begin():
            done = writer.execute(insert, row, execution_options={"preserve_rowcount": True})
            key = done.inserted_primary_key if done.rowcount else None
        return key[0] if key else None

    def close(self) -> None:
        """The next use opens it anew."""
        if self._writer is not None:
            self._writer.close()
        self._writer = self._lost = None
        self._backend.engine.dispose()

    def _open_writer(self) -> Connection:
        if self._writer is None:
            self._backend.create()
            self._upgrade()
            writer = self._backend.engine.connect()
            self._backend.adopt(writer)
            self._writer = writer
        return self._writer

    def _upgrade(self) -> None:
        """Nothing is changed until the database is known to be ours."""
        if self._current:
            return
        with self._backend.engine.connect() as connection:
            tables, found = set(inspect(connection).get_table_names()), None
            if tables >= {"alembic_version", "searches", "knob_values"}:
                found = connection.scalar(text("SELECT version_num FROM alembic_version"))
            if tables and not found:
                cause = "another program wrote this database; name another `database`"
                raise InputError(cause, self._place)
            if found != REVISION:
                from searcher.store.migrating import knows, migrate

                if found and not knows(found):
                    cause = "a newer scribe-search wrote this database"
                    raise InputError(f"{cause}; upgrade, or name another `database`", self._place)
                with self._backend.migrating(connection):
                    migrate(connection)
        self._current = True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        if self._lost:
            raise Unreachable(self._lost)
        try:
            yield
        except DBAPIError as error:
            fault = self._backend.explain(error)
            if isinstance(fault, Unreachable):
                self._lost = str(fault)
            raise fault from None


def _backend(url: URL) -> Backend:
    if is_file(url):
        from searcher.store.sqlite import Sqlite

        return Sqlite(url)
    from searcher.store.postgres import Postgres

    return Postgres(url)
