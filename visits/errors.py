"""The ways in which work falls short. No message holds patient text or a key."""

from dataclasses import dataclass
from pathlib import Path


class InputError(Exception):
    """The user's file or argument is wrong. Commands exit with status 2."""

    def __init__(self, cause: str, path: Path | str | None = None, line: int | None = None) -> None:
        self.cause, self.path, self.line = cause, path, line
        place = [str(path)] * (path is not None) + [f"line {line}"] * (line is not None)
        super().__init__(f"{', '.join(place)}: {cause}" if place else cause)


class RunError(Exception):
    """The input is sound but the work cannot go on. Commands exit with status 1."""


class SetUpError(RunError):
    """A model or harness has never worked as it is declared."""


@dataclass(frozen=True, slots=True)
class Unscored:
    """Stands where a reply, note or score should be. It is never 0 and never cached."""

    reason: str
    undefined: bool = False
    """Nothing failed: the metric has no value here, as recall has none with nothing to recall."""
