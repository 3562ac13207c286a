"""The verifier that needs no model."""

from collections.abc import Sequence
from dataclasses import replace

from evaluators.claims.retrieval import Retriever, keys_of
from evaluators.claims.sentences import number_sentences
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Finding, Severity, Support
from evaluators.invented import find_invented
from evaluators.lexicon import Lexicon
from evaluators.normalise import tokens
from visits.keys import content_key

VERSION = 1


class ExactChecks:
    name = "exact checks"

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.fingerprint = content_key(self.name, VERSION, lexicon.version)

    async def verify(self, note: str, transcript: str) -> list[Finding]:
        return self.check(note, transcript)

    def check(self, note: str, transcript: str) -> list[Finding]:
        retriever = Retriever(number_sentences(transcript), self._lexicon)
        findings = []
        for claim in split_claims(note):
            evidence = tuple(one.number for one in retriever.retrieve(claim.text))
            if invented := find_invented(claim.text, transcript, self._lexicon):
                text = invented[0].text
                finding = Finding(claim, Support.UNMENTIONED, Severity.MAJOR, evidence)
                numeric = any(map(str.isdigit, text))
                reason = f"{text} was not spoken"
                findings.append(replace(finding, numeric=numeric, reason=reason, certain=True))
            elif evidence or not keys_of(tokens(claim.text), self._lexicon):
                findings.append(Finding(claim, Support.SUPPORTED, None, evidence))
            else:
                reason = "nothing like it was spoken"
                findings.append(
                    Finding(claim, Support.UNMENTIONED, Severity.MINIMAL, reason=reason)
                )
        return findings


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
