"""Where a queue's log lives. Reading the log needs no more of the queue file than this."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from knobs.yaml_file import YamlFile, read_yaml
from visits.errors import InputError

DEFAULT_NAME = "search"
DEFAULT_DATABASE = "sqlite:///trials.db"
_POSTGRES = "postgresql+psycopg"
_POSTGRES_SCHEMES = "postgresql", "postgres", _POSTGRES
_SECRET_OPTION = re.compile("pass(?!file)|pwd|secret|scram", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    name: str
    database: URL


def is_file(database: URL) -> bool:
    return database.drivername == "sqlite"


def shown(database: URL) -> str:
    """For messages: no password."""
    if is_file(database):
        return database.database or ""
    return _without_secrets(database).set(drivername="postgresql").render_as_string()


def _without_secrets(url: URL) -> URL:
    options = {key: value for key, value in url.query.items() if not _SECRET_OPTION.search(key)}
    return URL.create(url.drivername, url.username, None, url.host, url.port, url.database, options)


def queue_path(path: Path) -> Path:
    return path / "queue.yaml" if path.is_dir() else path


def _pin(queue: Path) -> Path:
    return queue.with_name(f".{queue.name}.running")


@contextmanager
def pinned(queue: Path, address: Address) -> Iterator[None]:
    """Keep the address beside the queue during a run, so that a broken edit cannot hide the log."""
    url = _without_secrets(address.database).render_as_string()
    with suppress(OSError):
        _pin(queue).touch(0o600)
        _pin(queue).write_text(json.dumps([address.name, url]))
    try:
        yield
    finally:
        with suppress(OSError):
            _pin(queue).unlink()


def pinned_address(queue: Path) -> Address | None:
    """It may be left over from a run that was killed."""
    try:
        name, url = json.loads(_pin(queue).read_text())
    except (OSError, ValueError):
        return None
    database = make_url(url)
    if not is_file(database):
        with suppress(InputError):  # The pin holds no password, but the queue file may.
            declared = address_of(read_queue_file(queue)).database
            if _without_secrets(declared) == database:
                database = declared
    return Address(name, database)


def read_queue_file(path: Path) -> YamlFile:
    if not (path := queue_path(path)).exists():
        raise InputError("no such file; name one with --queue, or write one with `init`", path)
    return read_yaml(path)


def address_of(file: YamlFile) -> Address:
    name = file.data.get("name") or DEFAULT_NAME
    try:
        url = make_url(str(file.data.get("database") or DEFAULT_DATABASE))
    except (ArgumentError, ValueError):
        url = None
    if url and url.drivername.lower() in _POSTGRES_SCHEMES:
        return Address(str(name), _server(url, file))
    if (
        url is None
        or url.database in (None, "", ":memory:")
        or url != URL.create("sqlite", database=url.database)
    ):
        cause = f"expected a URL such as {DEFAULT_DATABASE} or postgresql://user@host/name"
        raise file.error(cause, ["database"])
    try:
        path = (file.path.parent / Path(url.database or "").expanduser()).resolve()
        if path.is_dir():
            raise file.error(f"{path} is a folder, not a file", ["database"])
    except (OSError, RuntimeError, ValueError):
        raise file.error("this is not a usable path", ["database"]) from None
    return Address(str(name), url.set(database=str(path)))


def _server(url: URL, file: YamlFile) -> URL:
    # After a bare @, the rest of a password would be taken for the host, and printed.
    options = _without_secrets(url).difference_update_query(["user"]).query
    if "@" in f"{url.host}{url.database}{options}":
        raise file.error("write an @ in a password as %40", ["database"])
    if url.host and "%" in url.host:  # A socket's folder, as libpq spells it.
        url = url._replace(host=None).update_query_dict({"host": unquote(url.host)})
    url = url.set(drivername=_POSTGRES)
    try:
        url.get_dialect()().create_connect_args(url)
    except ArgumentError:
        raise file.error("the hosts and ports in this URL are not valid", ["database"]) from None
    return url
