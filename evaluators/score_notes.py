"""Scores a table of notes from anywhere against a table of references."""

import asyncio
import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

from engines.cores import cores
from engines.schema import ModelSection
from evaluators.lexicon import load_lexicon
from evaluators.metric import Need, Sample, Scores
from evaluators.registry import METRICS
from evaluators.schema import ScoringSection, VerifierName
from evaluators.scorer import Scorer, calls_judges, default_names, needs_of
from visits.errors import InputError, RunError, Unscored
from visits.notes import check_no_column_missed, near_miss, read_notes, read_references

CHARACTERS_PER_WORKER = 2_000_000
"""About a second's work: any less does not repay starting a process."""
MAX_WORKERS = 4
"""Each holds its own lexicon, and together they stay under 1 GB."""
_BATCH = 20


@dataclass(frozen=True, slots=True)
class ScoredNotes:
    names: tuple[str, ...]
    visits: dict[str, Scores]
    notes_without_visit: list[str]
    visits_without_note: list[str]
    verifier: str | None = None
    """What checked the claims, if any metric needed that."""
    judges: tuple[str, ...] = ()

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
            "verifier": self.verifier,
            "judges": list(self.judges),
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
    judges: Mapping[str, ModelSection] | None = None,
    notify: Callable[[str], None] = lambda line: None,
) -> ScoredNotes:
    """Scores each note whose id is a visit's, in the order of the references."""
    settings, named = settings or ScoringSection(), names is not None
    if names is None:
        names = (n for n in default_names(bool(judges)) if Need.HEARD not in METRICS[n].needs)
    names = list(names)
    needs = needs_of(names)
    if not judges and (Need.JUDGE in needs or settings.verifier is VerifierName.JUDGES):
        who = next((n for n in names if Need.JUDGE in METRICS[n].needs), "the verifier `judges`")
        raise InputError(f"{who} needs a judge: give --judge MODEL, or a --queue that has `judges`")
    visits = {visit.id: visit for visit in read_references(reference)}
    written = read_notes(notes)
    samples = [Sample(visit, written[visit.id]) for visit in visits.values() if visit.id in written]
    no_visit = [id for id in written if id not in visits]
    no_note = [id for id in visits if id not in written]
    why = near_miss(no_visit, no_note)
    if not samples:
        cause = f"none of its ids is the id of a visit in {reference}"
        raise InputError(f"{cause}; {why}" if why else cause, notes)
    if why:
        notify(f"{notes}: {why}")
    pairs = [(one.note, one.visit.note) for one in samples if one.note and one.visit.note]
    if pairs and all(note == wanted for note, wanted in pairs):
        check_no_column_missed(reference, notes)
        notify(f"Every note in {notes} is the same as its reference.")
    if not any(sample.visit.note for sample in samples):
        _without_reference_notes(reference, names, notify)

    if judges and calls_judges(needs, settings):
        scorer, scores = asyncio.run(_judge(names, settings, judges, samples, notify))
    else:
        choose = named and Need.FINDINGS in needs and settings.verifier is None
        scorer = (
            _best_scorer(names, settings, notify) if choose else Scorer(names, settings=settings)
        )
        plain = not scorer.verifier or scorer.settings.verifier is not VerifierName.NLI
        workers = min(cores(), MAX_WORKERS, sum(map(_size, samples)) // CHARACTERS_PER_WORKER)
        if plain and Need.MODEL not in needs and workers > 1:
            batches = (samples[start : start + _BATCH] for start in range(0, len(samples), _BATCH))
            spawn, thresholds = get_context("spawn"), gc.get_threshold()
            with ProcessPoolExecutor(workers, spawn, gc.set_threshold, thresholds) as pool:
                found = pool.map(partial(_score_batch, names, settings), batches)
                scores = list(chain.from_iterable(found))
        else:
            scores = asyncio.run(_score_all(scorer, samples))
    return ScoredNotes(
        scorer.names,
        {sample.visit.id: found for sample, found in zip(samples, scores, strict=True)},
        notes_without_visit=no_visit,
        visits_without_note=no_note,
        verifier=scorer.verifier.name if scorer.verifier else None,
        judges=tuple(scorer.panel.aliases) if scorer.panel else (),
    )


def _without_reference_notes(
    reference: Path, names: Sequence[str], notify: Callable[[str], None]
) -> None:
    needing = [name for name in names if Need.REFERENCE_NOTE in METRICS[name].needs]
    if not needing:
        return
    why = "a folder's files are read as transcripts" if reference.is_dir() else "it has none"
    cause = (
        f"reference notes are needed for {', '.join(needing)}, and {why}; "
        "give a table with the columns `id` and `note`"
    )
    if len(needing) == len(names):
        raise InputError(cause, reference)
    notify(f"{reference}: {cause}")


def _best_scorer(
    names: Sequence[str], settings: ScoringSection, notify: Callable[[str], None]
) -> Scorer:
    from evaluators.claims.nli import is_at_hand

    exact = Scorer(names, settings=settings)
    if is_at_hand():
        try:
            notify(
                "The torch extra is installed, so an NLI model also checks the claims, and is "
                "downloaded on first use. `--verifier exact` is quicker, and scores as the base "
                "install does."
            )
            return Scorer(
                names, settings=settings.model_copy(update={"verifier": VerifierName.NLI})
            )
        except (InputError, RunError) as error:
            notify(f"The NLI model is not at hand, so the exact checks run alone ({error})")
    return exact


async def _judge(
    names: Sequence[str],
    settings: ScoringSection,
    judges: Mapping[str, ModelSection],
    samples: Sequence[Sample],
    notify: Callable[[str], None],
) -> tuple[Scorer, list[Scores]]:
    from engines.calls import MemoryCache
    from engines.models import Models
    from evaluators.judges.panel import open_panel

    async with Models(judges, MemoryCache(), notify) as models:
        panel = await open_panel(models, judges, load_lexicon(settings.terms))
        for alias, section in judges.items():
            notify(f"Notes and transcripts go to the judge {alias}: {section.destination}")
        scorer = Scorer(names, settings=settings, panel=panel)
        return scorer, await _score_all(scorer, samples, 2 * panel.slots)


async def _score_all(scorer: Scorer, samples: Sequence[Sample], at_once: int = 1) -> list[Scores]:
    waiting = iter(enumerate(samples))
    scores: dict[int, Scores] = {}

    async def work() -> None:
        for index, sample in waiting:
            scores[index] = await scorer.score(sample)

    await asyncio.gather(*(work() for _ in range(at_once)))
    return [scores[index] for index in range(len(samples))]


def _score_batch(
    names: Sequence[str], settings: ScoringSection, samples: Sequence[Sample]
) -> list[Scores]:
    from evaluators.claims.reading import read_speech

    read_speech.cache_clear()  # No transcript comes twice, and each takes about 1 MB there.
    return asyncio.run(_score_all(Scorer(names, settings=settings), samples))


def _size(sample: Sample) -> int:
    spoken = sample.spoken.text if sample.spoken else ""
    return len(sample.note or "") + len(sample.visit.note or "") + len(spoken)
