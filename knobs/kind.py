"""The extension point for a knob of the built-in pipeline."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from engines.schema import ModelSection
from knobs.space import Value
from visits.schema import Section, nearest, wrong
from visits.types import Visit

S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class Context:
    """What a declared value may refer to."""

    folder: Path
    models: Mapping[str, ModelSection]
    visits: Sequence[Visit]
    notify: Callable[[str], None]
    reserved: frozenset[str] = frozenset()
    """The models that have another job, and so are never chosen by default to write."""
    fixes: Path | None = None
    """The user's additions to the fix library."""

    @property
    def scribe(self) -> str | None:
        """The model that works where a value names none."""
        return next((alias for alias in self.models if alias not in self.reserved), None)

    def section(self, schema: type[S], declared: Any) -> S:
        return schema.model_validate(declared, context={"folder": self.folder})


@dataclass(frozen=True)
class Kind:
    """A knob: how to read one of its values, and which it takes when the queue is silent."""

    parse: Callable[[Any, Context], Value]
    default: Callable[[Context], Any]
    """Returns a value as a queue file would declare it."""
    numeric: bool = False
    step: float | None = None


def one_of(declared: Any, choices: Iterable[str], what: str) -> str:
    """The choice that the user typed, in whatever letter case and with either kind of dash."""
    choices = list(choices)
    if not isinstance(declared, str):
        raise wrong(f"expected the name of {what}; choose from {', '.join(choices)}")
    if declared in choices:
        return str(declared)
    for choice in choices:
        if choice.lower().replace("_", "-") == declared.lower().replace("_", "-"):
            return choice
    raise wrong(f"'{declared}' is not {what}; {nearest(declared, choices)}")
