"""What a metric is, what it is computed on, and the one method that a family of metrics has."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from evaluators.claims.types import Finding
from evaluators.judges.review import Review
from evaluators.rubric.scorecard import Scorecard
from evaluators.schema import ScoringSection
from visits.errors import Unscored
from visits.types import Transcript, Visit

Scores = dict[str, float | Unscored]


class Better(StrEnum):
    """The direction in which a metric improves."""

    HIGHER = "higher"
    """More is better, as with recall."""
    LOWER = "lower"
    """Less is better, as with a count of errors."""


class Need(StrEnum):
    """What a metric cannot be computed without."""

    NOTE = "note"
    """The note that the pipeline wrote."""
    REFERENCE_NOTE = "reference note"
    """The visit's reference note."""
    TRANSCRIPT = "transcript"
    """The visit's transcript or, failing that, the one that the pipeline heard."""
    HEARD = "heard transcript"
    """The transcript that the pipeline heard."""
    REFERENCE_TRANSCRIPT = "reference transcript"
    """The visit's own transcript."""
    FINDINGS = "findings"
    """A verifier's findings of the note's claims. The exact checks give them with no model."""
    JUDGE = "judge"
    """The judges' review."""
    ANY_JUDGE = "judge, if there is one"
    """The judges' review where there are judges; without them the metric is still computed."""
    RUBRIC = "rubric"
    """The judges' scorecard of the note, which takes a panel visit's case sheet."""
    MODEL = "model"
    """A model of its own. Such a metric is computed only when asked for by name."""


JUDGED = frozenset({Need.JUDGE, Need.RUBRIC})
"""The needs that only a judge can meet."""


@dataclass(frozen=True, slots=True)
class Metric:
    """One per-visit number. Raise `version` with any change that could move a stored score."""

    name: str
    unit: str
    better: Better
    needs: frozenset[Need]
    version: int
    summary: str


@dataclass(frozen=True, slots=True)
class Sample:
    """What a pipeline made of one visit."""

    visit: Visit
    note: str | None
    transcript: Transcript | None = None
    """What the pipeline heard."""
    findings: Sequence[Finding] | None = None
    """The scorer adds these, `review` and `scorecard` for the families that need them."""
    review: Review | None = None
    scorecard: Scorecard | None = None

    @property
    def spoken(self) -> Transcript | None:
        """What a note is checked against. A misheard drug is an error, so the truth comes first."""
        truth = self.visit.transcript
        return truth if truth and truth.text.strip() else self.transcript


class Family(ABC):
    """Metrics that share their work."""

    metrics: ClassVar[tuple[Metric, ...]]

    def __init__(self, settings: ScoringSection) -> None:
        self.settings = settings
        self.fingerprint: object = None
        """Whatever shapes the scores besides the metrics' versions, as JSON-like values."""

    @abstractmethod
    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        """At least the named metrics. Their needs are met, and the notes hold no citations."""
