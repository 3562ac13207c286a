"""One evaluation: reuse it from the store, or run the pipeline, score it and store it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Row, bindparam, insert, select

from evaluators.claims.types import Finding
from evaluators.claims_record import claims_record
from evaluators.metric import Sample, Scores
from evaluators.scorer import Scorer
from knobs.output import Output, Pipeline
from knobs.space import Config, Space
from searcher.goal import Goal, Result
from searcher.store.catalogue import Configs
from searcher.store.database import Database
from searcher.store.tables import evaluations
from visits.errors import Unscored
from visits.types import Visit

SCORES = [
    evaluations.c[name]
    for name in (
        "id",
        "search_id",
        "config_id",
        "visit_id",
        "failure",
        "metrics",
        "unscored",
        "signature",
    )
]
_FIND = (
    select(*SCORES)
    .where(evaluations.c.config_id == bindparam("c"), evaluations.c.visit_id == bindparam("v"))
    .order_by(evaluations.c.id.desc())
    .limit(1)
)
_KEEP = insert(evaluations)


@dataclass(frozen=True, slots=True)
class Evaluation:
    id: int
    result: Result


def scores_in(row: Row[Any]) -> Scores | Unscored:
    if row.failure:
        return Unscored(row.failure)
    return {**row.metrics, **{name: Unscored(**why) for name, why in row.unscored.items()}}


@dataclass(frozen=True)
class Evaluator:
    database: Database
    search_id: int
    space: Space
    configs: Configs
    pipeline: Pipeline
    scorer: Scorer
    goal: Goal

    def over(self, space: Space) -> "Evaluator":
        """For configs outside the search's space. Those inside it keep their stored results."""
        return replace(self, space=space, configs=self.configs.over(space))

    def stored(self, row: Row[Any]) -> Evaluation:
        """The evaluation in a row of `SCORES`."""
        carried = row.search_id != self.search_id
        return Evaluation(row.id, self.goal.result(scores_in(row), row.signature, carried))

    async def evaluate(self, config: Config, visit: Visit, visit_id: int) -> Evaluation:
        config_id, is_new = self.configs.enter(config)
        row = None if is_new else self.database.look_up(_FIND, {"c": config_id, "v": visit_id})
        if row and (earlier := self.stored(row)).result.failure is None:
            return earlier
        started = time.perf_counter()
        output = await self.pipeline.run(self.space.values(config), visit)
        scores, findings = await score_output(self.scorer, output, visit)
        new = {
            "search_id": self.search_id,
            "config_id": config_id,
            "visit_id": visit_id,
            "seconds": time.perf_counter() - started,
            "claims": claims_record(findings) if findings else None,
            **_score_columns(scores),
            **_text_columns(output if isinstance(output, Output) else Output(), visit),
        }
        id = self.database.add(_KEEP, new)
        assert id is not None
        return Evaluation(id, self.goal.result(scores, new["signature"]))


def slots_of(pipeline: Pipeline, scorer: Scorer) -> int:
    """Evaluations that can usefully run at once: some being written, and some being judged."""
    return pipeline.slots + (scorer.panel.slots if scorer.panel else 0)


async def score_output(
    scorer: Scorer, output: Output | Unscored, visit: Visit
) -> tuple[Scores | Unscored, Sequence[Finding] | None]:
    """Our scores of its text with the pipeline's own numbers, and the findings behind ours."""
    if isinstance(output, Unscored):
        return output, None
    if output.note is None and output.transcript is None:
        return dict(output.metrics), None
    found = await scorer.assess(Sample(visit, output.note, output.transcript))
    return found.scores | dict(output.metrics), found.findings


def _score_columns(scores: Mapping[str, float | Unscored] | Unscored) -> dict[str, Any]:
    if isinstance(scores, Unscored):
        return {"failure": scores.reason, "metrics": {}, "unscored": {}}
    return {
        "failure": None,
        "metrics": {name: s for name, s in scores.items() if not isinstance(s, Unscored)},
        "unscored": {name: asdict(s) for name, s in scores.items() if isinstance(s, Unscored)},
    }


def _text_columns(output: Output, visit: Visit) -> dict[str, Any]:
    heard = output.transcript if output.transcript != visit.transcript else None
    return {"note": output.note, "transcript": heard and heard.text, "signature": output.signature}
