"""Turns speech and writing into comparable words, keeping a dose a dose.

"One forty over ninety" and "140/90" become the same words, as do "half a milligram" and ".5mg";
`5 mg` stays apart from `50 mg`, `0.5 mg` and `5 mcg`.
"""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import chain

from evaluators.numbers import DETACHED_POINT, digits, is_number, to_digits
from evaluators.spelling import fold, respell

VERSION = 4
"""Raise this with any change to the output, here or in `numbers` and `spelling`."""

PAUSE = "."
"""Stands in `tokens` for punctuation and line breaks, across which no phrase runs."""

_PIECE = re.compile(
    r"""
      (?P<fraction>(?<![0-9/.])(?:1/2|1/4|3/4)(?![0-9/]))
    | (?P<ordinal>[0-9]+(?:st|nd|rd|th)\b)
    | (?P<thousands>[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?)
    | (?P<number>[0-9]+(?:\.[0-9]+|,[0-9]{1,3}(?![0-9,/]))?|(?<![\w.])\.[0-9]+)
    | (?P<word>(?:[^\W0-9_]|'(?=[a-z]))
        (?:[^\W_]|'(?=[a-z])|[\u0300-\u036f\u0900-\u0eff\u1000-\u109f\u1780-\u17d3])*)
    | (?P<sign>[%°&/])
    | [.,;:!?()|•—]
    """,
    re.VERBOSE,
)
_DOTTED = re.compile(r"\b(?:[a-z]\.){2,}")
_RANGE = re.compile(r"(?<![0-9.-])([0-9.]*[0-9])[-–](?=[0-9.]*[0-9](?![0-9-]))")
_MIXED = re.compile(r"(?<![0-9./])([1-9][0-9]*)[-–](1/2|1/4|3/4)(?![0-9/])")
_VULGAR = re.compile("(?<=[0-9])(?=[¼½¾])")
_FRACTIONS = {"1/2": "0.5", "1/4": "0.25", "3/4": "0.75"}
_SIGNS = {"%": "percent", "°": "degrees", "&": "and", "/": "/"}
_FILLERS = frozenset(
    {"ah", "eh", "erm", "hm", "hmm", "mhm", "mmm", "uh", "uhh", "uhm", "um", "umm"}
)
_CLITICS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would"}
_IRREGULAR = {"ca": "can", "wo": "will", "sha": "shall"}
_BEFORE_IS = frozenset({"it", "he", "she", "that", "there", "here", "what", "who", "how", "where"})
_AFTER_NUMBER = {"cc": "ml", "ccs": "ml", "mil": "ml", "mils": "ml", "u": "unit", "mm": "mm"}
_UNIT_PHRASES = {
    ("m", "g"): "mg",
    ("m", "c", "g"): "mcg",
    ("m", "l"): "ml",
    ("c", "c"): "ml",
    ("per", "cent"): "percent",
    ("international", "unit"): "unit",
    ("mm", "hg"): "mmhg",
    ("mm", "of", "mercury"): "mmhg",
    ("beats", "per", "minute"): "bpm",
    ("beats", "a", "minute"): "bpm",
}
_PER = frozenset({"mg", "mcg", "g", "ml", "l", "unit", "meq", "mmol", "beats", "breaths"})
_IN_CONTEXT = frozenset(
    {"/", *_FRACTIONS, *_AFTER_NUMBER, *_IRREGULAR, *(phrase[0] for phrase in _UNIT_PHRASES)}
)


def normalise(text: str) -> list[str]:
    """The words of a text, without case, punctuation, fillers or differences of spelling."""
    return [token for token in tokens(text) if token != PAUSE]


def tokens(text: str) -> list[str]:
    """The same words, with a `PAUSE` wherever the text has one."""
    if " . " in text:
        text = DETACHED_POINT.sub(r"\1 point ", text)
    chunks = text.replace("\n", " ; ").split()
    return _read_in_context(to_digits(list(chain.from_iterable(map(_pieces, chunks)))))


@lru_cache(maxsize=50_000)
def _pieces(chunk: str) -> tuple[str, ...]:
    if chunk.isascii():
        if chunk.isalpha():
            return tuple(_word(chunk.lower()))
        if chunk[-1] in ".,?" and len(chunk) > 2 and chunk[:-1].isalpha():
            return *_pieces(chunk[:-1]), PAUSE
    else:
        chunk = _VULGAR.sub(" ", chunk).replace("’", "'").replace("º", "°")
    chunk = _DOTTED.sub(
        lambda found: found[0].replace(".", "") + " ", fold(chunk).replace("⁄", "/")
    )
    chunk = _MIXED.sub(lambda found: found[1] + _FRACTIONS[found[2]][1:], chunk)
    pieces: list[str] = []
    for found in _PIECE.finditer(_RANGE.sub(r"\1 to ", chunk)):
        match found.lastgroup:
            case "word" | "ordinal":
                pieces += _word(found[0])
            case "thousands":
                pieces.append(digits(Decimal(found[0].replace(",", ""))))
            case "number":
                pieces.append(digits(Decimal(found[0].replace(",", "."))))
            case "fraction":
                pieces.append(found[0])
            case _:
                pieces.append(_SIGNS.get(found[0], PAUSE))
    return tuple(pieces)


def _word(word: str) -> list[str]:
    if "'" in word:
        for clitic, full in _CLITICS.items():
            if word.endswith(clitic):
                stem = word.removesuffix(clitic).replace("'", "")
                return [*respell(_IRREGULAR.get(stem, stem)), full]
        if word.endswith("'s") and word[:-2] in ("", *_BEFORE_IS):
            return [*respell(word[:-2]), "is"]
        word = word.replace("'", "")
    return [] if word in _FILLERS else respell(word)


def _read_in_context(words: list[str]) -> list[str]:
    read: list[str] = []
    done = 0
    for index in [index for index, word in enumerate(words) if word in _IN_CONTEXT]:
        if index < done:
            continue
        read += words[done:index]
        word, done = words[index], index + 1
        before = read[-1] if read else ""
        after = words[done] if done < len(words) else ""
        for phrase, unit in _UNIT_PHRASES.items():
            spelt = tuple(words[index : index + len(phrase)]) == phrase
            if spelt and (len(word) > 1 or is_number(before)):  # the M G of "E M G" is no unit
                word, done = unit, index + len(phrase)
                break
        if word == "/":
            between_numbers = is_number(before) and is_number(after)
            word = "over" if between_numbers else "per" if before in _PER else PAUSE
        elif word in _FRACTIONS:
            word = _FRACTIONS[word]
            if is_number(before) and before.isdigit() and len(before) == 1:
                word = read.pop() + word[1:]
        elif word in _IRREGULAR and after == "not":  # some corpora write "ca n't"
            word = _IRREGULAR[word]
        elif word in _AFTER_NUMBER and is_number(before):
            word = _AFTER_NUMBER[word]
        elif word == "mm":
            continue
        read.append(word)
    return read + words[done:]
