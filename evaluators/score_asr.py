"""Scores folders of transcripts from any recogniser against the human transcripts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evaluators.alignment import Aligned, Reference
from evaluators.lexicon import load_lexicon
from evaluators.pooled import Estimate, pooled_difference, pooled_rate
from evaluators.rate import Rate
from evaluators.speaker_time import diarization_error
from visits.errors import InputError, Unscored
from visits.notes import read_references
from visits.recorded import read_folder
from visits.types import Transcript

NAMES = ("wer", "medical_term_miss", "drug_miss", "der", "wrong_speaker")
_NO_ROLES = Unscored("the system names no roles", undefined=True)


@dataclass(frozen=True, slots=True)
class Standing:
    """One system on one metric, over the visits on which every ranked system has a score."""

    rank: int
    rate: Estimate
    behind: Estimate | None
    """The paired difference from the best system; None for that system itself."""
    visits: list[str]


@dataclass(slots=True)
class System:
    name: str
    stray: list[str]
    missing: list[str]
    unreadable: dict[str, str]
    visits: dict[str, Aligned] = field(default_factory=dict)
    standings: dict[str, Standing] = field(default_factory=dict)
    """Lacks a metric that could not be pooled."""

    def missed(self, *, drugs: bool = False) -> dict[str, int]:
        """The terms behind the pooled figure, the most often missed first."""
        counts = Counter[str]()
        if standing := self.standings.get("drug_miss" if drugs else "medical_term_miss"):
            for visit in map(self.visits.__getitem__, standing.visits):
                counts.update(visit.missed_drugs if drugs else visit.missed)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def document(self) -> dict[str, Any]:
        standings = self.standings
        return {
            "name": self.name,
            "count": len(self.visits),
            "metrics": dict.fromkeys(NAMES) | {k: s.rate.value for k, s in standings.items()},
            "scored": dict.fromkeys(NAMES, 0) | {k: len(s.visits) for k, s in standings.items()},
            "ranks": {k: s.rank for k, s in standings.items()},
            "intervals": {
                k: {"low": s.rate.low, "high": s.rate.high} for k, s in standings.items()
            },
            "behind_best": {
                k: dict(zip(("difference", "low", "high"), s.behind, strict=True))
                for k, s in standings.items()
                if s.behind
            },
            "missed_terms": self.missed(),
            "missed_drugs": self.missed(drugs=True),
            "visits": [_visit_document(id, visit) for id, visit in self.visits.items()],
            "stray_files": self.stray,
            "missing_visits": self.missing,
            "unreadable_visits": self.unreadable,
        }


@dataclass(frozen=True, slots=True)
class ScoredSystems:
    systems: list[System]
    """In the order given."""
    visits_without_transcript: list[str]

    def ranked(self, name: str = "wer") -> list[System]:
        """The best first, and last those with no score."""
        last = len(self.systems) + 1
        return sorted(
            self.systems, key=lambda s: s.standings[name].rank if name in s.standings else last
        )

    def document(self) -> dict[str, Any]:
        documents = {system.name: system.document() for system in self.systems}
        return documents[self.systems[0].name] | {
            "visits_without_transcript": self.visits_without_transcript,
            "systems": [documents[system.name] for system in self.ranked()],
        }


def score_asr(
    reference: Path,
    folders: Sequence[Path],
    correct: Callable[[Transcript], Transcript] | None = None,
    terms: Path | None = None,
) -> ScoredSystems:
    """Scores each folder, after `correct`, on the visits for which every folder has a file."""
    visits = read_references(reference)
    truths = {visit.id: visit.transcript for visit in visits if visit.transcript}
    if not truths:
        raise InputError("holds no transcript to score against", reference)

    systems, heard = [], []
    for name, folder in zip(_names(folders), folders, strict=True):
        recorded = read_folder(folder, (visit.id for visit in visits))
        if truths.keys().isdisjoint(recorded.transcripts):
            if recorded.unreadable:
                raise InputError(next(iter(recorded.unreadable.values())))
            cause = f"no file is named for a visit in {reference}, such as {next(iter(truths))}.txt"
            raise InputError(cause, folder)
        missing = [id for id in recorded.missing if id in truths]
        systems.append(System(name, recorded.stray, missing, recorded.unreadable))
        heard.append(recorded.transcripts)
    shared = [id for id in truths if all(id in transcripts for transcripts in heard)]
    if not shared:
        raise InputError("the folders have no visit in common; score them one at a time")

    lexicon = load_lexicon(terms)
    for id in shared:
        said = Reference(truths[id], lexicon)
        for system, transcripts in zip(systems, heard, strict=True):
            transcript = correct(transcripts[id]) if correct else transcripts[id]
            system.visits[id] = aligned = said.align(transcript)
            aligned.rates["der"] = diarization_error(truths[id], transcript)
    for system in systems:
        # By system, so that leaving the labels off its hard visits gains it nothing.
        if not any(aligned.has_roles for aligned in system.visits.values()):
            for aligned in system.visits.values():
                aligned.rates["wrong_speaker"] = _NO_ROLES
    patients = {visit.id: visit.patient or visit.id for visit in visits}
    for name in NAMES:
        _rank(systems, name, patients)
    return ScoredSystems(systems, [visit.id for visit in visits if visit.id not in truths])


def _names(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, or its path where two have the same."""
    names = [folder.resolve().name for folder in folders]
    for folder, count in Counter(folder.resolve() for folder in folders).items():
        if count > 1:
            raise InputError("is given twice", folder)
    return [n if names.count(n) == 1 else str(f) for n, f in zip(names, folders, strict=True)]


def _rank(systems: list[System], name: str, patients: dict[str, str]) -> None:
    """A system with no score on any visit, as plain text has no `der`, takes no part."""
    entrants = []
    for system in systems:
        found = {id: visit.rates[name] for id, visit in system.visits.items()}
        if scored := {id: rate for id, rate in found.items() if isinstance(rate, Rate)}:
            entrants.append((system, scored))
    ids = [id for id in systems[0].visits if all(id in scored for _, scored in entrants)]
    if not entrants or not ids:
        return
    groups = [patients[id] for id in ids]
    rates = [[scored[id] for id in ids] for _, scored in entrants]
    pooled = [pooled_rate(each, groups, counted=name != "der") for each in rates]
    values = [estimate.value for estimate in pooled]
    best = rates[values.index(min(values))]
    for (system, _), own, estimate in zip(entrants, rates, pooled, strict=True):
        rank = 1 + sum(value < estimate.value for value in values)
        behind = None if own is best else pooled_difference(own, best, groups)
        system.standings[name] = Standing(rank, estimate, behind, ids)


def _visit_document(id: str, visit: Aligned) -> dict[str, Any]:
    rates = visit.rates.items()
    return {
        "id": id,
        "metrics": {name: rate.percent for name, rate in rates if isinstance(rate, Rate)},
        "unscored": {name: rate.reason for name, rate in rates if isinstance(rate, Unscored)},
    }
