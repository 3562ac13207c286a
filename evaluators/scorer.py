"""Scores a sample on a chosen set of metrics."""

from collections.abc import Iterable
from dataclasses import replace

from evaluators.citations import strip_citations
from evaluators.metric import Need, Sample, Scores
from evaluators.registry import FAMILIES, METRICS
from evaluators.schema import ScoringSection
from visits.errors import InputError, Unscored
from visits.keys import content_key
from visits.schema import nearest


class Scorer:
    """Computes the named metrics, or else every metric that needs no model."""

    def __init__(
        self, names: Iterable[str] | None = None, *, settings: ScoringSection | None = None
    ) -> None:
        if names is None:
            names = (name for name, metric in METRICS.items() if Need.MODEL not in metric.needs)
        self.names = tuple(dict.fromkeys(names))
        for name in self.names:
            if name not in METRICS:
                raise InputError(f"unknown metric '{name}'; {nearest(name, METRICS)}")
        self._families = [
            family(settings or ScoringSection())
            for family in FAMILIES
            if any(metric.name in self.names for metric in family.metrics)
        ]
        self.fingerprint = content_key(
            {name: METRICS[name].version for name in self.names},
            [family.fingerprint for family in self._families],
        )
        """Changes whenever the same sample could get another score."""

    async def score(self, sample: Sample) -> Scores:
        note, reference = sample.note, sample.visit.note
        visit = replace(sample.visit, note=reference and strip_citations(reference))
        sample = replace(sample, visit=visit, note=note and strip_citations(note))

        scores: Scores = {}
        for need, unscored in _unmet(sample):
            for name in self.names:
                if need in METRICS[name].needs:
                    scores.setdefault(name, unscored)
        for family in self._families:
            due = {metric.name for metric in family.metrics}.intersection(self.names) - set(scores)
            if due:
                found = await family.score(sample, due)
                scores.update((name, found[name]) for name in due)
        return {name: scores[name] for name in self.names}


def _unmet(sample: Sample) -> Iterable[tuple[Need, Unscored]]:
    """A failure comes first, so that an empty note is never excused as merely undefined."""
    if not _has_words(sample.note):
        yield (
            Need.NOTE,
            Unscored("there is no note" if sample.note is None else "the note is empty"),
        )
    if not _has_words(sample.visit.note):
        yield Need.REFERENCE_NOTE, Unscored("the visit has no reference note", undefined=True)
    if not _has_words(sample.spoken.text if sample.spoken else None):
        yield Need.TRANSCRIPT, Unscored("the visit has no transcript", undefined=True)
    if not _has_words(sample.visit.transcript.text if sample.visit.transcript else None):
        yield Need.REFERENCE_TRANSCRIPT, Unscored("the visit has no transcript", undefined=True)
    if sample.transcript is None:
        yield Need.HEARD, Unscored("the pipeline gave no transcript", undefined=True)


def _has_words(text: str | None) -> bool:
    return any(map(str.isalnum, text or ""))
