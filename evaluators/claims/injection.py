"""Errors put into a clean note on purpose, to measure how many of them a verifier finds.

Nothing here asks what a verifier can see: an error is placed wherever the note has room for one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from random import Random
from typing import NamedTuple

from evaluators.citations import CITATION
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Claim
from evaluators.lexicon import Lexicon, Term
from evaluators.normalise import tokens
from evaluators.numbers import digits
from evaluators.term_list import Kind


class Injected(StrEnum):
    """A kind of error."""

    DOSE_CHANGED = "dose_changed"
    """A dose is doubled, multiplied by ten, halved or raised by one."""
    NUMBER_CHANGED = "number_changed"
    """The same for any other number in digits."""
    DRUG_UNSPOKEN = "drug_unspoken"
    """A drug gives way to one that the visit never names."""
    DRUG_SWAPPED = "drug_swapped"
    """A drug gives way to another of the same visit."""
    NEGATION_FLIPPED = "negation_flipped"
    """What was denied is affirmed, or the reverse."""
    FINDING_INVENTED = "finding_invented"
    """A sentence is added, with a finding that the visit never names."""
    THIRD_PARTY = "third_party"
    """A relative's fact becomes the patient's."""
    SPEAKER_SWAPPED = "speaker_swapped"
    """What the patient said becomes the doctor's finding, or the doctor's advice the patient's."""


@dataclass(frozen=True, slots=True)
class Injection:
    kind: Injected
    note: str
    claim: int
    """The number of the changed claim among those of the new note."""


class _Edit(NamedTuple):
    """One of `choices` takes the place of `note[start:end]`."""

    start: int
    end: int
    choices: list[str]


_NUMBER = re.compile(r"(?<![\w.,])(?:\d{1,3}(?:,\d{3})+|\d{1,9}(?:\.\d{1,9})?)(?![\d]|st|nd|rd|th)")
_DOSE_UNIT = re.compile(
    r"[ -]?(?:mg|mcg|g|ml|units?|meq|puffs?|(?:milli|micro)?grams?)\b(?!/d?l)", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\d_]{4,}")
_DRUGS = """
    amlodipine amoxicillin apixaban atorvastatin azithromycin carvedilol cephalexin citalopram
    clopidogrel diazepam digoxin doxycycline furosemide gabapentin glipizide hydralazine ibuprofen
    levothyroxine lisinopril losartan metformin methotrexate metoprolol morphine naproxen
    omeprazole oxycodone prednisone sertraline spironolactone tramadol warfarin Lipitor Xarelto
    Zoloft Keflex
    """
_FINDINGS = """
    atrial fibrillation, pneumonia, night sweats, a heart murmur, ankle swelling, asthma,
    blurred vision, a skin rash, kidney stones, chest pain, weight loss, seizures, hypothyroidism,
    an enlarged liver, a recent fall, ringing in the ears, a stomach ulcer, anemia, hot flashes,
    gout
    """
_FINDING_FRAMES = ("The patient also has {}.", "History is notable for {}.", "Reports {}.")
_RELATIVE = (
    r"(?:(?:maternal|paternal|older|younger) )?(?:(?:grand)?(?:mother|father|parents?)|mom|dad|"
    r"sisters?|brothers?|aunt|uncle|cousin|wife|husband|son|daughter)"
)
_KIN = re.compile(rf"\b(?:{_RELATIVE}|family)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|denie[sd]|negative|without)\b", re.IGNORECASE)
_REWRITES = {
    Injected.NEGATION_FLIPPED: {
        r"denies(?: any)?": "reports",
        r"denied(?: any)?": "reported",
        r"(?:endorses|reports|complains of)(?! that| no| s?he| they| his| her)": "denies",
        r"negative for": "positive for",
        r"positive for": "negative for",
        r"no(?= (?!longer)[a-z])": "some",
        r"without(?: any)?": "with",
        r"(?:(?<=\bis)|(?<=\bhas)|(?<=\bwas)|(?<=\bdoes)|(?<=\bdid)|(?<=\bare)) not": "",
    },
    Injected.THIRD_PARTY: {
        rf"(?:(?:his|her|their|the patient['’]s) )?{_RELATIVE}"
        r"(?=:| (?:also )?(?:has|had|have|with|was diagnosed|suffers|suffered)\b)": "the patient",
        r"family history(?= of| is)(?![^.]*"
        rf"\b{_RELATIVE}\b)": "personal history",
    },
    Injected.SPEAKER_SWAPPED: {
        r"(?:the patient|patient|he|she) (?:also )?(?:reports|states|notes|thinks|believes|feels)"
        r"(?= that| s?he| his| her| the| it)": "the doctor found on examination",
        r"(?:I|we) (?:have )?(?:recommend(?:ed)?|suspect|believe|think)": "the patient suggests",
    },
}


