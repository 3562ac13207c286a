"""What the proposer may read. It is built from validation results alone."""

import heapq
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from searcher.estimate import Estimate
from searcher.night import Night
from searcher.session import Session
from searcher.store.tables import evaluations

MOST_CHARACTERS = 4000


def _excerpt(text: str | None) -> str | None:
    if text is None or len(text) <= MOST_CHARACTERS:
        return text
    return f"{text[: MOST_CHARACTERS // 2]} […] {text[-MOST_CHARACTERS // 2 :]}"


def worst_notes(session: Session, night: Night, count: int) -> list[dict[str, Any]]:
    """The incumbent's, and other configs' only where it has too few."""
    worst: dict[int, tuple[bool, float, int, tuple[int, ...]]] = {}
    for config, index, result in night.evidence.validation_log:
        if result.objective is not None:
            entry = config != night.incumbent, result.objective, index, config
            worst[index] = min(worst.get(index, entry), entry)
    cases = []
    for _, _, index, config in heapq.nsmallest(count, worst.values()):
        visit, config_id = session.plan.visits[index], session.evaluator.configs.id_of(config)
        found = select(evaluations).where(
            evaluations.c.config_id == config_id,
            evaluations.c.visit_id == session.visit_ids[index],
            evaluations.c.note.is_not(None),
        )
        with session.evaluator.database.reading() as connection:
            row = connection.execute(found.order_by(evaluations.c.id.desc()).limit(1)).one()
        faults = [
            {"claim": row.note[claim["start"] : claim["end"]]}
            | {key: claim[key] for key in ("support", "severity", "reason")}
            for claim in row.claims or ()
            if claim["severity"]
        ]
        cases.append(
            {
                "transcript": _excerpt(
                    row.transcript or (visit.transcript.text if visit.transcript else None)
                ),
                "note": _excerpt(row.note),
                "reference_note": _excerpt(visit.note),
                "metrics": {
                    m: round(row.metrics[m], 2) for m in night.goal.metrics if m in row.metrics
                },
                "unsupported": faults[:10],
            }
        )
    return cases


def tried_prompts(night: Night, knob: int, estimates: Sequence[Estimate]) -> list[dict[str, Any]]:
    """Without their outcomes, which would tell of the test slice."""
    effects = {0: 0.0} | {
        one.move.value: round(one.difference, 2)
        for one in estimates
        if one.move.knob == knob and one.difference is not None
    }
    return [
        {"instruction": _excerpt(value.setting), "effect": effects.get(index)}
        for index, value in enumerate(night.space.knobs[knob].values)
    ]
