"""Mends misheard drug and condition names by sound and spelling.

The more ordinary the words that were heard, the more it takes to overrule them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from evaluators.normalise import normalise
from evaluators.spelling import fold
from knobs.correcting.edits import WORD, Corrected, Edit, speech_of
from knobs.correcting.guard import guarded
from knobs.correcting.sound import likeness, sound_of
from knobs.correcting.vocabulary import Target, Vocabulary
from visits.types import Transcript

_MAX_WORDS = 4
_MIN_LETTERS, _MAX_LETTERS = 6, 40
_A_WORD = 2.5
"""The Zipf frequency from which a word is taken to be what was said."""

# The likeness that a match needs.
_UNKNOWN_WORD = 0.76
_RARE_WORD = 0.82
_REAL_WORDS = 0.86
_SPLIT = 0.04
_SHORT = 0.06
_NO_CUE = 0.06
# What moves a name's likeness up or down.
_SAID_ELSEWHERE = 0.08
_UNFAMILIAR = 0.07
_MARGIN = 0.04
"""The lead that a match needs over any other meaning."""

_CUE = re.compile(
    r"\b(?:tak(?:e|es|en|ing)|took|prescri\w+|medic(?:ation|ine)s?|meds|drugs?|tablets?|pills?"
    r"|capsules?|creams?|ointments?|inhalers?|sprays?|injections?|doses?|mg|milligrams?|allerg\w+"
    r"|pharmac\w+|chemist|counter|refills?|called|us(?:e|ed|ing)|tr(?:y|ied)|diagnos\w+)\b",
    re.IGNORECASE,
)
_CUE_REACH = 80
_LEADS_TO_A_NAME = re.compile(
    r"\b(?:tak(?:e|es|ing)|took|prescribed?|called|allergic to|on|of|the|your|some|like|and|or)"
    r",? $",
    re.IGNORECASE,
)
_LEADS_TO_A_PERSON = re.compile(
    r"\b(?:(?:mr|mrs|ms|dr)\.?|miss|mister|doctor|name is|name['’]s|hi|hello|live in) $",
    re.IGNORECASE,
)
_ENDINGS = ("s", "es", "d", "ed", "ing", "y", "ly", "ic", "al", "ish")


class _Match(NamedTuple):
    score: float
    edit: Edit


class LexiconCorrector:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._rough = [target.sound.rough for target in vocabulary.targets]
        self._by_consonants: dict[str, list[Target]] = defaultdict(list)
        for target in vocabulary.targets:
            self._by_consonants[target.sound.consonants].append(target)
        self._names = {target.spelling.lower() for target in vocabulary.targets}
        self._near = lru_cache(maxsize=20_000)(self._search)
        self._commonness = lru_cache(maxsize=50_000)(self._rate)

    def correct(self, transcript: Transcript) -> Corrected:
        speech = speech_of(transcript)
        words = list(WORD.finditer(speech))
        said = self._names.intersection(word[0].lower() for word in words)
        matches = [
            match
            for start, end, parts in self._spans(speech, words)
            if (match := self._match(speech, start, end, parts, said))
        ]
        taken, edits = bytearray(len(speech)), []
        for _, edit in sorted(matches, reverse=True):
            if not any(taken[edit.start : edit.end]):
                taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
                edits.append(edit)
        return guarded(transcript, speech, edits, self._vocabulary)

    def _spans(
        self, speech: str, words: list[re.Match[str]]
    ) -> Iterator[tuple[int, int, list[str]]]:
        """Runs of words with no punctuation between them, and no name that is already right."""
        for first, opening in enumerate(words):
            start, end, parts = opening.start(), 0, list[str]()
            for word in words[first : first + _MAX_WORDS]:
                part = fold(word[0])
                if not part.isalpha() or part in self._names:
                    break
                if parts and speech[end : word.start()] not in (" ", "-"):
                    break
                end, parts = word.end(), [*parts, part]
                if _MIN_LETTERS <= sum(map(len, parts)) <= _MAX_LETTERS:
                    yield start, end, parts

    def _rate(self, word: str) -> float:
        """A word's Zipf frequency, where medical words and their inflections count as words."""
        vocabulary = self._vocabulary
        if (zipf := vocabulary.zipf(word)) >= _A_WORD:
            return zipf
        spelt = normalise(word)
        if vocabulary.terms(spelt) and not vocabulary.drugs(spelt):
            return _A_WORD
        stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
        if any(vocabulary.zipf(stem) >= 3 or stem in self._names for stem in stems):
            return _A_WORD
        return max(zipf, min(map(vocabulary.zipf, spelt), default=0))

    def _search(self, heard: str) -> list[tuple[float, Target]]:
        sound = sound_of(heard)
        found = process.extract(
            sound.rough,
            self._rough,
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=0.6,
            limit=30,
        )
        targets = [self._vocabulary.targets[index] for _, _, index in found]
        return [(likeness(sound, target.sound), target) for target in targets]

    def _match(
        self, speech: str, start: int, end: int, parts: list[str], said: set[str]
    ) -> _Match | None:
        heard, rarest = " ".join(parts), min(map(self._commonness, parts))
        lead_in = speech[max(start - 16, 0) : start]
        if rarest < _A_WORD:
            near, needed = self._near(heard), _RARE_WORD if rarest else _UNKNOWN_WORD
        elif len(parts) > 1 and _LEADS_TO_A_NAME.search(lead_in):
            sound = sound_of(heard)
            alike = self._by_consonants.get(sound.consonants, []) if len(sound.rough) > 6 else []
            near, needed = [(likeness(sound, one.sound), one) for one in alike], _REAL_WORDS
        else:
            return None
        if not near or _LEADS_TO_A_PERSON.search(lead_in):
            return None

        ranked = sorted(((_weighed(*one, said), one[1]) for one in near), key=lambda one: -one[0])
        score, best = ranked[0]
        needed += _SPLIT * (len(parts) > 1 and rarest < _A_WORD)
        needed += _SHORT * (len(best.sound.rough) < 7)
        if score < needed:
            return None
        around = speech[max(start - _CUE_REACH, 0) : end + _CUE_REACH]
        if score < needed + _NO_CUE and not self._is_about_drugs(around):
            return None
        if not self._stands_out(heard, ranked) or not self._needs_every_word(parts, best):
            return None
        text = best.spelling
        if speech[start].isupper():
            text = text.upper() if speech[start:end].isupper() else text[0].upper() + text[1:]
        return _Match(score, Edit(start, end, text))

    def _is_about_drugs(self, around: str) -> bool:
        return bool(_CUE.search(around) or self._vocabulary.drugs(normalise(around)))

    def _needs_every_word(self, parts: list[str], target: Target) -> bool:
        """A neighbouring word is swallowed only if it brings the sound closer."""
        if len(parts) == 1:
            return True
        whole, *trimmed = (
            likeness(sound_of(" ".join(some)), target.sound)
            for some in (parts, parts[1:], parts[:-1])
        )
        return whole > max(trimmed)

    def _stands_out(self, heard: str, ranked: list[tuple[float, Target]]) -> bool:
        """Whether the best name is clear of other names, of rarer drugs and of plain English."""
        vocabulary, (score, best) = self._vocabulary, ranked[0]
        meaning, sound = vocabulary.meaning(best.spelling), sound_of(heard)
        if vocabulary.meaning(heard) == meaning and (" " in heard or heard in self._names):
            return False
        words = re.split("[ -]", best.spelling.lower())
        if len(words) > 1 and " " not in heard:
            if vocabulary.meaning(heard) == meaning or heard == best.sound.letters:
                return False
        elif len(words) > 1:
            # "Chest pin" and "chest pain" owe most of their likeness to a word that was not misheard.
            odd = [word for word in heard.split() if word not in words]
            if all(self._commonness(word) >= _A_WORD for word in odd):
                return False
        rivals = [(other, target.spelling) for other, target in ranked[1:]]
        for word in vocabulary.rivals(sound):
            if word != heard:
                obscure = vocabulary.zipf(word) < _A_WORD
                rivals.append((likeness(sound, sound_of(word)) - 2 * _UNFAMILIAR * obscure, word))
        return all(
            vocabulary.meaning(word) == meaning for other, word in rivals if other > score - _MARGIN
        )


def _weighed(alike: float, target: Target, said: set[str]) -> float:
    if target.spelling.lower() in said:
        return alike + _SAID_ELSEWHERE
    return alike if target.familiar else alike - _UNFAMILIAR
