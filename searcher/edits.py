"""Notice edits of the queue file during the night."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from visits.errors import InputError, RunError

if TYPE_CHECKING:
    from searcher.plan import Plan

SETTLE_SECONDS = 1.0
"""A file must stay the same for this long before it is read, as editors save in steps."""


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


class Edits:
    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        self._path, self._notify = path, notify
        self._seen = self._handled = _content(path)
        self._taken_up = [self._seen]
        self._seen_at = 0.0

    def settling(self) -> bool:
        """The file has changed, and the change has been neither taken up nor refused."""
        if (content := _content(self._path)) != self._seen:
            self._seen, self._seen_at = content, time.monotonic()
        return self._seen != self._handled

    def new_plan(self, current: "Plan") -> "Plan | None":
        """The edited queue, once it has settled and if it is sound."""
        from searcher.plan import load_plan

        if not self.settling() or time.monotonic() < self._seen_at + SETTLE_SECONDS:
            return None
        self._handled = self._seen
        if self._seen == (in_force := self._taken_up[-1]):
            return None
        try:
            lost = in_force.removeprefix(self._seen)
            if in_force.startswith(self._seen) and lost.strip():
                cause = "its end is missing; if you meant that, add a comment at the end"
                raise InputError(cause, self._path)
            plan = load_plan(self._path, self._notify)
            if plan.address != current.address:
                raise InputError("`name` and `database` cannot change while it runs", self._path)
        except (InputError, RunError) as error:
            self._refuse(error)
            return None
        self._taken_up.append(self._seen)
        return plan

    def take_back(self, error: Exception, count: int = 1) -> None:
        """The last plans given out could not be run."""
        del self._taken_up[-count:]
        self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        self._notify(f"The edit was not taken up, and the last good queue stays in force. {error}")
