"""All the judges and the exact checks, giving one scorecard for a note."""

import asyncio
from dataclasses import replace

from evaluators.citations import strip_citations
from evaluators.claims.exact import ExactChecks
from evaluators.claims.types import Severity
from evaluators.judges.addressing import addresses_judge
from evaluators.judges.panel import Panel
from evaluators.lexicon import Lexicon
from evaluators.rubric.judge import RubricJudge
from evaluators.rubric.scorecard import Hallucination, Scorecard, combined
from visits.cases import CaseSheet
from visits.errors import Unscored
from visits.keys import content_key

VERSION = 1
"""Raise this with any change to how replies become a scorecard."""


class Grader:
    def __init__(self, panel: Panel, lexicon: Lexicon) -> None:
        self._judges = [RubricJudge(judge.model) for judge in panel.judges]
        self._exact = ExactChecks(lexicon)
        self.fingerprint = content_key(
            VERSION, [judge.fingerprint for judge in self._judges], self._exact.fingerprint
        )

    async def grade(self, note: str, transcript: str, sheet: CaseSheet) -> Scorecard | Unscored:
        """Every judge must be readable: the one that was not may have seen a hallucination."""
        note = strip_citations(note)
        findings = self._exact.check(note, transcript)
        if not findings:
            return Unscored("the note makes no claim")
        lines = note.splitlines()
        addresses = [line for line in lines if addresses_judge(line)]
        shown = "\n".join(line for line in lines if not addresses_judge(line))
        cards = await asyncio.gather(*(one.grade(shown, transcript, sheet) for one in self._judges))
        if failed := [card for card in cards if isinstance(card, Unscored)]:
            return failed[0]
        card = combined([card for card in cards if isinstance(card, Scorecard)])
        faults = [
            f"{finding.claim.text} ({finding.reason})"
            for finding in findings
            if finding.certain and finding.severity is Severity.MAJOR
        ] + [f"{line} (it addresses the judge)" for line in addresses]
        certain = tuple(Hallucination(fault, self._exact.name) for fault in faults)
        return replace(card, hallucinations=card.hallucinations + certain)
