"""The goal that a queue file sets: its objective and guardrails, checked, with their defaults."""

from evaluators.metric import JUDGED, Better, Need
from evaluators.objective import DEFAULT_OBJECTIVE, SPEECH_OBJECTIVE
from evaluators.registry import METRICS
from evaluators.rubric.metrics import PANEL_GUARDRAILS, PANEL_OBJECTIVE
from searcher.goal import Goal, Guardrail
from searcher.queue import Queue
from visits.schema import nearest, wrong

DEFAULT_GUARDRAILS = ("invented_terms",)
JUDGED_GUARDRAILS = ("major_unsupported", "misattributions", "follow_up_recall")
FILTERED_GUARDRAILS = ("term_recall",)
"""Dropping claims must not win by leaving facts out."""


def goal_of(queue: Queue) -> Goal:
    objective, on_panel = queue.objective, queue.on_panel()
    if objective is None and on_panel and queue.writes_notes():
        if not queue.judges:
            cause = "a panel has no reference notes, so its default objective needs a judge"
            raise wrong(f"{cause}; name one under `judges`, or give an `objective`", "visits")
        objective = PANEL_OBJECTIVE
    if objective is None:
        objective = DEFAULT_OBJECTIVE if queue.writes_notes() else SPEECH_OBJECTIVE
    for section, names in ("objective", objective), ("guardrails", queue.guardrails or {}):
        for name in names:
            if name not in METRICS and not queue.harness:
                raise wrong(f"unknown metric; {nearest(name, METRICS)}", section, name)
    weights = {name: weight for name, weight in objective.items() if weight}
    rails = [name for name, rail in (queue.guardrails or {}).items() if rail]
    for section, used in ("objective", list(weights)), ("guardrails", rails):
        # A harness may report a metric of this name itqueue.
        for name in () if queue.harness else used:
            if Need.RUBRIC in METRICS[name].needs and not on_panel:
                raise wrong("this metric needs case sheets; use `source: panel`", section, name)
            if METRICS[name].needs & JUDGED and not queue.judges:
                raise wrong("this metric needs a judge; name one under `judges`", section, name)
    if not weights:
        raise wrong("give at least one metric a weight other than 0", "objective")
    for name, weight in weights.items():
        if name in METRICS and (METRICS[name].better is Better.LOWER) != (weight < 0):
            sign = "positive" if weight < 0 else "negative"
            cause = f"{METRICS[name].better} is better and the objective is maximised"
            raise wrong(f"{cause}, so its weight must be {sign}", "objective", name)
    return Goal(weights, _guardrails(queue))


def _guardrails(queue: Queue) -> tuple[Guardrail, ...]:
    if queue.guardrails is None:
        return ()
    judged = JUDGED_GUARDRAILS + PANEL_GUARDRAILS * queue.on_panel()
    defaults = DEFAULT_GUARDRAILS + judged * bool(queue.judges)
    defaults += FILTERED_GUARDRAILS * ("verifier" in queue.knobs and not queue.harness)
    rails = {
        name: Guardrail(
            name,
            METRICS[name].better,
            optional=bool(queue.harness) or Need.REFERENCE_NOTE in METRICS[name].needs,
        )
        for name in defaults
        if queue.writes_notes()
    }
    for name, rail in queue.guardrails.items():
        if rail is None:
            rails.pop(name, None)
            continue
        known = METRICS[name].better if name in METRICS else None
        if (better := rail.better or known) is None:
            raise wrong("say `better: lower` or `better: higher`", "guardrails", name)
        if known and better is not known:
            raise wrong(f"for this metric {known} is better", "guardrails", name, "better")
        rails[name] = Guardrail(name, better, rail.margin)
    return tuple(rails[name] for name in sorted(rails))
