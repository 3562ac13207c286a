"""Start or resume the search that a queue file declares."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from knobs.yaml_file import YamlFile
from searcher.address import address_of, pinned, queue_path, read_queue_file
from searcher.edits import Edits
from searcher.locking import AlreadyRunning, claimed, lock_writer
from searcher.stopping import forget_requests
from searcher.views.searches import Log
from searcher.watching import Watcher
from visits.errors import InputError, RunError


def run_search(path: Path, watcher: Watcher, interrupted: Callable[[], bool]) -> Log:
    """Returns when the search has ended, or `stop` or `interrupted` has stopped it."""
    edits = Edits(queue_path(path), watcher.notify)  # First, so that it misses none.
    file = read_queue_file(path)
    address = address_of(file)
    log, run = Log(file.path, address), None
    try:
        with claimed(address) as database, pinned(file.path, address):
            # An unusable database fails again below, where `on_finish` gets to hear of it.
            with suppress(InputError, RunError):
                if database.exists():
                    forget_requests(database, address.name)
            # These take a while, during which `stop` and a second `run` must see this one.
            from searcher.plan import plan_of
            from searcher.running import Run

            plan = plan_of(file, watcher.notify)
            run = Run(plan, database, watcher, edits, interrupted)
            lock_writer(database, address)
            run.supervise()
    except Exception as error:
        if run or not isinstance(error, AlreadyRunning):
            _announce(run.plan.file if run else file, log, error, watcher)
        raise
    _announce(run.plan.file, log, None, watcher)
    return log


def _announce(file: YamlFile, log: Log, fault: Exception | None, watcher: Watcher) -> None:
    from searcher.announcing import announce
    from searcher.faults import cause_of

    announce(file, log, cause_of(fault) if fault else None, watcher.notify)
