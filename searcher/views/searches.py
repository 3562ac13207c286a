"""Find a search in the store, for the other views to read."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from copy import copy
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, select

from searcher.address import Address, address_of, pinned_address, queue_path, read_queue_file
from searcher.locking import is_running
from searcher.store.database import Database
from searcher.store.tables import configs, searches
from visits.errors import InputError, RunError

Json = dict[str, Any]


class NotFound(InputError):
    """The log has no such thing, or not yet."""


class Log:
    """The log of one queue file. It never creates a database."""

    def __init__(self, queue: Path, address: Address | None = None) -> None:
        queue = queue_path(queue)
        if address is None and (pin := pinned_address(queue)):
            with suppress(InputError, RunError):  # A killed run's pin may name a server long gone.
                address = pin if is_running(pin) else None
        self.address = address or address_of(read_queue_file(queue))
        self.files = queue.resolve(), Path(self.address.database.database or "")
        self._held: list[Connection | None] = []

    def protect_inputs(self, out: Path | None) -> None:
        if not (out and out.exists()):
            return
        queue = self.files[0]
        visits = read_queue_file(queue).data.get("visits")
        table = visits.get("path") if isinstance(visits, dict) else visits
        if out.resolve() in (*self.files, (queue.parent / Path(str(table)).expanduser()).resolve()):
            cause = "--out would overwrite the queue file, its visits or its database"
            raise InputError(cause, out)

    @contextmanager
    def snapshot(self) -> Iterator["Log"]:
        """This log at one moment, however many views read it."""
        with self.reading() as connection:
            still = copy(self)
            still._held = [connection]
            yield still

    @contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """A snapshot of the store, or None if there is no store yet."""
        if self._held:
            yield self._held[0]
            return
        # Opened anew each time, as a service may outlive the file.
        with closing(Database(self.address.database)) as database:
            if database.exists():
                with database.reading() as connection:
                    yield connection
            else:
                yield None

    @contextmanager
    def latest(self, search_id: int | None = None) -> Iterator[tuple[Connection, Row[Any]]]:
        """A snapshot of the store, and the search with this id, or else the queue's latest."""
        missing = NotFound(f"the search '{self.address.name}' has not run yet; start it with `run`")
        chosen = searches.c.name == self.address.name
        if search_id is not None:
            missing, chosen = (
                NotFound(f"there is no search {search_id}"),
                searches.c.id == search_id,
            )
        with self.reading() as connection:
            named = select(searches).where(chosen).order_by(searches.c.run_at.desc())
            if connection is None or (search := connection.execute(named).first()) is None:
                raise missing
            yield connection, search


def is_replaced(connection: Connection, search: Row[Any]) -> bool:
    """Another search of its name has run since, as after an edit of the objective."""
    later = select(searches.c.id).where(
        searches.c.name == search.name, searches.c.run_at > search.run_at
    )
    return connection.scalar(later.limit(1)) is not None


def config_names(connection: Connection, search: Row[Any], config_id: int) -> dict[str, str]:
    names = connection.execute(
        select(configs.c.names).where(configs.c.id == config_id)
    ).scalar_one()
    return declared(search.definition["knobs"], names)


def declared(knobs: list[str], names: dict[str, str]) -> dict[str, str]:
    """A config as the user knows it: without the knobs that the queue leaves at their defaults."""
    return {knob: names[knob] for knob in knobs if knob in names}


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
