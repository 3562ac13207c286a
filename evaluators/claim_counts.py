"""The metrics that count a verifier's findings."""

from collections.abc import Collection, Sequence

from evaluators.claims.types import Finding, Severity
from evaluators.lexicon import load_lexicon
from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.schema import ScoringSection

_NEEDS = frozenset({Need.NOTE, Need.TRANSCRIPT, Need.FINDINGS})
_FAULTS = (
    ("unsupported_rate", "%", "claims that are questionable, unmentioned or contradicted"),
    ("hallucination_risk", "0–100", "for ranking the notes that a person should read first"),
    ("major_unsupported", "per note", "invented diagnoses, drugs, doses, vital signs, procedures"),
    ("minor_unsupported", "per note", "all other unsupported claims"),
    ("numeric_errors", "per note", "claims with a wrong number"),
)


def major_and_minor(findings: Sequence[Finding]) -> tuple[int, int]:
    major = sum(finding.severity is Severity.MAJOR for finding in findings)
    return major, sum(not finding.support.holds for finding in findings) - major


def evidence(findings: Sequence[Finding]) -> float:
    major, minor = major_and_minor(findings)
    return float(max(0, 5 - minor - 3 * major))


class ClaimCounts(Family):
    metrics = (
        *(Metric(name, unit, Better.LOWER, _NEEDS, 2, summary) for name, unit, summary in _FAULTS),
        Metric("evidence", "0–5", Better.HIGHER, _NEEDS, 1, "max(0, 5 − minor − 3 × major)"),
    )

    def __init__(self, settings: ScoringSection) -> None:
        super().__init__(settings)
        self._lexicon = load_lexicon(settings.terms)
        self.fingerprint = self._lexicon.version

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.spoken and sample.findings
        findings = sample.findings
        major, minor = major_and_minor(findings)
        scores: Scores = {
            "unsupported_rate": 100 * (major + minor) / len(findings),
            "major_unsupported": float(major),
            "minor_unsupported": float(minor),
            "numeric_errors": float(sum(finding.numeric for finding in findings)),
            "evidence": evidence(findings),
        }
        if "hallucination_risk" in names:
            from evaluators.claims.risk import hallucination_risk

            scores["hallucination_risk"] = hallucination_risk(
                sample.note, sample.spoken.text, findings, self._lexicon
            )
        return scores
