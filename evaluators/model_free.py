"""The part of scoring that needs only the CPU, and so may be done in another process."""

import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from evaluators.claims.types import Finding
from evaluators.lexicon import load_lexicon
from evaluators.metric import Family, Need, Sample, Scores
from evaluators.registry import FAMILIES, METRICS
from evaluators.schema import ScoringSection
from visits.errors import RunError, Unscored
from visits.keys import content_key

NO_CLAIM = Unscored("the note makes no claim")


def families_of(names: Collection[str], settings: ScoringSection) -> list[Family]:
    return [
        family(settings)
        for family in FAMILIES
        if any(metric.name in names for metric in family.metrics)
    ]


def lacking(need: Need, names: Collection[str], unscored: Unscored) -> Scores:
    return {name: unscored for name in names if need in METRICS[name].needs}


async def score_families(families: Sequence[Family], sample: Sample, names: set[str]) -> Scores:
    scores: Scores = {}
    for family in families:
        if due := names.intersection(metric.name for metric in family.metrics):
            found = await family.score(sample, due)
            scores.update((name, found[name]) for name in due)
    return scores


class _Tools:
    def __init__(self, names: tuple[str, ...], settings: ScoringSection) -> None:
        self.families, self.exact = families_of(names, settings), None
        if any(Need.FINDINGS in METRICS[name].needs for name in names):
            from evaluators.claims.exact import ExactChecks

            self.exact = ExactChecks(load_lexicon(settings.terms))
        self.fingerprint = content_key(
            [METRICS[name].version for name in names],
            [family.fingerprint for family in self.families],
            self.exact and self.exact.fingerprint,
        )


@dataclass(frozen=True)
class ModelFree:
    """Small enough to send with each sample. Each process builds its tools once."""

    names: tuple[str, ...]
    settings: ScoringSection
    fingerprint: str

    @classmethod
    def of(cls, names: tuple[str, ...], settings: ScoringSection) -> "ModelFree":
        settings = settings.model_copy(
            update={"terms": settings.terms and settings.terms.resolve()}
        )
        work = cls(names, settings, _Tools(names, settings).fingerprint)
        _tools(work)
        return work

    async def score(
        self, sample: Sample, names: set[str], unchecked: str | None
    ) -> tuple[Scores, Sequence[Finding] | None]:
        """`unchecked` is the note as written, if its findings are left to the exact checks."""
        tools = _tools(self)
        scores: Scores = {}
        if unchecked and tools.exact and sample.spoken:
            if findings := tools.exact.check(unchecked, sample.spoken.text):
                sample = replace(sample, findings=findings)
            else:
                scores = lacking(Need.FINDINGS, names, NO_CLAIM)
        scores |= await score_families(tools.families, sample, names - scores.keys())
        return scores, sample.findings


@lru_cache(maxsize=16)
def _tools(work: ModelFree) -> _Tools:
    tools = _Tools(work.names, work.settings)
    if tools.fingerprint != work.fingerprint:
        raise RunError(
            f"scoring on {socket.gethostname()} would differ from the search's: `scoring.terms` "
            "was edited, or another version of scribe-search or its term lists is installed"
        )
    return tools
