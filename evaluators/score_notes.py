"""Scores a table of notes from anywhere against a table of references."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

from evaluators.metric import Need, Sample, Scores
from evaluators.registry import METRICS
from evaluators.schema import ScoringSection
from evaluators.scorer import Scorer
from visits.errors import InputError, Unscored
from visits.notes import read_notes, read_references

CHARACTERS_PER_WORKER = 2_000_000
"""About a second's work: any less does not repay starting a process."""
MAX_WORKERS = 8
"""Each holds its own lexicon, and together they stay under 1 GB."""
_BATCH = 100


@dataclass(frozen=True, slots=True)
class ScoredNotes:
    names: tuple[str, ...]
    visits: dict[str, Scores]
    notes_without_visit: list[str]
    visits_without_note: list[str]

    def values(self, name: str) -> list[float]:
        """One metric on the visits where it was scored."""
        found = (scores[name] for scores in self.visits.values())
        return [value for value in found if not isinstance(value, Unscored)]

    def mean(self, name: str) -> float | None:
        values = self.values(name)
        return fmean(values) if values else None

    def document(self) -> dict[str, Any]:
        return {
            "count": len(self.visits),
            "metrics": {name: self.mean(name) for name in self.names},
            "scored": {name: len(self.values(name)) for name in self.names},
            "visits": [
                {
                    "id": visit,
                    "metrics": {k: v for k, v in scores.items() if not isinstance(v, Unscored)},
                    "unscored": {k: v.reason for k, v in scores.items() if isinstance(v, Unscored)},
                }
                for visit, scores in self.visits.items()
            ],
            "notes_without_visit": self.notes_without_visit,
            "visits_without_note": self.visits_without_note,
        }


def score_notes(
    reference: Path,
    notes: Path,
    names: Iterable[str] | None = None,
    settings: ScoringSection | None = None,
) -> ScoredNotes:
    """Scores each note whose id is a visit's, in the order of the references."""
    if names is None:
        names = (name for name, m in METRICS.items() if not m.needs & {Need.MODEL, Need.HEARD})
    scorer = Scorer(names, settings=settings)
    visits = {visit.id: visit for visit in read_references(reference)}
    written = read_notes(notes)
    samples = [Sample(visit, written[visit.id]) for visit in visits.values() if visit.id in written]
    if not samples:
        raise InputError(f"none of its ids is the id of a visit in {reference}", notes)

    workers = min(_cores(), MAX_WORKERS, sum(map(_size, samples)) // CHARACTERS_PER_WORKER)
    score = partial(_score_batch, scorer.names, settings)
    if workers > 1:
        batches = (samples[start : start + _BATCH] for start in range(0, len(samples), _BATCH))
        with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            scores = list(chain.from_iterable(pool.map(score, batches)))
    else:
        scores = score(samples)
    return ScoredNotes(
        scorer.names,
        {sample.visit.id: found for sample, found in zip(samples, scores, strict=True)},
        notes_without_visit=[visit for visit in written if visit not in visits],
        visits_without_note=[visit for visit in visits if visit not in written],
    )


def _score_batch(
    names: Sequence[str], settings: ScoringSection | None, samples: Sequence[Sample]
) -> list[Scores]:
    scorer = Scorer(names, settings=settings)

    async def score_all() -> list[Scores]:
        return [await scorer.score(sample) for sample in samples]

    return asyncio.run(score_all())


def _size(sample: Sample) -> int:
    spoken = sample.spoken.text if sample.spoken else ""
    return len(sample.note or "") + len(sample.visit.note or "") + len(spoken)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
