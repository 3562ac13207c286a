"""The transcription ceiling: how much better the notes would be with a perfect transcript."""

import random
from dataclasses import replace
from statistics import fmean
from typing import Any

from sqlalchemy import select

from knobs.kinds.asr import ASR, HUMAN
from knobs.kinds.correction import CORRECTION
from knobs.kinds.role_mapping import ROLE_MAPPING
from knobs.space import Config, Knob, Move, Space, Value
from searcher.evaluating import Evaluation
from searcher.evidence import Cohort, Evidence
from searcher.plan import Plan
from searcher.session import Session
from searcher.store.reports import Report, keep_report
from searcher.store.tables import evaluations
from searcher.watching import Progress, Watcher
from visits.types import Slice

MOST_VISITS = 40
SPEECH_METRICS = "wer", "medical_term_miss", "drug_miss", "der", "wrong_speaker"


def _visits(plan: Plan) -> list[int]:
    """Validation visits only: their text may be read, and a control chooses nothing."""
    found = [i for i, v in enumerate(plan.visits) if v.slice is Slice.VALIDATION and v.transcript]
    return sorted(random.Random(0).sample(found, min(len(found), MOST_VISITS)))


def has_ceiling(plan: Plan) -> bool:
    space = plan.blueprint.space
    return not (
        plan.queue.harness or space.values(space.baseline)["asr"].control or not _visits(plan)
    )


def is_wanted(plan: Plan) -> bool:
    """It comes on top of a budget of evaluations only where the queue lists the control."""
    listed = any(knob.controls for knob in plan.blueprint.space.knobs)
    return has_ceiling(plan) and (listed or plan.queue.budget.evaluations is None)


def _arms(plan: Plan, incumbent: Config) -> list[tuple[str, dict[str, Value]]]:
    """The incumbent on the human transcript, on each recogniser's, and on its own one corrected."""
    space, context = plan.blueprint.space, plan.blueprint.context
    declared = {knob.name: knob.values for knob in space.knobs}
    values = space.values(incumbent)
    raw = values | {"correction": CORRECTION.parse("none", context)}
    human = {"asr": ASR.parse(HUMAN, context), "role_mapping": ROLE_MAPPING.parse("none", context)}
    corrections = [values["correction"], *declared.get("correction", ())]
    correction = next((value for value in corrections if value.name != "none"), None)
    corrected = values | {"correction": correction or CORRECTION.parse("lexicon", context)}

    def allowed(arm: dict[str, Value]) -> bool:
        config = incumbent
        for index, knob in enumerate(space.knobs):
            if (value := knob.find(arm[knob.name].name)) is not None:
                config = Move(index, value).on(config)
        return space.allows(config)

    others = [("raw", raw | {"asr": asr}) for asr in declared.get("asr", [values["asr"]])]
    others.append(("corrected", corrected))
    return [("human", raw | human), *(arm for arm in others if allowed(arm[1]))]


async def measure_ceiling(session: Session, incumbent: Config, watcher: Watcher) -> dict[str, Any]:
    plan, arms, visits = session.plan, _arms(session.plan, incumbent), _visits(session.plan)
    space = Space([Knob(name, []) for name in arms[0][1]])
    configs = [tuple(knob.add(arm[knob.name]) for knob in space.knobs) for _, arm in arms]
    session = replace(session, evaluator=session.evaluator.over(space))
    evidence, done = Evidence(Cohort.of(plan.visits)), dict[tuple[Config, int], Evaluation]()
    cells = [(config, visit) for visit in visits for config in configs]
    async with session.conveyor() as conveyor:
        conveyor.add(session.job(*cell) for cell in cells)
        for cell in cells:
            watcher.progress(Progress(len(done), len(cells), None, "the transcription ceiling"))
            done[cell] = await conveyor.next()
            evidence.add(*cell, done[cell].result)
    rows = []
    for (transcript, arm), config in zip(arms, configs, strict=True):
        ids = {plan.visits[visit].id: done[config, visit].id for visit in visits}
        gap = evidence.compare(config, configs[0], visits).gain if transcript != "human" else None
        scored = [r.objective for r in evidence.of(config).values() if r.objective is not None]
        rows.append(
            {
                "transcript": transcript,
                "asr": arm["asr"].name,
                "correction": arm["correction"].name,
                "objective": fmean(scored) if scored else None,
                "scored": len(scored),
                "gap": gap.document() if gap else None,
                "metrics": _speech_means(session, list(ids.values())),
                "evaluations": ids,
            }
        )
    report = {"config": plan.blueprint.space.names(incumbent), "visits": len(visits), "rows": rows}
    evaluator = session.evaluator
    keep_report(evaluator.database, plan.queue.name, Report.CEILING, report, evaluator.search_id)
    return report


def _speech_means(session: Session, ids: list[int]) -> dict[str, float]:
    with session.evaluator.database.reading() as connection:
        scores = connection.scalars(
            select(evaluations.c.metrics).where(evaluations.c.id.in_(ids))
        ).all()
    found = {name: [one[name] for one in scores if name in one] for name in SPEECH_METRICS}
    return {name: fmean(values) for name, values in found.items() if values}
