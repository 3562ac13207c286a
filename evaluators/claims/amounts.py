"""Every number of a text with its unit, so that `2 weeks` meets "a fortnight" and not `2 days`."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from evaluators.normalise import PAUSE
from evaluators.numbers import digits, is_number
from evaluators.quantities import DOSE_UNITS, Measure, Quantity, find_quantities


class Amount(NamedTuple):
    """The number at `words[place]`. An empty unit means that none was given."""

    value: str
    unit: str
    place: int
    quantity: Quantity | None = None
    """Set for a dose or a vital sign."""
    implied: bool = False
    """No number was said: "last week", "both"."""

    @property
    def keys(self) -> set[tuple[str, str]]:
        """The same amount in each unit that it could be said in."""
        return {(self.value, self.unit)} | {
            (digits(Decimal(self.value) * factor), unit)
            for unit, factor in _EQUALS.get(self.unit, {}).items()
        }

    def __str__(self) -> str:
        return str(self.quantity or f"{self.value} {self.unit}".strip())


AGE, SCALE, RATING, MONTH, DAY = "years old", "point scale", "on a scale", "(month)", "(day)"
_EQUALS = {
    unit: {other: Decimal(factor) for other, factor in equals.items()}
    for unit, equals in {
        "hour": {"minute": "60"},
        "day": {"hour": "24"},
        "week": {"day": "7"},
        "month": {"week": "4", "day": "30"},
        "year": {"month": "12", AGE: "1"},
        "g": {"mg": "1000"},
        "mg": {"mcg": "1000"},
        "l": {"ml": "1000"},
        "cm": {"mm": "10"},
    }.items()
}
_PERIODS = frozenset({"minute", "hour", "day", "week", "month", "year"})
_UNITS = {
    spelling: unit
    for unit, spellings in {
        **{unit: f"{unit} {unit}s" for unit in _PERIODS | DOSE_UNITS},
        **{unit: f"{unit} {unit}s" for unit in ("lb", "kg", "cm", "mm", "l", "oz")},
        "minute": "minute minutes min mins",
        "hour": "hour hours hr hrs h hourly",
        "day": "day days night nights",
        "week": "week weeks wk wks",
        "year": "year years yr yrs",
        "time": "time times",
        "foot": "foot feet ft",
        "pack": "pack packs ppd",
        "percent": "percent",
        "degrees": "degree degrees",
        AGE: "yo yom yof",
    }.items()
    for spelling in spellings.split()
}
_MONTHS = {
    spelling: str(number)
    for number, name in enumerate(
        "january february march april may june july august september october november december"
        .split(),
        1,
    )
    for spelling in (name, name[:3])
}  # fmt: skip
_NTH = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_ORDINALS = {name: number for number, name in enumerate(_NTH.split(), 1)} | {"thirtieth": 30}
_DECADES = "twenties thirties forties fifties sixties seventies eighties nineties"
_IMPLIED = {
    **{name: (str(number), "") for name, number in _ORDINALS.items()},
    **{name: (number, MONTH) for name, number in _MONTHS.items()},
    **{name: (f"{tens}0", "") for tens, name in enumerate(_DECADES.split(), 2)},
    **dict.fromkeys(("once", "daily"), ("1", "time")),
    **dict.fromkeys(("twice", "bid", "bd"), ("2", "time")),
    **dict.fromkeys(("tid", "tds"), ("3", "time")),
    **dict.fromkeys(("qid", "qds"), ("4", "time")),
    **dict.fromkeys(("yesterday", "overnight", "tomorrow"), ("1", "day")),
    **dict.fromkeys(("yearly", "annual", "annually"), ("1", "year")),
    "fortnight": ("2", "week"),
    "decade": ("10", "year"),
    "dozen": ("12", ""),
    "both": ("2", ""),
    "single": ("1", ""),
    "ii": ("2", "type"),
    "iii": ("3", "stage"),
}
_ONE = frozenset({"a", "an", "last", "past", "next", "another", "every", "per"})
_BETWEEN = frozenset({"more", "full", "whole", "other", "of", "a", "an", "plus", "additional"})
_JOINED = re.compile(r"(?:x|q)(\d{1,3})([a-z]*)|(\d{1,2})(?:st|nd|rd|th)")
_NAMED = frozenset({"covid", "omega", "b", "spo"})
_SHORTHAND = {"7": "day", "52": "week", "12": "month"}
RANKS = frozenset({"type", "stage"})
_TOP_OF_SCALE = 10
_MAX_DIGITS = 15


def written_amounts(words: Sequence[str]) -> list[Amount]:
    """The numbers that a text states."""
    if all(word.isalpha() or word == PAUSE for word in words):
        return []
    exact = {
        quantity.place: quantity
        for quantity in find_quantities(words)
        if quantity.measure in (Measure.DOSE, Measure.VITAL_SIGN)
    }
    amounts: list[Amount] = []
    for place, word in enumerate(words):
        if word.isalpha() or word == PAUSE or (amounts and place <= _end(amounts[-1])):
            continue
        before = [PAUSE, PAUSE, *words[max(place - 3, 0) : place]]
        after = [*words[place + 1 : place + 7], *[PAUSE] * 6]
        if word == "1" and before[-1] == "no" and not (place in exact or _unit(after)):
            continue  # "no one"
        if quantity := exact.get(place):
            amounts.append(Amount(quantity.value, quantity.unit, place, quantity))
        elif joined := _JOINED.fullmatch(word):
            unit = _UNITS.get(joined[2] or after[0], "") if joined[1] else ""
            amounts.append(Amount(str(int(joined[1] or joined[3])), unit, place))
        elif is_number(word) and len(word) <= _MAX_DIGITS and before[-1] not in _NAMED:
            amounts += _read(word, before, after, place)
    return amounts


def spoken_amounts(words: Sequence[str]) -> list[Amount]:
    """The same, and those that speech implies: "last week", "twice", "a couple of days"."""
    amounts = written_amounts(words)
    # A note may keep the unit of "a weight of 260 pounds" and drop the name.
    measured = [
        Amount(one.value, unit, one.place)
        for one in amounts
        if one.quantity and one.unit not in DOSE_UNITS and "/" not in one.value
        if (unit := _unit([*words[one.place + 1 : one.place + 7], *[PAUSE] * 6]))
    ]
    return [*amounts, *measured, *(one._replace(implied=True) for one in _implied(words))]


def _end(amount: Amount) -> int:
    return amount.place + 2 * ("/" in amount.value)


def _read(value: str, before: list[str], after: list[str], place: int) -> Iterator[Amount]:
    if after[0] == "over" and is_number(after[1]) and before[-1] != "over":
        if after[2] == "over" or len(after[1]) == len("2020"):
            yield Amount(value, MONTH, place)
            if after[2] == "over":
                yield Amount(after[1], DAY, place + 2)
        elif after[1] in _SHORTHAND:  # British notes write 3/7 for three days
            yield Amount(value, _SHORTHAND[after[1]], place + 2)
        else:
            yield Amount(value, RATING if float(after[1]) <= _TOP_OF_SCALE else "", place)
    elif after[:2] == ["out", "of"] and is_number(after[2]):
        yield Amount(value, RATING, place)
    elif (before[-1] == "over" and is_number(before[-2])) or before[-2:] == ["out", "of"]:
        yield Amount(value, SCALE if float(value) <= _TOP_OF_SCALE else "", place)
    elif before[-1] in _MONTHS and before[-1] != "may" and len(value) <= 2 and not _unit(after):
        yield Amount(value, DAY, place)
    elif before[-1] in RANKS and after[0] not in _UNITS:
        yield Amount(value, before[-1], place)
    elif before[-1] in ("age", "aged") or before[-2:] == ["age", "of"]:
        yield Amount(value, AGE, place)
    elif value != "0" or before[-1] != PAUSE:  # the minutes of 2:00
        yield Amount(value, _unit(after), place)


def _unit(after: list[str]) -> str:
    if after[0] in ("to", "or") and is_number(after[1]):
        after = after[2:]
    if after[0] in _BETWEEN and not (after[0] in ("a", "an") and after[1] in _PERIODS):
        after = after[1:]
    if after[1] == "per" and after[2] in ("dl", "l"):  # speech leaves a laboratory's units out
        return ""
    if after[0] == "y" and "o" in after[1:3]:
        return AGE
    unit = _UNITS.get(after[0], "")
    return AGE if unit == "year" and (after[1] == "old" or after[1:3] == ["of", "age"]) else unit


def _implied(words: Sequence[str]) -> Iterator[Amount]:
    for place, word in enumerate(words):
        if word in _IMPLIED:
            yield Amount(*_IMPLIED[word], place)
            if word in _ORDINALS and place and words[place - 1] in ("20", "30"):
                yield Amount(str(int(words[place - 1]) + _ORDINALS[word]), "", place)
        elif word == "couple":
            yield Amount("2", _unit([*words[place + 1 : place + 6], *[PAUSE] * 5]), place)
        elif word in _UNITS and place:
            before, unit = words[place - 1], _UNITS[word]
            if list(words[place + 1 : place + 3]) == ["and", "0.5"]:
                whole = before if before.isdecimal() and len(before) < _MAX_DIGITS else "1"
                yield Amount(f"{whole}.5", unit, place)
            elif before in _ONE and word == unit:
                half = list(words[max(place - 2, 0) : place - 1]) == ["0.5"]
                yield Amount("0.5" if half else "1", unit, place)
