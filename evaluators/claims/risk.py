"""How likely a note is to hold something that was never said.

Each sign of invention adds to a claim's doubt, in units of one unspoken rare word. The weights
are round numbers, set by judgement and tried on injected errors.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations
from math import hypot
from typing import NamedTuple

from evaluators.claims.checks.overlap import unspoken_words
from evaluators.claims.content import EMPTY, stem
from evaluators.claims.polarity import denies
from evaluators.claims.reading import Speech, Statement, read_speech
from evaluators.claims.retrieval import MAX_PLACES
from evaluators.claims.types import Finding, Severity
from evaluators.lexicon import Lexicon

_FAULT = {None: 0, Severity.MINIMAL: 0.5, Severity.MODERATE: 2, Severity.MAJOR: 6}
_CERTAIN, _NUMBER = 6, 2
"""A condition may be a rewording of what was said. A drug or a number cannot be."""
_ANY_WORD = 0.05
"""Spoken words can be put together wrongly, so each fact stated is a small risk."""
_COMMON, _TERM, _NAME = 0.2, 2, 2
_COMMON_ZIPF, _RARE_ZIPF = 5.5, 3
_STRANGERS = 0.5
"""Two words that stand together in the claim, and were only spoken far apart."""
_UNHEARD_DENIAL = 1
_OTHER_SEX, _GUESSED_SEX = 4, 1
_HALFWAY = 10
"""The doubt that scores 50."""

_CAPITALISED = re.compile(r"(?<=[a-z,.] )(?<![a-z]{4}\. )[A-Z][a-z]+")
_IDENTITY = frozenset(
    {"white", "black", "caucasian", "hispanic", "asian", "married", "single", "divorced", "widowed"}
    | {"retired", "left", "right", "handed"}
    | {"mother", "father", "brother", "sister", "son", "daughter", "wife", "husband"}
)
"""Common words that are facts in themselves, and no rewording of anything."""
_TITLED = re.compile(r"\b(?:Dr|Mr|Mrs|Ms)\.? ([A-Z][A-Za-z]*)")


class _Sex(NamedTuple):
    nouns: set[str]
    pronouns: set[str]
    address: set[str]
    others: set[str]
    """People whom the pronouns may stand for, besides the patient."""


_SEXES = (
    _Sex(
        {"male", "man", "gentleman", "boy"},
        {"he", "his", "him"},
        {"sir", "mr", "mister"},
        {"father", "dad", "brother", "son", "husband", "uncle", "grandfather", "grandpa"},
    ),
    _Sex(
        {"female", "woman", "lady", "girl"},
        {"she", "her"},
        {"maam", "miss", "mrs", "ms"},
        {"mother", "mom", "mum", "sister", "daughter", "wife", "aunt", "grandmother", "grandma"},
    ),
)


def hallucination_risk(
    note: str, transcript: str, findings: Sequence[Finding], lexicon: Lexicon
) -> float:
    """0 to 100, for ranking notes; it is no probability. `findings` are those of `note`.

    Doubts add as squares, so the weakest claim counts most, and sound claims dilute nothing.
    """
    speech = read_speech(transcript, lexicon)
    statements = [Statement(finding.claim, speech) for finding in findings]
    said = {word for words in speech.words for word in words}
    doubts = [
        sum(_signs(finding, statement, speech)) + _NAME * len(_strange_names(statement, said))
        for finding, statement in zip(findings, statements, strict=True)
    ]
    written = {word for statement in statements for word in statement.words}
    doubt = hypot(*doubts) + _sex_doubt(written, said)
    return 100 * doubt / (doubt + _HALFWAY)


def _signs(finding: Finding, statement: Statement, speech: Speech) -> Iterator[float]:
    yield _FAULT[finding.severity] + _CERTAIN * finding.certain + _NUMBER * finding.numeric
    names = {name.lower() for name in _CAPITALISED.findall(statement.claim.text)}
    for word in dict.fromkeys(unspoken_words(statement, speech)):
        if speech.lexicon.lookup(word):
            yield _TERM
        elif word in names or word in _IDENTITY or not word.isalpha():
            yield _NAME
        else:
            yield _rarity(word)
    words = statement.words[statement.label :]
    spoken = [key for word in words if word not in EMPTY and (key := stem(word)) in speech.places]
    yield _ANY_WORD * len(spoken)
    yield _STRANGERS * sum(not _together(*pair, speech) for pair in pairwise(spoken))
    evidence = [word for number in finding.evidence for word in speech.words[number - 1]]
    if evidence and denies(words) and not denies(evidence):
        yield _UNHEARD_DENIAL


def _together(first: str, second: str, speech: Speech) -> bool:
    fewer, more = sorted((first, second), key=lambda key: len(speech.places[key]))
    return any(
        more in keys
        for index in speech.places[fewer][:MAX_PLACES]
        for keys in speech.keys[max(index - 2, 0) : index + 3]
    )


def _rarity(word: str) -> float:
    """A common word is likelier to be a rewording than a new fact."""
    from wordfreq import zipf_frequency

    zipf: float = zipf_frequency(word, "en", wordlist="small", minimum=_RARE_ZIPF)
    return max((_COMMON_ZIPF - zipf) / (_COMMON_ZIPF - _RARE_ZIPF), _COMMON)


def _strange_names(statement: Statement, said: set[str]) -> set[str]:
    """Those after a title that were not spoken. The X of "Dr. X" is no content word."""
    letters = "".join(word for word in said if len(word) == 1)
    names = {name.lower() for name in _TITLED.findall(statement.claim.text)}
    return {name for name in names - said if not set(name) <= set(letters)}


def _sex_doubt(written: set[str], said: set[str]) -> float:
    doubt = 0.0
    for sex, other in permutations(_SEXES):
        named = not written.isdisjoint(sex.nouns)
        implied = not written.isdisjoint(sex.pronouns) and said.isdisjoint(sex.others)
        if (named or implied) and said.isdisjoint(sex.nouns | sex.pronouns | sex.address):
            shown = not said.isdisjoint(other.nouns | other.address)
            doubt += _OTHER_SEX if shown else _GUESSED_SEX * named
    return doubt
