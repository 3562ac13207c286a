"""What the store needs of a kind of database, and what all kinds share."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Dialect, Engine, Text, create_engine
from sqlalchemy.exc import DBAPIError

from engines.calls import UNSTORABLE
from visits.errors import InputError, RunError


class Unreachable(RunError):
    """The database server is away, and may come back."""


class Backend(Protocol):
    engine: Engine

    def exists(self) -> bool:
        """Whether anything has been written."""

    def create(self) -> None: ...

    def adopt(self, writer: Connection) -> None:
        """Set up for writing a database that is known to be ours."""

    def begin_reading(self, connection: Connection) -> None: ...

    def begin_writing(self, connection: Connection) -> None:
        """Writers take turns."""

    def migrating(self, connection: Connection) -> AbstractContextManager[None]:
        """The transaction in which tables may change."""

    def explain(self, error: DBAPIError) -> InputError | RunError:
        """A database's own error text may quote a row, so none of it is passed on."""


def new_engine(url: URL, **connect_args: Any) -> Engine:
    engine = create_engine(
        url,
        hide_parameters=True,
        json_serializer=partial(json.dumps, allow_nan=False, separators=(",", ":")),
        connect_args=connect_args,
    )
    engine.dialect.colspecs = {**engine.dialect.colspecs, Text: _StorableText}
    return engine


class _StorableText(Text):
    """UTF-8 has no lone surrogates and PostgreSQL no NUL. In JSON, both are escaped."""

    def bind_processor(self, dialect: Dialect) -> Callable[[str | None], str | None]:
        return _storable


def _storable(text: str | None) -> str | None:
    if text is None or (text.isascii() and "\0" not in text):
        return text
    return UNSTORABLE.sub("\ufffd", text)
