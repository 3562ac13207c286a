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
from knobs.correcting.sound import likeness, needs_every_word, sound_of
from knobs.correcting.vocabulary import A_WORD, Target, Vocabulary
from visits.types import Transcript

_MAX_WORDS = 3
_MIN_LETTERS, _MAX_LETTERS = 6, 40
_SHORT_NAME, _LONG_NAME = 7, 9
_ROUGHLY = 0.69
_BATCH = 512

# The likeness that a match needs, by what was heard, and what adds to it or takes from it.
_UNKNOWN_WORD = 0.76
_RARE_WORD = 0.82
_REAL_WORDS = 0.84
_SPLIT = 0.04
_SHORT = 0.06
_LONG = 0.04
_NO_CUE = 0.08
# What moves a name's likeness up or down.
_SAID_ELSEWHERE = 0.08
_UNFAMILIAR = 0.07

_SURE = 0.8
_MARGIN = 0.05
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
_WELL_FORMED = re.compile(r"(?:itis|osis|oma|algia|pathy|tomy|scopy|ation|ing)$")
_ENDINGS = ("s", "es", "d", "ed", "ing", "y", "ly", "ic", "al", "ish")


Near = list[tuple[float, Target]]
"""Targets, each with its likeness to what was heard."""


class _Span(NamedTuple):
    start: int
    end: int
    heard: str
    rarest: float
    """The Zipf frequency of its least common word."""


class _Match(NamedTuple):
    score: float
    edit: Edit


