"""Several judges, or one, as a single verifier."""

import asyncio
from collections.abc import Iterable, Sequence

from engines.models import Models
from evaluators.claims.types import Finding
from evaluators.judges.judge import Judge
from evaluators.judges.review import Review
from evaluators.judges.voting import majority
from evaluators.lexicon import Lexicon
from evaluators.metric import Sample
from visits.errors import Unscored
from visits.keys import content_key


class Panel:
    def __init__(self, judges: Sequence[Judge]) -> None:
        self.judges = sorted(judges, key=lambda judge: judge.fingerprint)
        """In an order that no alias or listing changes, since it settles equal votes."""
        self.aliases = [judge.alias for judge in judges]
        self.name = f"judge{'s' * (len(judges) > 1)} {', '.join(self.aliases)}"
        self.fingerprint = content_key([judge.fingerprint for judge in self.judges])
        self.slots = max(judge.model.slots for judge in judges)

    async def reviews(self, sample: Sample) -> dict[str, Review | Unscored]:
        """Each judge's own, by alias. The visit's reference note gives the follow-ups."""
        transcript = sample.spoken.text if sample.spoken else ""
        found = await self._reviews(sample.note or "", transcript, sample.visit.note)
        return {alias: found[alias] for alias in self.aliases}

    async def review(self, sample: Sample) -> Review | Unscored:
        """The majority's."""
        found = await self.reviews(sample)
        return majority([found[judge.alias] for judge in self.judges])

    async def verify(self, note: str, transcript: str) -> list[Finding] | Unscored:
        review = majority(list((await self._reviews(note, transcript, None)).values()))
        return review if isinstance(review, Unscored) else list(review.findings)

    async def _reviews(
        self, note: str, transcript: str, reference: str | None
    ) -> dict[str, Review | Unscored]:
        found = await asyncio.gather(
            *(judge.review(note, transcript, reference) for judge in self.judges)
        )
        return {judge.alias: review for judge, review in zip(self.judges, found, strict=True)}


async def open_panel(models: Models, aliases: Iterable[str], lexicon: Lexicon) -> Panel:
    return Panel([Judge(await models.open(alias), lexicon) for alias in aliases])
