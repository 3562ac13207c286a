"""The sampling parameters of the model that writes the note, each a knob of its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from engines.calls import Sampling
from knobs.kind import Context, Kind
from knobs.space import Value
from visits.schema import wrong

_NUMBER = TypeAdapter(float)


def _kind(name: str, low: float, high: float) -> Kind:
    default = getattr(Sampling(), name)
    whole = isinstance(default, int)

    def parse(declared: Any, _: Context) -> Value:
        number = _NUMBER.validate_python(declared)
        if not low <= number <= high or (whole and not number.is_integer()):
            raise wrong(f"expected a {'whole ' * whole}number from {low:g} to {high:g}")
        setting = int(number) if whole else number
        return Value(f"{number:.12g}", spec=setting, setting=setting)

    return Kind(parse, lambda _: default, numeric=True, step=1 if whole else None)


SAMPLING = {
    "temperature": _kind("temperature", 0, 2),
    "top_p": _kind("top_p", 0.01, 1),
    "max_tokens": _kind("max_tokens", 1, 200_000),
    "frequency_penalty": _kind("frequency_penalty", -2, 2),
    "presence_penalty": _kind("presence_penalty", -2, 2),
}


def sampling_of(values: Mapping[str, Value]) -> Sampling:
    sampling = Sampling(**{name: values[name].setting for name in SAMPLING})
    # Greedy decoding ignores top_p, so its values are made to share their calls.
    return sampling if sampling.temperature else replace(sampling, top_p=1.0)
