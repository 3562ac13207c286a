"""All that a judge, or a panel, finds of one note."""

from dataclasses import dataclass

from evaluators.claims.types import Finding

TOP = 5
"""Ratings run from 0 to this."""


@dataclass(frozen=True, slots=True)
class FollowUp:
    """One plan or follow-up instruction of the reference note."""

    spoken: bool
    kept: bool


@dataclass(frozen=True, slots=True)
class Review:
    findings: tuple[Finding, ...]
    """One for each claim, after the exact checks have overruled the judge."""
    unaided: tuple[Finding, ...]
    """The same claims as the judge alone found them: what agreement is measured on."""
    omissions: int
    follow_ups: tuple[FollowUp, ...]
    coverage: float
    quality: float
    found_major: bool
    """Of a panel: most judges found a major claim, though perhaps not the same one."""
    missing: int = 0
    """The judges of a panel that gave no review. Here they vote for the worst."""
    kindest: "Review | None" = None
    """The same, had they voted for the best. What differs between the two is not known."""
