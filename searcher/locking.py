"""One run to a search. The lock is the operating system's, so a dead run's lock frees itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from searcher.address import Address
from visits.errors import RunError
from visits.keys import content_key


def _path(address: Address) -> Path:
    return Path(f"{address.database.database}.{content_key(address.name)[:8]}.lock")


@contextmanager
def sole_run(address: Address) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        held = FileLock(_path(address), mode=0o600).acquire(timeout=0.5)
    except Timeout:
        raise RunError(f"the search '{address.name}' is already running") from None
    except OSError as error:
        raise RunError(f"{error.filename}: cannot write here: {error.strerror}") from None
    with held:
        yield


def is_running(address: Address) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(_path(address), mode=0o600).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return False  # No run could take the lock here either.
