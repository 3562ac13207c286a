"""Results on errors that a scribe really made, note by note."""

import math
from collections.abc import Sequence
from typing import Any

from evaluators.agreement import auroc
from evaluators.calibration.examining import Examined, Examiner
from evaluators.calibration.labelled import Labelled
from evaluators.calibration.shares import share
from evaluators.claims.risk import hallucination_risk
from evaluators.claims.types import Finding, Severity
from evaluators.comparing.intervals import BAD_SHARE, GOOD_SHARE, Scale, patient_of
from evaluators.metric import Sample
from visits.errors import Unscored


def natural_report(
    examiner: Examiner, labelled: Labelled, examined: Sequence[Examined]
) -> dict[str, Any]:
    """A note is flagged if any of its claims is."""
    rows = list(zip(labelled.samples, labelled.hallucinated, examined, strict=True))

    def flagged(name: str, label: bool, scale: Scale) -> dict[str, Any]:
        some = [(sample, found[name]) for sample, truth, found in rows if truth is label]
        flags = [
            None if isinstance(found, Unscored) else not all(one.support.holds for one in found)
            for _, found in some
        ]
        return share(flags, [patient_of(sample.visit) for sample, _ in some], scale)

    def risk(name: str, sample: Sample, findings: Sequence[Finding]) -> float:
        if name in examiner.judges:  # `hallucination_risk` would lend a judge our word counts.
            faults = (one for one in findings if not one.support.holds)
            return sum(3 if one.severity is Severity.MAJOR else 1 for one in faults)
        assert sample.note and sample.spoken
        return hallucination_risk(sample.note, sample.spoken.text, findings, examiner.lexicon)

    def ranking(name: str) -> float | None:
        risks = []
        for sample, truth, found in rows:
            worst = -math.inf if truth else math.inf
            findings = found[name]
            risks.append(worst if isinstance(findings, Unscored) else risk(name, sample, findings))
        return auroc(risks, labelled.hallucinated) if any(map(math.isfinite, risks)) else None

    return {
        "notes": len(rows),
        "hallucinated": sum(labelled.hallucinated),
        "lines_left_out": labelled.left_out,
        "verifiers": {
            name: {
                "natural_recall": flagged(name, True, GOOD_SHARE),
                "false_flags": flagged(name, False, BAD_SHARE),
                "auroc": ranking(name),
            }
            for name in examiner.names
        },
    }
