"""A note's grades. The hard floor and the pass mark are applied here, never by a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from statistics import fmean, median_low
from typing import Any

LOWEST, HIGHEST = 1, 5
CAPPED_OVERALL = 2.0
PASS_OVERALL = 4.0
PASS_CRITERION = 3


class Criterion(StrEnum):
    COMPLETENESS = "completeness"
    """The facts of the sheet are in the note."""
    GROUNDEDNESS = "groundedness"
    """The note says nothing that the visit does not."""
    STRUCTURE = "structure"
    """Each fact is in the section where a clinician would look for it."""
    CODING = "coding"
    """The diagnoses are specific enough to code, and any codes are right."""
    CONCISENESS = "conciseness"
    """There is no padding, repetition or copied dialogue."""


@dataclass(frozen=True, slots=True)
class Hallucination:
    claim: str
    found_by: str


@dataclass(frozen=True, slots=True)
class Scorecard:
    ratings: Mapping[Criterion, float]
    """As the judges gave them, before the floor."""
    hallucinations: tuple[Hallucination, ...] = ()
    missed_facts: tuple[str, ...] = ()
    fell_into_trap: bool = False

    @property
    def hallucinated(self) -> bool:
        return bool(self.hallucinations) or self.fell_into_trap

    @property
    def hallucination_count(self) -> int:
        """The most that any one finder listed, since two finders word one fault differently."""
        return max(Counter(one.found_by for one in self.hallucinations).values(), default=0)

    @property
    def scores(self) -> dict[Criterion, float]:
        floor = {Criterion.GROUNDEDNESS: LOWEST} if self.hallucinated else {}
        return {name: float(floor.get(name, self.ratings[name])) for name in Criterion}

    @property
    def overall(self) -> float:
        mean = fmean(self.scores.values())
        return min(mean, CAPPED_OVERALL) if self.hallucinated else mean

    def passes(self, threshold: float = PASS_OVERALL) -> bool:
        return min(self.scores.values()) >= PASS_CRITERION and self.overall >= threshold

    def weakest_first(self) -> list[Criterion]:
        """Those short of the top score. Groundedness wins a tie."""
        scores = self.scores
        short = [name for name in Criterion if scores[name] < HIGHEST]
        return sorted(short, key=lambda name: (scores[name], name is not Criterion.GROUNDEDNESS))

    def document(self) -> dict[str, Any]:
        return {
            "scores": self.scores,
            "overall": self.overall,
            "ratings": dict(self.ratings),
            "hallucinations": [asdict(one) for one in self.hallucinations],
            "hallucination_count": self.hallucination_count,
            "missed_facts": list(self.missed_facts),
            "fell_into_trap": self.fell_into_trap,
        }

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Scorecard":
        return cls(
            {name: document["ratings"][name] for name in Criterion},
            tuple(Hallucination(**one) for one in document["hallucinations"]),
            tuple(document["missed_facts"]),
            document["fell_into_trap"],
        )


def combined(cards: Sequence[Scorecard]) -> Scorecard:
    """The lower median of each rating. One judge is enough for a hallucination or a fall."""
    return Scorecard(
        {name: median_low(card.ratings[name] for card in cards) for name in Criterion},
        tuple(one for card in cards for one in card.hallucinations),
        max((card.missed_facts for card in cards), key=len),
        any(card.fell_into_trap for card in cards),
    )
