"""The sections of the queue file that declare a pipeline and its search space."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from engines.cluster import RaySection
from engines.schema import ModelSection
from knobs.harness.schema import ANY_KNOB, HarnessSection
from knobs.kind import Context, Kind
from knobs.locating import under
from knobs.registry import KINDS, SPEECH_KINDS
from knobs.space import Knob, Range, Space, Value
from knobs.yaml_file import Bare
from visits.schema import Section, nearest, wrong
from visits.types import Visit

MAX_KNOBS = 100
MAX_VALUES = 1000


class RangeSection(Section):
    baseline: float | None = None
    low: float = Field(ge=-1e12)
    high: float = Field(le=1e12)
    step: float | None = Field(None, ge=1e-12)
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> "RangeSection":
        if self.low >= self.high:
            raise wrong("`low` must be below `high`", "low")
        if self.baseline is not None and not self.low <= self.baseline <= self.high:
            raise wrong("`baseline` must lie between `low` and `high`", "baseline")
        if self.log and self.low <= 0:
            raise wrong("a range with `log` must lie above zero", "low")
        return self


class PipelineSection(Section):
    models: dict[str, ModelSection] = {}
    harness: HarnessSection | None = None
    ray: RaySection | None = None
    knobs: dict[str, Any] = Field(max_length=MAX_KNOBS)
    exclude: list[dict[str, Any]] = []

    def context(
        self, folder: Path, visits: Sequence[Visit], notify: Callable[[str], None]
    ) -> Context:
        return Context(folder, self.models, visits, notify, self.reserved())

    def reserved(self) -> frozenset[str]:
        listeners = _listed(self.knobs.get("asr"))
        return frozenset(str(one.get("model")) for one in listeners if isinstance(one, dict))

    def writes_notes(self) -> bool:
        """A search over speech alone needs no model to write notes."""
        return bool(self.harness or self.knobs.keys() - SPEECH_KINDS.keys())

    def space(self, context: Context) -> Space:
        if (
            not self.harness
            and self.writes_notes()
            and not (context.scribe or "model" in self.knobs)
        ):
            raise wrong("nothing here can write a note: declare `models` or a `harness`")
        space = Space([])
        for name, declared in self.knobs.items():
            with under("knobs", name):
                space.knobs.append(_knob(name, declared, self.kind(name), context))
        if sum(len(knob.values) for knob in space.knobs) > MAX_VALUES:
            raise wrong(f"the knobs have more values than the limit of {MAX_VALUES:,}", "knobs")
        stages = {} if self.harness else KINDS if self.writes_notes() else SPEECH_KINDS
        for name, kind in stages.items():
            if name not in self.knobs:
                with under("knobs"):
                    space.fixed[name] = kind.parse(kind.default(context), context)
        for index, rule in enumerate(self.exclude):
            with under("exclude", index):
                space.excluded.append(self._rule(rule, space, context))
                if not space.allows(space.baseline):
                    raise wrong("this excludes the baseline, the first value of every knob")
        return space

    def kind(self, name: str) -> Kind:
        if self.harness:
            return ANY_KNOB
        if name not in KINDS:
            raise wrong(f"unknown knob; {nearest(name, KINDS)}")
        return KINDS[name]

    def refer(self, space: Space, name: str, typed: Any, context: Context) -> tuple[int, int]:
        """The indices of a knob and value that another part of the file names."""
        names = [knob.name for knob in space.knobs]
        if name not in names:
            raise wrong(f"not declared under `knobs`; {nearest(name, names)}", name)
        index = names.index(name)
        knob = space.knobs[index]
        with under(name):
            if knob.range:
                if not knob.range.holds(typed):
                    span = f"{knob.range.low:g} to {knob.range.high:g}"
                    raise wrong(f"expected a number from {span}")
                return index, knob.add(knob.range.make(f"{float(typed):.12g}"))
            if isinstance(typed, str) and (found := knob.find(typed)) is not None:
                return index, found
            # The value may be spelled in any way that `knobs` takes.
            with suppress(*[PydanticCustomError] * isinstance(typed, str)):
                value = self.kind(name).parse(typed, context)
                for found, listed in enumerate(knob.values):
                    if (listed.name, listed.content) == (value.name, value.content) or (
                        self.harness and repr(listed.setting) == repr(value.setting)
                    ):
                        return index, found
                typed = value.name
            if any(control.name == typed for control in knob.controls):
                raise wrong(f"'{typed}' is a control, which is measured but never searched")
            if knob.find(str(typed)) is not None:
                raise wrong(f"this differs from the '{typed}' under `knobs.{name}`; name it only")
            hint = nearest(str(typed), [value.name for value in knob.values])
            raise wrong(f"'{typed}' is not listed under `knobs.{name}`; {hint}")

    def _rule(
        self, rule: dict[str, Any], space: Space, context: Context
    ) -> dict[int, frozenset[int]]:
        if not rule:
            raise wrong("name at least one knob and its value")
        matches = {}
        for name, typed in rule.items():
            if not (found := [self.refer(space, name, one, context) for one in _listed(typed)]):
                raise wrong("name at least one value", name)
            matches[found[0][0]] = frozenset(value for _, value in found)
        return matches


def _listed(typed: Any) -> list[Any]:
    return typed if isinstance(typed, list) else [typed]


def _knob(name: str, declared: Any, kind: Kind, context: Context) -> Knob:
    # A misspelt range must not pass for a harness's single value.
    if isinstance(declared, dict) and (
        declared.keys() & {"low", "high", "baseline"} or (kind.numeric and "name" not in declared)
    ):
        return _ranged(name, context.section(RangeSection, declared), kind, context)
    if declared is None or declared == []:
        raise wrong("list at least one value; the first is the baseline")
    if len(_listed(declared)) > MAX_VALUES:
        raise wrong(f"more values than the limit of {MAX_VALUES:,}")
    knob = Knob(name, [])
    for index, one in enumerate(_listed(declared)):
        with under(index):
            if knob.add(value := kind.parse(one, context)) != index:
                raise wrong(f"two values are named '{value.name}'")
    if (real := [value for value in knob.values if not value.control]) and real != knob.values:
        return Knob(name, real, controls=[value for value in knob.values if value.control])
    return knob


def _ranged(name: str, section: RangeSection, kind: Kind, context: Context) -> Knob:
    if not kind.numeric:
        raise wrong("this knob takes a list of values, not a range")

    def make(spelled: str) -> Value:
        return kind.parse(Bare(spelled), context)

    for end in ("low", "high"):
        with under(end):
            make(f"{getattr(section, end):.12g}")
    if kind.step and section.step and section.step % kind.step:
        raise wrong("expected a whole number", "step")
    baseline = section.low if section.baseline is None else section.baseline
    span = Range(section.low, section.high, section.step or kind.step, section.log, make)
    return Knob(name, [make(f"{baseline:.12g}")], span)
