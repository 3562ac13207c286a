"""Score every system's notes of the same visits, and set each pair head to head."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from evaluators.citations import strip_citations
from evaluators.claim_counts import evidence, major_and_minor
from evaluators.claims.exact import ExactChecks
from evaluators.claims.types import Finding
from evaluators.comparing.batches import Batches
from evaluators.comparing.duel import Referee
from evaluators.comparing.entries import admitted
from evaluators.comparing.intervals import patient_of
from evaluators.comparing.leaderboard import Duels, Leaderboard, Marks
from evaluators.comparing.results import Result, panel_result
from evaluators.judged import judged_scores
from evaluators.judges.panel import Panel
from evaluators.judges.review import Review
from evaluators.judges.voting import UNDECIDED
from evaluators.lexicon import Lexicon
from evaluators.metric import Sample
from evaluators.normalise import tokens
from visits.errors import Unscored
from visits.types import Visit

Entries = Mapping[str, str | Unscored]
"""One visit's notes, by system."""


class Contest:
    def __init__(self, panel: Panel | None, lexicon: Lexicon, seed: int) -> None:
        self._panel, self._lexicon, self._seed = panel, lexicon, seed
        self._exact = ExactChecks(lexicon)
        self._referees = [Referee(judge.model) for judge in panel.judges] if panel else []

    async def run(
        self, visits: Sequence[Visit], entries: Sequence[Entries], batches: Batches
    ) -> dict[str, Any]:
        """Each visit has a transcript, and an entry from every system."""
        systems = list(entries[0])
        notes = [
            {system: await admitted(note, _spoken(visit)) for system, note in given.items()}
            for visit, given in zip(visits, entries, strict=True)
        ]
        cells = [(v, one[name]) for v, one in zip(visits, notes, strict=True) for name in systems]
        found = await batches.map(lambda cell: self._marks(*cell), cells, "checking notes")
        marks = {system: found[index :: len(systems)] for index, system in enumerate(systems)}
        duels = await self._duels(visits, notes, batches) if self._panel else {}
        patients = list(map(patient_of, visits))
        return {
            "count": len(visits),
            "patients": len(set(patients)),
            "judges": self._panel.aliases if self._panel else [],
            "verifier": (self._panel or self._exact).name,
            **Leaderboard(marks, patients, duels).document(),
            "visits": [
                {"id": visit.id, "systems": {name: _entry(marks[name][index]) for name in systems}}
                for index, visit in enumerate(visits)
            ],
        }

    async def _marks(self, visit: Visit, note: str | Unscored) -> Marks:
        if isinstance(note, Unscored):
            return note
        if not self._panel:
            return _counts(self._exact.check(note, _spoken(visit))) | self._terms_kept(visit, note)
        review = await self._panel.review(Sample(visit, note))
        if isinstance(review, Unscored):
            return review
        if review.kindest and _safety(review.kindest) != _safety(review):
            return UNDECIDED
        judged = judged_scores(review)
        # Most judges may find a major claim without agreeing on which.
        judged["major_notes"] = judged["majority_major"]
        return _counts(review.findings) | judged | self._terms_kept(visit, note)

    def _terms_kept(self, visit: Visit, note: str) -> dict[str, float]:
        """Of the medical terms that were spoken and that any reference note has too."""

        def terms(text: str) -> set[str]:
            return {found.term.name for found in self._lexicon.find(tokens(strip_citations(text)))}

        spoken = terms(_spoken(visit))
        wanted = spoken & terms(visit.note or "") or spoken
        return {"terms_kept": 100 * len(wanted & terms(note)) / len(wanted)} if wanted else {}

    async def _duels(
        self, visits: Sequence[Visit], notes: Sequence[Entries], batches: Batches
    ) -> Duels:
        pairs = [(later, earlier) for earlier, later in combinations(notes[0], 2)]
        bouts = [
            (one[a], one[b], _spoken(visit))
            for visit, one in zip(visits, notes, strict=True)
            for a, b in pairs
        ]
        found = await batches.map(lambda bout: self._duel(*bout), bouts, "head to head")
        return {pair: found[index :: len(pairs)] for index, pair in enumerate(pairs)}

    async def _duel(
        self, note: str | Unscored, other: str | Unscored, transcript: str
    ) -> Result | Unscored:
        if isinstance(note, Unscored):
            return Unscored("neither has a note") if isinstance(other, Unscored) else Result.LOSS
        if isinstance(other, Unscored):
            return Result.WIN
        if note == other:
            return Result.TIE
        asked = (judge.margin(note, other, transcript, self._seed) for judge in self._referees)
        return panel_result(await asyncio.gather(*asked))


def _spoken(visit: Visit) -> str:
    assert visit.transcript
    return visit.transcript.text


def _counts(findings: Sequence[Finding]) -> dict[str, float]:
    major, minor = major_and_minor(findings)
    return {
        "major_notes": 100.0 * bool(major),
        "major_unsupported": major,
        "minor_unsupported": minor,
        "evidence": evidence(findings),
    }


def _safety(review: Review) -> tuple[object, ...]:
    misattributions = sum(finding.misattributed for finding in review.findings)
    return major_and_minor(review.findings), misattributions, review.found_major


def _entry(marks: Marks) -> dict[str, Any]:
    if isinstance(marks, Unscored):
        return {"metrics": None, "unscored": marks.reason}
    return {"metrics": marks, "unscored": None}
