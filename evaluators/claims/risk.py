"""How likely a note is to hold something that was never said.

Each sign of invention adds to a claim's doubt, in units of one unspoken everyday word. The weights
are round numbers, set by judgement and fitted to nothing.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import hypot

from evaluators.claims.checks.overlap import unspoken_words
from evaluators.claims.content import EMPTY, stem
from evaluators.claims.polarity import denies
from evaluators.claims.reading import Speech, Statement, read_speech
from evaluators.claims.retrieval import MAX_PLACES
from evaluators.claims.types import Finding, Severity
from evaluators.lexicon import Lexicon

_FAULT = {None: 0, Severity.MINIMAL: 1, Severity.MODERATE: 3, Severity.MAJOR: 8}
_CERTAIN = 4
_RARE, _TERM, _NAME = 1.5, 2, 2
_STRANGERS = 0.5
"""Two words that stand together in the claim, and were only spoken far apart."""
_UNHEARD_DENIAL = 1.5
_SEX_GUESSED, _SEX_STATED, _SEX_WRONG = 0.5, 1, 2
_HALFWAY = 10
"""The doubt that scores 50."""

_CAPITALISED = re.compile(r"(?<=[a-z,.] )(?<![a-z]{4}\. )[A-Z][a-z]+")
_SEXES = [
    (frozenset(nouns.split()), frozenset(pronouns.split()), frozenset(hints.split()))
    for nouns, pronouns, hints in (
        ("male man gentleman boy mr", "he his him", "sir son wife girlfriend prostate"),
        (
            "female woman lady girl mrs ms",
            "she her",
            "maam madam miss daughter husband boyfriend pregnant pregnancy menstrual periods",
        ),
    )
]


def hallucination_risk(
    note: str, transcript: str, findings: Sequence[Finding], lexicon: Lexicon
) -> float:
    """0 to 100, for ranking notes; it is no probability. `findings` are those of `note`.

    Doubts add as squares, so the weakest claim counts most, and sound claims dilute nothing.
    """
    speech = read_speech(transcript, lexicon)
    statements = [Statement(finding.claim, speech) for finding in findings]
    doubts = [
        sum(_signs(finding, statement, speech))
        for finding, statement in zip(findings, statements, strict=True)
    ]
    written = {word for statement in statements for word in statement.words}
    doubt = hypot(*doubts) + sum(_sex(written, speech))
    return 100 * doubt / (doubt + _HALFWAY)


def _signs(finding: Finding, statement: Statement, speech: Speech) -> Iterator[float]:
    yield _FAULT[finding.severity] + _CERTAIN * finding.certain
    names = {name.lower() for name in _CAPITALISED.findall(statement.claim.text)}
    for word in dict.fromkeys(unspoken_words(statement, speech)):
        if speech.lexicon.lookup(word):
            yield _TERM
        elif word in names or not word.isalpha():
            yield _NAME
        else:
            yield 1 if word in speech.lexicon.everyday else _RARE
    words = statement.words[statement.label :]
    spoken = [key for word in words if word not in EMPTY and (key := stem(word)) in speech.places]
    yield _STRANGERS * sum(not _together(*pair, speech) for pair in pairwise(spoken))
    if denies(words) and not any(denies(speech.words[number - 1]) for number in finding.evidence):
        yield _UNHEARD_DENIAL


def _together(first: str, second: str, speech: Speech) -> bool:
    fewer, more = sorted((first, second), key=lambda key: len(speech.places[key]))
    return any(
        more in keys
        for index in speech.places[fewer][:MAX_PLACES]
        for keys in speech.keys[max(index - 2, 0) : index + 3]
    )


def _sex(written: set[str], speech: Speech) -> Iterator[float]:
    """A sex that the note gives the patient, and that nothing in the visit shows."""
    said = {word for words in speech.words for word in words}
    shown = [any(not said.isdisjoint(words) for words in sex) for sex in _SEXES]
    for (nouns, pronouns, _), is_shown in zip(_SEXES, shown, strict=True):
        if is_shown or written.isdisjoint(nouns | pronouns):
            continue
        if any(shown):
            yield _SEX_WRONG
        else:
            yield _SEX_GUESSED if written.isdisjoint(nouns) else _SEX_STATED
