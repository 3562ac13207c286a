"""Refuse a proposed prompt that repeats an old one or holds anything of a visit."""

import unicodedata
from collections.abc import Iterable, Sequence
from enum import StrEnum

import regex
from rapidfuzz import fuzz

from evaluators.claims.headings import is_heading
from evaluators.copied import word_runs
from visits.types import Visit

SPEECH_RUN = 5
NOTE_RUN = 7
"""Words in a row that make a quotation. Notes share stock phrases with any instruction."""
RARE = 2.0
"""On the Zipf scale: a word this rare, taken from a visit, may identify someone."""
SAME = 95

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+")
_INSIDE = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}+")
_NAME = regex.compile(
    _INSIDE.pattern
    + r"|(?<=\b(?i:dr|mr|mrs|ms) ?\.? )\w+"
    + r"|\b\p{Lu}\p{Ll}+(?= \p{Lu}\p{Ll}| is an? \d)"
)
_CASED = regex.compile(r"\p{Ll}[.?!]\s+\p{Lu}\p{Ll}+[ ,]")


class Refusal(StrEnum):
    TOO_LONG = "is empty or too long"
    REPEATS = "repeats an earlier prompt"
    QUOTES = "quotes a visit"


def _words(text: str) -> list[str]:
    return list(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def _quotes(words: list[str], length: int, old: list[list[str]], texts: Iterable[str]) -> bool:
    """What the user's own prompts already say was not taken from a visit."""
    runs = set(word_runs(words, length)).difference(*(word_runs(one, length) for one in old))
    return bool(runs) and any(
        not runs.isdisjoint(word_runs(_words(text), length)) for text in texts
    )


def _names(prompt: str, shown: Sequence[str]) -> set[str]:
    """A recogniser may write all in lower case, so only other texts show that a word is common."""
    text = "\n".join(shown)
    cased = (one for one in shown if _CASED.search(one))
    common = {word for one in cased for word in _WORD.findall(one)}
    inside = _INSIDE.findall(prompt)
    found = {name.casefold() for name in (*_NAME.findall(text), *inside)}
    return {name for name in found - common if not is_heading(name)}


def _identifies(words: set[str], names: set[str], shown: Sequence[str]) -> bool:
    from wordfreq import zipf_frequency

    text = "\n".join(shown)
    return any(
        word in names
        or sum(map(str.isdigit, word)) >= 3
        or (word.isascii() and len(word) > 3 and zipf_frequency(word, "en") < RARE)
        for word in words.intersection(_words(text))
    )


def refusal(
    prompt: str, limit: int, earlier: Sequence[str], visits: Sequence[Visit], shown: Sequence[str]
) -> Refusal | None:
    """`shown` is the text of visits and notes that the proposer read."""
    words, old = _words(prompt), [_words(one) for one in earlier]
    if not words or len(prompt) > limit:
        return Refusal.TOO_LONG
    if any(fuzz.ratio(words, one) >= SAME for one in old):
        return Refusal.REPEATS
    speech = (visit.transcript.text for visit in visits if visit.transcript)
    notes = [*(visit.note for visit in visits if visit.note), *shown]
    if (
        _quotes(words, SPEECH_RUN, old, speech)
        or _quotes(words, NOTE_RUN, old, notes)
        or _identifies(set(words).difference(*old), _names(prompt, shown), shown)
    ):
        return Refusal.QUOTES
    return None
