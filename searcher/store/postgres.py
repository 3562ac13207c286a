"""The store on a PostgreSQL server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from engines.extras import require
from searcher.address import shown
from searcher.store.backend import Unreachable, new_engine
from visits.errors import InputError, RunError
from visits.keys import content_key

# Either side notices within about a minute that the other's machine has gone.
_CLIENT_SETTINGS = {
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
    "fallback_application_name": "scribe-search",
}
_SERVER_SETTINGS = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10;"
    " SET tcp_keepalives_count = 3; SET tcp_user_timeout = 60000"
)
_HOLDER = text(
    "SELECT pid FROM pg_locks JOIN pg_database ON pg_database.oid = database"
    " WHERE datname = current_database() AND locktype = 'advisory' AND granted"
    " AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = :key"
)
# libpq gives no code for a failure to connect, only words.
_REFUSALS = {
    "no password supplied": "the server wants a password; put it in PGPASSWORD or ~/.pgpass",
    "password authentication failed": "the server refused this user and password",
    "authentication failed": "the server refused this user",
    "pg_hba.conf": "the server's pg_hba.conf does not admit this user from this machine",
    'role "': "the server has no such user, or does not let it log in",
    'FATAL:  database "': "the server has no such database; make it with `createdb`",
    "permission denied for database": "this user may not connect to this database",
    "certificate": "a TLS certificate is missing or was refused",
    "does not support SSL": "the server does not offer TLS",
    "invalid ": "an option in the URL is not valid",
    "bad value": "an option in the URL is not valid",
}
_CAUSES = {
    "25006": "it is read-only",
    "3F000": "the search path names no schema that this user may use",
    "42501": "this user lacks a privilege; make it the database's owner",
    "53100": "the server's disk is full",
}


class Postgres:
    def __init__(self, url: URL) -> None:
        require("psycopg", "postgres")
        self._place = shown(url)
        wait = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 10)}
        defaults = {k: v for k, v in (_CLIENT_SETTINGS | wait).items() if k not in url.query}
        self.engine = new_engine(url, client_encoding="utf8", **defaults)

    def exists(self) -> bool:
        with self.engine.connect() as connection:
            return bool(inspect(connection).get_table_names())

    def create(self) -> None:
        with self.engine.connect() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            cause = f"{encoding} cannot hold every note; make the database with `createdb -E UTF8`"
            raise InputError(cause, self._place)

    def adopt(self, writer: Connection) -> None:
        with writer.begin():
            writer.exec_driver_sql(_SERVER_SETTINGS)

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_key(connection)})")

    @contextmanager
    def migrating(self, connection: Connection) -> Iterator[None]:
        self.begin_writing(connection)
        yield
        connection.commit()

    def explain(self, error: DBAPIError) -> InputError | RunError:
        code = getattr(error.orig, "sqlstate", None)
        if error.connection_invalidated:
            cause = "lost the connection to the database; what was committed is safe"
            return Unreachable(f"{self._place}: {cause}")
        if code or error.statement:
            cause = _CAUSES.get(code or "", type(error.orig).__name__)
            return RunError(f"{self._place}: cannot use the database: {cause}")
        for words, cause in _REFUSALS.items():
            if words in str(error.orig):
                return InputError(cause, self._place)
        cause = "cannot connect to the database server; check that it runs, and the host and port"
        return Unreachable(f"{self._place}: {cause}")


def take_lock(connection: Connection, name: str) -> bool:
    """It lasts as long as the connection."""
    key = _key(connection, name)
    return bool(connection.exec_driver_sql(f"SELECT pg_try_advisory_lock({key})").scalar())


def is_locked(connection: Connection, name: str) -> bool:
    return connection.scalar(_HOLDER, {"key": _key(connection, name)}) is not None


def _key(connection: Connection, *names: str) -> int:
    """Advisory locks span a database, whose schemas may each hold a store."""
    return int(content_key(connection.dialect.default_schema_name, *names)[:15], 16)
