"""Whether the judges say the same of the same claims."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

from evaluators.agreement import cohen_kappa, krippendorff_alpha
from evaluators.calibration.examining import Examined, count_claims
from evaluators.claims.types import Finding, Severity
from visits.errors import Unscored

QUESTIONS: dict[str, Callable[[Finding], bool]] = {
    "unsupported": lambda finding: not finding.support.holds,
    "major": lambda finding: finding.severity is Severity.MAJOR,
    "misattribution": lambda finding: finding.misattributed,
}


def agreement_report(judges: Sequence[str], examined: Sequence[Examined]) -> dict[str, Any]:
    """Each pair is measured on the claims that both of them scored."""
    claims = {judge: _claims(judge, examined) for judge in judges}
    answers = {
        question: {j: [one and answer(one) for one in claims[j]] for j in judges}
        for question, answer in QUESTIONS.items()
    }
    return {
        "notes": len(examined),
        "claims": sum(sum(map(bool, said)) > 1 for said in zip(*claims.values(), strict=True)),
        "alpha": {q: krippendorff_alpha(list(table.values())) for q, table in answers.items()},
        "pairs": [
            {
                "judges": [a, b],
                "claims": sum(map(all, zip(claims[a], claims[b], strict=True))),
                "kappa": {q: cohen_kappa(table[a], table[b]) for q, table in answers.items()},
            }
            for a, b in combinations(judges, 2)
        ],
    }


def _claims(judge: str, examined: Sequence[Examined]) -> list[Finding | None]:
    claims: list[Finding | None] = []
    for found in examined:
        findings = found[judge]
        claims += [None] * count_claims(found) if isinstance(findings, Unscored) else findings
    return claims
