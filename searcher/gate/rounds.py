"""One round: a note and its scorecard, taken from the store or else made and stored."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import insert, select

from evaluators.rubric.grader import Grader
from evaluators.rubric.scorecard import Scorecard
from knobs.blueprint import Started
from knobs.fixes import Fix
from knobs.space import Value, fingerprint
from searcher.gate.plan import GatePlan
from searcher.store.database import Database
from searcher.store.tables import gate_rounds
from visits.errors import Unscored
from visits.identity import visit_key
from visits.keys import content_key
from visits.types import Visit


@dataclass(frozen=True)
class Round:
    fixes: tuple[Fix, ...]
    note: str | None
    """None if the scribe gave none."""
    card: Scorecard | Unscored
    passed: bool


def prompt_with(prompt: str, fixes: tuple[Fix, ...]) -> str:
    return "\n\n".join([prompt, *(fix.text for fix in fixes)])


@dataclass(frozen=True)
class Rounds:
    plan: GatePlan
    database: Database
    started: Started
    grader: Grader
    done: Callable[[], None]
    """Hears of each round's end."""

    async def play(self, scribe: Value, visit: Visit, fixes: tuple[Fix, ...]) -> Round:
        space, prompt = self.plan.blueprint.space, prompt_with(self.plan.prompt, fixes)
        values = space.values(space.baseline) | {
            "model": scribe,
            "prompt": Value("gate", setting=prompt, content=prompt),
        }
        key = content_key(
            self.plan.address.name,
            {knob: fingerprint(knob, v, self.started.weights) for knob, v in values.items()},
            self.started.pipeline.fingerprint,
            self.grader.fingerprint,
            visit_key(visit),
        )
        if (found := self._stored(key)) is None:
            found = note, card = await self._write_and_grade(values, visit)
            row = {
                "name": self.plan.address.name,
                "key": key,
                "scribe": scribe.name,
                "visit": visit.id,
                "fixes": [fix.name for fix in fixes],
                "prompt": prompt,
                "note": note,
                "scorecard": card.document() if isinstance(card, Scorecard) else None,
                "failure": card.reason if isinstance(card, Unscored) else None,
                "created_at": time.time(),
            }
            with self.database.writing() as connection:
                connection.execute(insert(gate_rounds), row)
        note, card = found
        self.done()
        passed = isinstance(card, Scorecard) and card.passes(self.plan.queue.gate.pass_threshold)
        return Round(fixes, note, card, passed)

    def _stored(self, key: str) -> tuple[str | None, Scorecard | Unscored] | None:
        """The calls' own cache is not enough: it would ask again for a reply that was retried."""
        scored = gate_rounds.c.key == key, gate_rounds.c.failure.is_(None)
        with self.database.reading() as connection:
            row = connection.execute(select(gate_rounds).where(*scored).limit(1)).first()
        return (row.note, Scorecard.from_document(row.scorecard)) if row else None

    async def _write_and_grade(
        self, values: dict[str, Value], visit: Visit
    ) -> tuple[str | None, Scorecard | Unscored]:
        output = await self.started.pipeline.run(values, visit)
        if isinstance(output, Unscored):
            return None, Unscored(f"scribe {values['model'].name}: {output.reason}")
        assert output.note is not None and visit.transcript and visit.sheet
        return output.note, await self.grader.grade(output.note, visit.transcript.text, visit.sheet)