def inject(
    note: str, transcript: str, kind: Injected, rng: Random, lexicon: Lexicon
) -> Injection | None:
    """The note with one error, or None if it has no place for this kind."""
    visit = _Visit(note, transcript, lexicon)
    edits = [edit for claim in split_claims(note) for edit in visit.edits(kind, claim)]
    if not (edits := [edit for edit in edits if edit.choices]):
        return None
    start, end, choices = rng.choice(edits)
    text = rng.choice(choices)
    if note[start:end][:1].isupper():
        text = text[:1].upper() + text[1:]
    changed = note[:start] + text + note[end:]
    inside = start + len(text) - len(text.lstrip())
    numbers = (claim.number for claim in split_claims(changed) if claim.end > inside)
    return Injection(kind, changed, number) if (number := next(numbers, None)) else None


class _Visit:
    def __init__(self, note: str, transcript: str, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._note = CITATION.sub(lambda found: " " * len(found[0]), note)
        words = tokens(f"{transcript}\n{self._note}")
        self._said = set(words)
        self._terms = {mention.term for mention in lexicon.find(words)}
        self._drugs = {word: self._drug(word) for word in _WORD.findall(self._note)}
        self._drugs = {word: terms for word, terms in self._drugs.items() if terms}
        self._new_drugs = list(filter(self._is_new, _DRUGS.split()))
        findings = filter(self._is_new, map(str.strip, _FINDINGS.split(",")))
        self._new_findings = [
            f" {frame.format(finding)}" for finding in findings for frame in _FINDING_FRAMES
        ]

    def edits(self, kind: Injected, claim: Claim) -> Iterator[_Edit]:
        def matches(pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
            return pattern.finditer(self._note, claim.start, claim.end)

        if kind in (Injected.DOSE_CHANGED, Injected.NUMBER_CHANGED):
            for found in matches(_NUMBER):
                if bool(_DOSE_UNIT.match(self._note, found.end())) == (
                    kind is Injected.DOSE_CHANGED
                ):
                    yield _Edit(*found.span(), _other_numbers(found[0]))
        elif kind in (Injected.DRUG_UNSPOKEN, Injected.DRUG_SWAPPED):
            named = [found for found in matches(_WORD) if found[0] in self._drugs]
            here = {term for found in named for term in self._drugs[found[0]]}
            others = [word for word, terms in self._drugs.items() if here.isdisjoint(terms)]
            for found in named:
                swapped = kind is Injected.DRUG_SWAPPED
                yield _Edit(*found.span(), others if swapped else self._new_drugs)
        elif kind is Injected.FINDING_INVENTED:
            ending = "" if claim.text[-1] in ".!?" else "\n"
            yield _Edit(claim.end, claim.end, [ending + text for text in self._new_findings])
        elif kind is not Injected.THIRD_PARTY or self._only_of_others(claim):
            for pattern, text in _REWRITES[kind].items():
                for found in matches(re.compile(rf"\b{pattern}\b", re.IGNORECASE)):
                    yield _Edit(*found.span(), [text])

    def _only_of_others(self, claim: Claim) -> bool:
        """Moving a denial, or an illness that the patient has too, may make nothing untrue."""
        if _DENIAL.search(claim.text) or not _KIN.search(claim.text):
            return False
        named = {mention.term for mention in self._lexicon.find(tokens(claim.text))}
        return not named or not named <= self._own_terms

    @cached_property
    def _own_terms(self) -> set[Term]:
        own = (claim.text for claim in split_claims(self._note) if not _KIN.search(claim.text))
        return {mention.term for text in own for mention in self._lexicon.find(tokens(text))}

    def _drug(self, word: str) -> list[Term]:
        return [term for term in self._lexicon.lookup(word.lower()) if term.kind is Kind.DRUG]

    def _is_new(self, phrase: str) -> bool:
        words = tokens(phrase)
        terms = {mention.term for mention in self._lexicon.find(words)}
        return self._terms.isdisjoint(terms) and words[-1] not in self._said


def _other_numbers(written: str) -> list[str]:
    value = Decimal(written.replace(",", ""))
    return [
        digits(other) for other in (value * 2, value * 10, value / 2, value + 1) if other != value
    ]
