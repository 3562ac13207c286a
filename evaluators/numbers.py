"""Spoken numbers as digits. Neighbouring numbers stay apart unless speech runs them together."""

import re
from collections.abc import Sequence
from decimal import Decimal

_DIGITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(f"{_DIGITS} {_TEENS}".split())}
_SMALL |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)} | {"nought": 0}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_STARTS = frozenset({*_SMALL, *_SCALES, "point", "half", "quarter"})

DETACHED_POINT = re.compile(
    rf"\b({'|'.join(_SMALL)}) \. (?=(?:{_DIGITS.replace(' ', '|')})\b)", re.IGNORECASE
)
"""How some recognisers write a decimal point: "ninety eight . six"."""

_STRENGTHS = frozenset({"mg", "mcg", "g", "ml", "unit"})
_FORMS = frozenset({"tablet", "tab", "pill", "capsule", "dose", "patch"})
_BEFORE_THE_NOUN_POINT = frozenset({"this", "that", "some", "any", "which", "what", "the"})

Reading = tuple[Decimal, int]
"""A value, and the index of the word after it."""


def is_number(word: str) -> bool:
    """Whether a normalised word is a number in digits."""
    return word.isascii() and word.replace(".", "", 1).isdigit()


def digits(value: Decimal) -> str:
    """The one way to write a value: `0.5`, never `.5` or `0.50`."""
    text = f"{value:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def to_digits(words: list[str]) -> list[str]:
    written: list[str] = []
    done = 0
    for index in [index for index, word in enumerate(words) if word in _STARTS]:
        if index < done:
            continue
        # A number may have begun earlier: "2 and a half", "a hundred", "5 thousand".
        for start in range(max(done, index - 3), index + 1):
            if (reading := _number(words, start)) and reading[1] > index:
                written += words[done:start]
                written.append(digits(reading[0]))
                done = reading[1]
                break
    return written + words[done:]


def _at(words: Sequence[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def _number(words: list[str], start: int) -> Reading | None:
    match words[start : start + 4]:
        case ["half", "of", "a" | "an", *_]:
            return Decimal("0.5"), start + 3
        case ["half", "a" | "an", *_] | ["a" | "one", "half", *_]:
            return Decimal("0.5"), start + 2
        case ["a" | "one", "quarter", "of", "a" | "an"]:
            return Decimal("0.25"), start + 4
        case ["half", unit, *_] if unit in _STRENGTHS | _FORMS:
            return Decimal("0.5"), start + 1
        case ["point", *_] if _at(words, start - 1) not in _BEFORE_THE_NOUN_POINT:
            return (
                None
                if words[max(start - 2, 0) : start] == ["at", "one"]
                else _decimals(words, start)
            )
        case ["one", "point", *_] if _at(words, start - 1) == "at":
            # "At one point two weeks ago", but "at one point five milligrams".
            fraction = _decimals(words, start + 1)
            if not fraction or _at(words, fraction[1]) not in _STRENGTHS:
                return Decimal(1), start + 1

    if not (whole := _run_together(words, start) or _cardinal(words, start)):
        return None
    value, end = whole
    if fraction := _decimals(words, end):
        value, end = value + fraction[0], fraction[1]
    elif words[end : end + 3] == ["and", "a", "half"]:
        value, end = value + Decimal("0.5"), end + 3
    elif words[end : end + 3] == ["and", "a", "quarter"]:
        value, end = value + Decimal("0.25"), end + 3
    if _at(words, end) == "million":
        value, end = value * _SCALES["million"], end + 1
    return value, end


def _below_100(words: list[str], start: int) -> Reading | None:
    if (value := _SMALL.get(_at(words, start))) is None:
        return None
    ones = _SMALL.get(_at(words, start + 1), 0)
    if value >= 20 and 0 < ones < 10:
        return Decimal(value + ones), start + 2
    return Decimal(value), start + 1


def _cardinal(
    words: list[str], start: int, scales: Sequence[str] = ("thousand", "hundred")
) -> Reading | None:
    if not scales:
        word = _at(words, start)
        if is_number(word):
            return Decimal(word), start + 1
        if word == "a" and _at(words, start + 1) in _SCALES:
            return Decimal(1), start + 1
        return _below_100(words, start)

    scale, smaller = scales[0], scales[1:]
    count = (Decimal(1), start) if _at(words, start) == scale else _cardinal(words, start, smaller)
    if not count or _at(words, count[1]) != scale:
        return count
    value, end = count[0] * _SCALES[scale], count[1] + 1
    after = end + (_at(words, end) == "and")
    rest = _cardinal(words, after, smaller) if _at(words, after) in _SMALL else None
    # "Five hundred two times a day" and "one hundred and two hundred" are two numbers each.
    if rest and rest[0] < _SCALES[scale] and _at(words, rest[1]) not in (scale, "times"):
        return value + rest[0], rest[1]
    return value, end


def _run_together(words: list[str], start: int) -> Reading | None:
    """Numbers said without their "hundred": "one forty", "one oh two", "nineteen ninety"."""
    first = _SMALL.get(words[start], 0)
    if not (0 < first < 10 or first in (19, 20)):
        return None
    if _at(words, start + 1) in ("oh", "o") and 0 < _SMALL.get(_at(words, start + 2), 0) < 10:
        return Decimal(100 * first + _SMALL[words[start + 2]]), start + 3
    rest = _below_100(words, start + 1)
    if not rest or rest[0] < 10 or (first == 20 and rest[0] >= 30):
        return None
    following = _at(words, rest[1])
    # "Two ten milligram tablets" is a count and a strength.
    if following in _STRENGTHS and _at(words, rest[1] + 1).removesuffix("s") in _FORMS:
        return None
    return None if following in _SCALES else (100 * first + rest[0], rest[1])


def _decimals(words: list[str], start: int) -> Reading | None:
    if _at(words, start) != "point":
        return None
    figures, end = "", start + 1
    if is_number(_at(words, end)) and words[end].isdigit():
        figures, end = words[end], end + 1
    elif (pair := _below_100(words, end)) and pair[0] >= 10:
        figures, end = str(pair[0]), pair[1]
    else:
        while (word := _at(words, end)) in ("oh", "o") or _SMALL.get(word, 10) < 10:
            if figures and _at(words, end + 1) == "times":
                break
            figures, end = figures + str(_SMALL.get(word, 0)), end + 1
    return (Decimal(f"0.{figures}"), end) if figures else None
