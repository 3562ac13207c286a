"""How alike two spellings sound in English.

Soundex and Metaphone drop the vowels, and so cannot tell most drug names from their neighbours.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from evaluators.spelling import fold

_RULES = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        (r"^[kp](?=n)|^p(?=s)|^w(?=r)|(?<=[aeiou])gh|(?<=[aeo])w(?![aeiouy])", ""),
        (r"ph", "f"),
        (r"ch(?=[lr])|ck|q", "k"),
        (r"[cs]h|[st]i(?=on)", "S"),
        (r"th", "T"),
        (r"c(?=[eiy])|^x|z", "s"),
        (r"c", "k"),
        (r"x", "ks"),
        (r"(?<=..[^aeiou])e$|(?<=.)h", ""),
        (r"y|e[ae]", "i"),
        (r"o[ou]", "u"),
    ]
]
_DOUBLED = re.compile(r"(.)\1+")
_CONFUSED = str.maketrans("eioubfvdgjmST", "aaaappptkknst")
_UNSOUNDED = re.compile(r"(?<=a)r(?!a)|^h")
_NOT_A_LETTER = re.compile(r"[^a-z]+")


class Sound(NamedTuple):
    """A word or phrase without its spaces, from the finest view to the coarsest."""

    letters: str
    sounds: str
    rough: str
    """With one vowel for all, and one consonant for each set that the ear confuses."""
    consonants: str


@lru_cache(maxsize=20_000)
def sound_of(phrase: str) -> Sound:
    words = _NOT_A_LETTER.split(fold(phrase))
    sounds = _DOUBLED.sub(r"\1", "".join(map(_sounds, words)))
    rough = _DOUBLED.sub(r"\1", _UNSOUNDED.sub("", sounds.translate(_CONFUSED)))
    return Sound("".join(words), sounds, rough, rough.replace("a", ""))


def likeness(one: Sound, other: Sound) -> float:
    """From 0 to 1. A slip costs less the sooner the coarser views forgive it."""
    return sum(map(Levenshtein.normalized_similarity, one, other)) / len(one)


def needs_every_word(heard: str, name: Sound) -> bool:
    """Whether the first word and the last each bring a phrase closer to a name."""
    words = heard.split()
    whole, *trimmed = (
        likeness(sound_of(" ".join(some)), name) for some in (words, words[1:], words[:-1])
    )
    return whole > max(trimmed)


@lru_cache(maxsize=20_000)
def _sounds(word: str) -> str:
    for pattern, sound in _RULES:
        word = pattern.sub(sound, word)
    return word
