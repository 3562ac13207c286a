"""Where a queue's log lives. Reading the log needs no more of the queue file than this."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from knobs.yaml_file import YamlFile, read_yaml
from visits.errors import InputError

DEFAULT_NAME = "search"
DEFAULT_DATABASE = "sqlite:///trials.db"


@dataclass(frozen=True)
class Address:
    name: str
    database: URL


def queue_path(path: Path) -> Path:
    return path / "queue.yaml" if path.is_dir() else path


def _pin(queue: Path) -> Path:
    return queue.with_name(f".{queue.name}.running")


@contextmanager
def pinned(queue: Path, address: Address) -> Iterator[None]:
    """Keep the address beside the queue during a run, so that a broken edit cannot hide the log."""
    url = address.database.render_as_string(hide_password=False)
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
    return Address(name, make_url(url))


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
    if (
        url is None
        or url.database in (None, "", ":memory:")
        or url != URL.create("sqlite", database=url.database)
    ):
        raise file.error(f"expected a URL such as {DEFAULT_DATABASE}", ["database"])
    try:
        path = (file.path.parent / Path(url.database or "").expanduser()).resolve()
        if path.is_dir():
            raise file.error(f"{path} is a folder, not a file", ["database"])
    except (OSError, RuntimeError, ValueError):
        raise file.error("this is not a usable path", ["database"]) from None
    return Address(str(name), url.set(database=str(path)))
