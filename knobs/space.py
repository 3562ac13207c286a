"""The search space: knobs, their values, and the configs that they span."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from visits.keys import content_key

Config = tuple[int, ...]
"""For each knob of the space, the index of its value. All zeros is the baseline."""


@dataclass(frozen=True)
class Value:
    name: str
    spec: Any = None
    """The value as a queue file would declare it, needing no other file where that can be."""
    setting: Any = None
    """What the pipeline or harness is given."""
    content: Any = None
    """All that shapes its output, apart from the weights of `models`."""
    models: tuple[str, ...] = ()
    """The aliases of the models that it calls."""
    control: bool = False
    """A yardstick that cannot be deployed: beside any other value, it is not searched."""


@dataclass(frozen=True)
class Range:
    """The numbers that a knob may take, and how to make a value of one."""

    low: float
    high: float
    step: float | None
    log: bool
    make: Callable[[str], Value]

    def holds(self, typed: Any) -> bool:
        try:
            return self.low <= float(typed) <= self.high
        except (TypeError, ValueError):
            return False

    def spell(self, number: float) -> str:
        """The name of the nearest value. Without a step, three digits keep names short."""
        if self.step:
            number = self.low + round((number - self.low) / self.step) * self.step
        else:
            span = number if self.log else self.high - self.low
            number = round(number, 2 - math.floor(math.log10(span)))
        return f"{min(max(number, self.low), self.high):.12g}"


@dataclass
class Knob:
    name: str
    values: list[Value]
    """The first is the baseline. A knob with a range gains values as they are drawn."""
    range: Range | None = None
    controls: list[Value] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._indices = {value.name: index for index, value in enumerate(self.values)}

    def find(self, name: str) -> int | None:
        return self._indices.get(name)

    def add(self, value: Value) -> int:
        """The index of the value with this name, which is added if it is new."""
        if value.name not in self._indices:
            self._indices[value.name] = len(self.values)
            self.values.append(value)
        return self._indices[value.name]

    def keep_first(self, count: int) -> None:
        while len(self.values) > count:
            del self._indices[self.values.pop().name]

    def draw(self, number: float) -> int:
        """The index of the value nearest to a number of this knob's range."""
        assert self.range is not None
        return self.add(self.range.make(self.range.spell(number)))


@dataclass(frozen=True, slots=True)
class Move:
    """Set one knob to one value."""

    knob: int
    value: int

    def on(self, config: Config) -> Config:
        return (*config[: self.knob], self.value, *config[self.knob + 1 :])


@dataclass
class Space:
    knobs: list[Knob]
    fixed: dict[str, Value] = field(default_factory=dict)
    """The pipeline's other knobs, at their defaults."""
    excluded: list[dict[int, frozenset[int]]] = field(default_factory=list)
    """Combinations that must never run: in each, a knob's index and its values that match."""

    @property
    def baseline(self) -> Config:
        return (0,) * len(self.knobs)

    def allows(self, config: Config) -> bool:
        return not any(
            all(config[knob] in values for knob, values in rule.items()) for rule in self.excluded
        )

    def moves(self, config: Config) -> Iterator[Move]:
        """Every allowed one-knob change to a value that is known so far."""
        for index, knob in enumerate(self.knobs):
            for value in range(len(knob.values)):
                move = Move(index, value)
                if value != config[index] and self.allows(move.on(config)):
                    yield move

    def names(self, config: Config) -> dict[str, str]:
        return {k.name: k.values[i].name for k, i in zip(self.knobs, config, strict=True)}

    def values(self, config: Config) -> dict[str, Value]:
        """The value of every knob, the fixed ones too."""
        return self.fixed | {k.name: k.values[i] for k, i in zip(self.knobs, config, strict=True)}

    def all_values(self) -> Iterator[tuple[str, Value]]:
        yield from self.fixed.items()
        yield from ((knob.name, value) for knob in self.knobs for value in knob.values)


def fingerprint(knob: str, value: Value, weights: Mapping[str, str]) -> str:
    """Changes whenever the value could give other output. `weights` is by model alias."""
    return content_key(knob, value.name, value.content, [weights[m] for m in value.models])