class LexiconCorrector:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._rough = [target.sound.rough for target in vocabulary.targets]
        self._drugs: dict[str, list[Target]] = defaultdict(list)
        for target in vocabulary.targets:
            if target.drug:
                self._drugs[target.sound.consonants].append(target)
        self._names = {target.spelling.lower() for target in vocabulary.targets}
        self._commonness = lru_cache(maxsize=50_000)(self._rate)

    def correct(self, transcript: Transcript) -> Corrected:
        speech = speech_of(transcript)
        words = list(WORD.finditer(speech))
        said = self._names.intersection(word[0].lower() for word in words)
        spans = list(self._candidates(speech, words))
        for _ in range(2):  # a name that was mended once helps to mend it elsewhere
            matches = [match for span in spans if (match := self._match(speech, *span, said))]
            sure = {match.edit.text.lower() for match in matches if match.score >= _SURE}
            if sure <= said:
                break
            said |= sure
        taken, edits = bytearray(len(speech)), []
        for _, edit in sorted(matches, reverse=True):
            if not any(taken[edit.start : edit.end]):
                taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
                edits.append(edit)
        return guarded(transcript, speech, edits, self._vocabulary)

    def _spans(self, speech: str, words: list[re.Match[str]]) -> Iterator[_Span]:
        """Runs of words with no punctuation between them, and no name that is already right."""
        for first, opening in enumerate(words):
            start, end, parts = opening.start(), 0, list[str]()
            for word in words[first : first + _MAX_WORDS]:
                part = fold(word[0])
                if not part.isalpha():
                    break
                if parts and speech[end : word.start()] not in (" ", "-"):
                    break
                end, parts = word.end(), [*parts, part]
                joined = "".join(parts)
                # "Hydro cortisone" holds a name, but only as a part of another.
                open_ = self._names.isdisjoint(parts) or (len(parts) > 1 and joined in self._names)
                if open_ and _MIN_LETTERS <= len(joined) <= _MAX_LETTERS:
                    yield _Span(start, end, " ".join(parts), min(map(self._commonness, parts)))

    def _rate(self, word: str) -> float:
        """A word's Zipf frequency, where medical words and their inflections count as words."""
        vocabulary = self._vocabulary
        if (zipf := vocabulary.zipf(word)) >= A_WORD:
            return zipf
        spelt = normalise(word)
        if " ".join(spelt) in self._names or (
            vocabulary.terms(spelt) and not vocabulary.drugs(spelt)
        ):
            return A_WORD
        stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
        if any(vocabulary.zipf(stem) >= 3 or stem in self._names for stem in stems):
            return A_WORD
        return max(zipf, min(map(vocabulary.zipf, spelt), default=0))

    def _nearest(self, phrases: list[str]) -> dict[str, Near]:
        """A rough pass over all targets at once leaves a few that are worth a closer look."""
        near = {}
        for first in range(0, len(phrases), _BATCH):
            batch = phrases[first : first + _BATCH]
            rough = [sound_of(phrase).rough for phrase in batch]
            table = process.cdist(rough, self._rough, scorer=Levenshtein.normalized_similarity)
            for phrase, row in zip(batch, table, strict=True):
                found = sorted((row >= _ROUGHLY).nonzero()[0], key=lambda index: -row[index])
                near[phrase] = _likened(phrase, [self._vocabulary.targets[i] for i in found[:12]])
        return near

    def _candidates(self, speech: str, words: list[re.Match[str]]) -> Iterator[tuple[_Span, Near]]:
        odd = []
        for span in self._spans(speech, words):
            if span.rarest < A_WORD:
                odd.append(span)
            elif " " in span.heard and _LEADS_TO_A_NAME.search(_lead_in(speech, span)):
                sound = sound_of(span.heard)
                if len(sound.rough) >= _SHORT_NAME and sound.consonants in self._drugs:
                    yield span, _likened(span.heard, self._drugs[sound.consonants])
        near = self._nearest(list({span.heard for span in odd}))
        yield from ((span, near[span.heard]) for span in odd if near[span.heard])

    def _match(self, speech: str, span: _Span, near: Near, said: set[str]) -> _Match | None:
        start, end, heard, rarest = span
        ranked = sorted(((_weighed(*one, said), one[1]) for one in near), key=lambda one: -one[0])
        score, best = ranked[0]
        length, ordinary = len(best.sound.rough), rarest >= A_WORD
        if ordinary:
            needed = _REAL_WORDS
        else:
            needed = _RARE_WORD if rarest else _UNKNOWN_WORD
            needed += _SPLIT * (" " in heard) - _LONG * (length >= _LONG_NAME)
        needed += _SHORT * (length < _SHORT_NAME)
        if score < needed or _LEADS_TO_A_PERSON.search(_lead_in(speech, span)):
            return None
        if not best.drug and _may_be_its_own_word(span, best):
            return None
        around = speech[max(start - _CUE_REACH, 0) : end + _CUE_REACH]
        if (ordinary or score < needed + _NO_CUE) and not self._is_about_drugs(around):
            return None
        if not needs_every_word(heard, best.sound) or not self._stands_out(heard, ranked, around):
            return None
        text = best.spelling
        if speech[start].isupper():
            text = text.upper() if speech[start:end].isupper() else text[0].upper() + text[1:]
        return _Match(score, Edit(start, end, text))

    def _is_about_drugs(self, around: str) -> bool:
        return bool(_CUE.search(around) or self._vocabulary.drugs(normalise(around)))

    def _stands_out(self, heard: str, ranked: Near, around: str) -> bool:
        """Whether the best name is clear of other names, of rarer drugs and of plain English."""
        vocabulary, (score, best) = self._vocabulary, ranked[0]
        meaning, sound = vocabulary.meaning(best.spelling), sound_of(heard)
        if vocabulary.meaning(heard) == meaning and " " in heard:
            return False
        words = re.split("[ -]", best.spelling.lower())
        if len(words) > 1 and " " not in heard:
            if vocabulary.meaning(heard) == meaning or heard == best.sound.letters:
                return False
        elif len(words) > 1:
            # "Chest pin" and "chest pain" owe their likeness to the word that they share.
            odd = [word for word in heard.split() if word not in words]
            if all(self._commonness(word) >= A_WORD for word in odd):
                return False
        rivals = [(other, target.spelling) for other, target in ranked[1:]]
        # A drug is often named twice in one breath, once by a brand that is no target.
        for name in vocabulary.other_names(normalise(around)):
            if name != heard:
                rivals.append((likeness(sound, sound_of(name)), name))
        for word in vocabulary.rivals(sound):
            if word != heard:
                rarity = min(max(4.5 - vocabulary.zipf(word), 0), 2)
                rivals.append((likeness(sound, sound_of(word)) - _UNFAMILIAR * rarity, word))
        return all(
            vocabulary.meaning(word) == meaning for other, word in rivals if other > score - _MARGIN
        )


def _weighed(alike: float, target: Target, said: set[str]) -> float:
    if target.spelling.lower() in said:
        return alike + _SAID_ELSEWHERE
    return alike if target.familiar else alike - _UNFAMILIAR


def _may_be_its_own_word(span: _Span, condition: Target) -> bool:
    """Medicine has more words than any list, and many differ from a condition by a syllable."""
    if (ending := _WELL_FORMED.search(span.heard)) and not condition.spelling.endswith(ending[0]):
        return True
    return span.rarest > 0 and sound_of(span.heard).consonants != condition.sound.consonants


def _likened(heard: str, targets: list[Target]) -> Near:
    return [(likeness(sound_of(heard), target.sound), target) for target in targets]


def _lead_in(speech: str, span: _Span) -> str:
    return speech[max(span.start - 16, 0) : span.start]
