"""Findings as plain JSON, for the store and the pages."""

from collections.abc import Sequence
from typing import Any

from evaluators.claims.types import Finding


def claims_record(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """`start` and `end` index the note as written. `evidence` numbers the sentences of the visit's
    own transcript, if it has one, and `cites` those of the transcript that the scribe heard."""
    return [
        {
            "start": finding.claim.start,
            "end": finding.claim.end,
            "cites": list(finding.claim.cites),
            "support": finding.support.value,
            "severity": finding.severity and finding.severity.value,
            "evidence": list(finding.evidence),
            "numeric": finding.numeric,
            "misattributed": finding.misattributed,
            "reason": finding.reason,
        }
        for finding in findings
    ]
