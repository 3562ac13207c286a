"""The corrector's words: the names that it may write, and those that it must leave alone."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from evaluators.derived import derived_once
from evaluators.lexicon import Lexicon, Term, load_lexicon
from evaluators.normalise import normalise
from evaluators.term_list import Kind, read_entries
from knobs import correcting
from knobs.code_key import code_key
from knobs.correcting.sound import Sound, sound_of
from visits import speakers, turns
from visits.keys import content_key

A_WORD = 2.5
"""The Zipf frequency from which a word is taken to be what was said."""

_DRUGS = (Kind.DRUG, Kind.CUSTOM)  # a term listed under no heading may well be a drug


class Target(NamedTuple):
    """A name that a correction may write."""

    spelling: str
    drug: bool
    familiar: bool
    """Whether it is said often enough to be the likely source of a poor match."""
    sound: Sound


class Vocabulary:
    def __init__(self, terms: str = "") -> None:
        """`terms` is the text of the user's own list."""
        entries = list(read_entries(terms, Path("terms")))
        empty: dict[str, Any] = {"everyday": [], "spellings": {}, "hints": {}}
        self._lexicons = [load_lexicon(), Lexicon("", empty, entries)]
        targets, self._rivals, self._everyday, self._zipf = _tables()
        self._everyday_sounds = list(self._everyday)
        typed = as_typed(terms)
        own = [
            Target(typed.get(name, name), entry.kind in _DRUGS, True, sound_of(name))
            for entry in entries
            for name in entry.names + entry.spellings
            if name.replace(" ", "").isalpha()
        ]
        self.targets = own + targets

    def zipf(self, word: str) -> float:
        """How common a lower-case word is in English, to half a unit; 0 if it is unheard of."""
        return self._zipf.get(word, 0)

    def rivals(self, sound: Sound) -> set[str]:
        """The words, other than targets, that are spelt or that sound much like this."""
        neighbours = self._rivals.get(sound.letters[:1], "").split()
        spelt, said = (
            process.extract(view, words, scorer=Levenshtein.distance, score_cutoff=2, limit=20)
            for view, words in [(sound.letters, neighbours), (sound.rough, self._everyday_sounds)]
        )
        return {word for word, *_ in spelt} | {self._everyday[rough] for rough, *_ in said}

    def other_names(self, words: Sequence[str]) -> list[str]:
        """Every name, however rare, of the drugs that normalised words mention."""
        drugs = self.drugs(words)
        return [name for one in self._lexicons for drug in drugs for name in one.spellings(drug)]

    def is_all_terms(self, words: Sequence[str]) -> bool:
        """Whether each normalised word is part of a term."""
        mentions = (found for lexicon in self._lexicons for found in lexicon.find(words))
        return len({at for found in mentions for at in range(found.start, found.end)}) == len(words)

    def terms(self, words: Sequence[str]) -> set[Term]:
        """The terms that normalised words mention."""
        return {found.term for lexicon in self._lexicons for found in lexicon.find(words)}

    def meaning(self, phrase: str) -> set[Term]:
        """The terms that a whole phrase names."""
        spelling = " ".join(normalise(phrase))
        return {term for lexicon in self._lexicons for term in lexicon.lookup(spelling)}

    def drugs(self, words: Sequence[str]) -> set[str]:
        return {term.name for term in self.terms(words) if term.kind in _DRUGS}


def as_typed(terms: str) -> dict[str, str]:
    """How a list spells each of its names, which normalising robs of case and hyphens."""
    items = re.findall(r"\w+(?:[ '-]\w+)*", re.sub(r"[#|].*", "", terms))
    return {" ".join(normalise(item)): item for item in reversed(items)}


@cache
def fingerprint() -> str:
    """The word lists and the code that reads them."""
    return content_key(code_key(correcting, speakers, turns), load_lexicon().version)


@cache
def _tables() -> tuple[list[Target], dict[str, str], dict[str, str], dict[str, float]]:
    tables = _stored()
    targets = [
        Target(name, drug, known, Sound(*rest)) for name, drug, known, *rest in tables["targets"]
    ]
    zipf: dict[str, float] = {}
    for level, words in tables["english"].items():
        zipf |= dict.fromkeys(words.split(), int(level) / 2)
    return targets, tables["rivals"], tables["everyday"], zipf


def _stored() -> dict[str, Any]:
    def derive() -> dict[str, Any]:
        from knobs.correcting import vocabulary_source

        return vocabulary_source.derive(load_lexicon())

    return derived_once(f"correction-{fingerprint()}", derive)
