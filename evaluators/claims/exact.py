"""The verifier that needs no model."""

from collections.abc import Sequence
from dataclasses import replace

from evaluators.claims.checks.doses import check_doses
from evaluators.claims.checks.drugs import check_drugs
from evaluators.claims.checks.negation import check_negation
from evaluators.claims.checks.numbers import check_numbers
from evaluators.claims.checks.overlap import check_overlap, overlap
from evaluators.claims.checks.relatives import check_relatives
from evaluators.claims.checks.terms import check_terms
from evaluators.claims.reading import Fault, Speech, Statement, read_speech
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Claim, Finding, Severity, Support
from evaluators.lexicon import Lexicon
from visits.keys import content_key

VERSION = 4
"""Raise this with any change to what the checks find."""

_CHECKS = (
    check_terms,
    check_numbers,
    check_doses,
    check_drugs,
    check_negation,
    check_relatives,
    check_overlap,
)
_EVIDENCE = 3
_MOSTLY = 0.5


class ExactChecks:
    """Numbers, drugs, negation and relatives. It compares words, so no text can instruct it."""

    name = "exact checks"

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.fingerprint = content_key(self.name, VERSION, lexicon.version)

    async def verify(self, note: str, transcript: str) -> list[Finding]:
        return self.check(note, transcript)

    def check(self, note: str, transcript: str) -> list[Finding]:
        speech = read_speech(transcript, self._lexicon)
        return [_finding(claim, speech) for claim in split_claims(note)]


def _finding(claim: Claim, speech: Speech) -> Finding:
    statement = Statement(claim, speech)
    faults = [fault for check in _CHECKS for fault in check(statement, speech)]
    shown = [fault.sentence for fault in faults if fault.sentence is not None]
    best = shown[:_EVIDENCE] + speech.rank(statement.keys, _EVIDENCE)
    evidence = tuple(sorted({index + 1 for one in best for index in speech.exchange(one)}))
    if not faults:
        spoken, unspoken = overlap(statement, speech)
        said = spoken > _MOSTLY * (spoken + unspoken)
        return Finding(claim, Support.SUPPORTED if said else Support.INFERRED, None, evidence)
    worst = max(faults, key=_gravity)
    return Finding(
        claim,
        worst.support,
        worst.severity,
        evidence,
        numeric=any(fault.numeric for fault in faults),
        misattributed=any(fault.misattributed for fault in faults),
        reason=worst.reason,
        certain=worst.certain,
    )


def _gravity(fault: Fault) -> tuple[bool, int]:
    return fault.certain, list(Severity).index(fault.severity)


def overruling(exact: Sequence[Finding], model: Sequence[Finding]) -> list[Finding]:
    """The model's findings of the same claims, except where the exact checks are certain."""
    return [
        _merged(ours, theirs) if ours.certain else theirs
        for ours, theirs in zip(exact, model, strict=True)
    ]


def _merged(ours: Finding, theirs: Finding) -> Finding:
    if theirs.support.holds:
        return ours
    return replace(
        theirs if theirs.severity is Severity.MAJOR else ours,
        numeric=ours.numeric or theirs.numeric,
        misattributed=ours.misattributed or theirs.misattributed,
        certain=True,
    )
