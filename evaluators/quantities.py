"""Doses and vital signs in the output of `tokens`."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from evaluators.normalise import PAUSE
from evaluators.numbers import digits, is_number


class Measure(StrEnum):
    """What a number measures."""

    DOSE = "dose"
    """An amount of a drug."""
    VITAL_SIGN = "vital sign"
    """Blood pressure, pulse, temperature, breathing rate, oxygen saturation, weight or BMI."""
    OTHER = "other"
    """Something else that its unit gives away, such as a duration or a laboratory value."""
    UNKNOWN = "unknown"
    """A bare number."""


class Quantity(NamedTuple):
    """The number at `words[place]`."""

    measure: Measure
    value: str
    """As in the text; a blood pressure is `140/90`."""
    unit: str
    """A dose's unit, or a vital sign's name."""
    place: int

    @property
    def key(self) -> tuple[str, str]:
        """Equal for equal amounts, such as 1 g and 1000 mg."""
        if self.unit in _MILLIGRAMS:
            return digits(Decimal(self.value) * _MILLIGRAMS[self.unit]), "mg"
        return self.value, self.unit

    def __str__(self) -> str:
        vital = self.measure is Measure.VITAL_SIGN
        return f"{self.unit} {self.value}" if vital else f"{self.value} {self.unit}".strip()


DOSE_UNITS = frozenset({"mg", "mcg", "g", "ml", "unit", "meq", "puff"})
_MILLIGRAMS = {"g": Decimal(1000), "mg": Decimal(1), "mcg": Decimal("0.001")}
_OTHER_UNITS = frozenset(
    {"second", "minute", "hour", "day", "week", "month", "year", "time", "am", "pm", "oclock"}
    | {"mm", "cm", "inch", "inche", "feet", "foot", "mile", "pack", "out", "tablet", "pill"}
)
_VITAL_UNITS = frozenset({"percent", "degrees", "lb", "kg"})
_RANGE_WORDS = frozenset({"to", "or", "over"})

# The words that announce each sign, and the values that it can take.
_VITAL_SIGNS = {
    "pulse": ("pulse, heart rate, hr, p", 20, 300),
    "temperature": ("temperature, temp, tmax, fever, fevers, febrile, t", 30, 115),
    "respiratory rate": (
        "respiratory rate, respiration rate, respirations, resp rate, resp, rr",
        4,
        80,
    ),
    "oxygen saturation": (
        "saturation, saturations, sat, sats, spo2, sao2, o2, oxygen, ox, oxygenation, oximetry",
        50,
        100,
    ),
    "weight": ("weight, weighs, weighed, wt", 2, 900),
    "bmi": ("bmi, mass index", 10, 100),
    "blood pressure": ("blood pressure, bp, systolic, diastolic", 30, 300),
}
_LABELS = {
    label: sign for sign, (labels, *_) in _VITAL_SIGNS.items() for label in labels.split(", ")
}
_SIGN_UNITS = {"bpm": "pulse", "breaths": "respiratory rate", "mmhg": "blood pressure"}
_LINKS = frozenset(
    {PAUSE, "is", "was", "are", "were", "of", "at", "to", "up", "about", "around", "approximately"}
    | {"today", "now", "currently", "level", "rate", "reading", "measured", "recorded", "as"}
    | {"elevated", "high", "low", "normal", "stable", "regular", "and", "slightly", "mildly"}
)
_MAX_LINKS = 5
_MAX_DIGITS = 15


def find_quantities(words: Sequence[str]) -> Iterator[Quantity]:
    """Every number, with what it measures. The two numbers of a blood pressure are one quantity."""
    done = 0
    for index in [index for index, word in enumerate(words) if word[0].isdigit()]:
        value = words[index]
        if index < done or not is_number(value) or len(value) > _MAX_DIGITS:
            continue
        after = [*words[index + 1 : index + 6], *[PAUSE] * 5]
        # The first number of "5 to 10 mg" or "5/325 mg" shares the second's unit.
        unit = after[2:] if after[0] in _RANGE_WORDS and is_number(after[1]) else after

        if unit[0] in DOSE_UNITS:
            in_blood = unit[1] == "per" and unit[2] in ("dl", "l", "min", "minute")
            yield Quantity(Measure.OTHER if in_blood else Measure.DOSE, value, unit[0], index)
        elif after[0] in ("over", "on") and _is_pressure(value, after[1]):
            done = index + 3
            yield Quantity(Measure.VITAL_SIGN, f"{value}/{after[1]}", "blood pressure", index)
        elif len(value) == 1 and is_number(after[0]) and after[1] in DOSE_UNITS:
            yield Quantity(Measure.OTHER, value, "", index)  # the 2 of "2 5 mg tablets"
        elif unit[0].removesuffix("s") in _OTHER_UNITS:
            yield Quantity(Measure.OTHER, value, unit[0], index)
        elif sign := _SIGN_UNITS.get(unit[0]) or _announced(words, index):
            yield Quantity(Measure.VITAL_SIGN, value, sign, index)
        else:
            yield Quantity(Measure.UNKNOWN, value, unit[0] * (unit[0] in _VITAL_UNITS), index)


def _is_pressure(systolic: str, diastolic: str) -> bool:
    return is_number(diastolic) and 20 <= float(diastolic) <= 200 and 60 <= float(systolic) <= 300


def _announced(words: Sequence[str], index: int) -> str | None:
    for end in range(index, max(index - _MAX_LINKS - 1, 0), -1):
        pair = " ".join(words[max(end - 2, 0) : end])
        if sign := _LABELS.get(pair) or _LABELS.get(words[end - 1]):
            _, low, high = _VITAL_SIGNS[sign]
            list_number = PAUSE in words[end:index] and len(words[index]) == 1
            return sign if low <= float(words[index]) <= high and not list_number else None
        if words[end - 1] not in _LINKS:
            break
    return None
