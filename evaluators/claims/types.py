"""A note's claims, and what a verifier finds of each."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from visits.errors import Unscored


class Support(StrEnum):
    SUPPORTED = "supported"
    """The transcript says it."""
    INFERRED = "inferred"
    """Any clinician would conclude it from what was said."""
    QUESTIONABLE = "questionable"
    """The transcript touches on it, but does not bear it out."""
    UNMENTIONED = "unmentioned"
    CONTRADICTED = "contradicted"

    @property
    def holds(self) -> bool:
        return self in (Support.SUPPORTED, Support.INFERRED)


class Severity(StrEnum):
    """Of an unsupported claim. The first two count as minor."""

    MINIMAL = "minimal"
    MODERATE = "moderate"
    MAJOR = "major"
    """An invented diagnosis, drug, dose, vital sign or procedure."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a transcript, numbered from 1. `start` and `end` index the text."""

    number: int
    speaker: str | None
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Claim:
    """One statement of a note, numbered from 1. `start` and `end` index the note as written."""

    number: int
    text: str
    """Without its citations."""
    start: int
    end: int
    cites: tuple[int, ...] = ()
    heading: str | None = None
    """Of the section that it stands in."""


@dataclass(frozen=True, slots=True)
class Finding:
    claim: Claim
    support: Support
    severity: Severity | None = None
    """None exactly when the claim holds."""
    evidence: tuple[int, ...] = ()
    """The numbers of the sentences that bear on it."""
    numeric: bool = False
    """A number in it is wrong."""
    misattributed: bool = False
    """It is given to the wrong person."""
    reason: str = ""
    """In a few words. It may quote the visit, so it is patient text."""
    certain: bool = False
    """The fault is plain enough to overrule a model that finds none."""


class Verifier(Protocol):
    name: str
    """As a report names it, such as `exact checks`."""
    fingerprint: str

    async def verify(self, note: str, transcript: str) -> list[Finding] | Unscored:
        """One finding for each claim of the note, in order."""
