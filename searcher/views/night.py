"""A whole night at a glance: its path from the baseline, its side findings, and its limits."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, select

from searcher.figures import counted, figure
from searcher.states import Outcome, Reason, Verdict
from searcher.store.reports import Report, latest_report
from searcher.store.tables import trials
from searcher.views.searches import Json, Log, is_replaced
from searcher.views.selection import Selection
from searcher.views.status import status
from searcher.views.trials import count_trials, list_trials
from searcher.views.verdict import deciding_audit

MOST_TRIALS = 20
"""Of one kind on a page; the list of trials has them all."""


def _path(connection: Connection, search: Row[Any]) -> list[tuple[int, float]]:
    """The evaluations spent at each acceptance, and the validation differences summed so far."""
    accepted = select(trials.c.spent, trials.c.difference).where(
        trials.c.search_id == search.id, trials.c.outcome == Outcome.ACCEPTED
    )
    steps = [(0, 0.0)]
    for spent, difference in connection.execute(accepted.order_by(trials.c.position)):
        steps.append((spent, steps[-1][1] + (difference or 0)))
    return steps


def latest_trials(connection: Connection, search: Row[Any], **filters: Any) -> Json:
    selection = Selection(**filters, descending=True)
    return {
        "trials": list_trials(connection, search.id, MOST_TRIALS, 0, selection)[::-1],
        "count": count_trials(connection, search.id, selection),
    }


def failed_on_test(log: Log, search_id: int | None) -> Json:
    with log.latest(search_id) as (connection, search):
        return latest_trials(connection, search, reason=Reason.TEST_REGRESSED)


def night_view(log: Log, search_id: int | None = None) -> Json:
    with log.snapshot() as still:
        return _night(still, search_id)


def _night(log: Log, search_id: int | None) -> Json:
    night = status(log, search_id) | {"judges": None, "gate": None}
    with log.reading() as connection:
        if connection is not None:  # `gate` and `judges` can have run where no search has.
            for kind in Report.JUDGES, Report.GATE:
                night[kind.value] = latest_report(connection, str(night["name"]), kind)
    if not night["config"]:
        return night
    with log.latest(search_id) as (connection, search):
        night |= {
            "replaced": is_replaced(connection, search),
            "path": _path(connection, search),
            "accepted": latest_trials(connection, search, outcome=Outcome.ACCEPTED),
            "failed": latest_trials(connection, search, outcome=Outcome.FAILED),
        }
        return night | {"cannot_claim": _cannot_claim(night, search.definition)}


def _left_open_by(audit: Json) -> Iterator[str]:
    for check in audit["guardrails"]:
        if (bound := check["harm_bound"]) is None or bound > 0:
            size = "any size" if bound is None else f"up to {figure(bound, '')} a visit"
            found = f"harm of {size} is not ruled out"
            if check["shows_harm"]:
                found = f"the audit shows harm, of {size}"
            yield f"That {check['metric']} is unharmed: {found}."
    if lost := audit["lost_visits"]:
        visits = counted(lost, "audit visit")
        yield f"That it is as reliable: it failed on {visits} that the baseline handled."


def _cannot_claim(night: Json, definition: Json) -> list[str]:
    doubts = []
    if night["verdict"] == Verdict.UNCHANGED:
        doubts.append("That no value helps: a gain too small for these visits would go unseen.")
    elif night["verdict"] != Verdict.IMPROVED:
        doubts.append("That this config is better than the baseline: no audit has shown it.")
    if looks := night["looks"]["test"]:
        doubts.append(
            "That a validation or test difference is a gain. Those slices took part in choosing,"
            f" and test has seen {counted(looks, 'config')}."
        )
    if sum(night["baseline"].get(knob) != value for knob, value in night["config"].items()) > 1:
        doubts.append("That each change helps by itself: an audit measures them together.")
    if night["audits"]:
        doubts += _left_open_by(deciding_audit(night["audits"]))
    if not any(not rail["optional"] for rail in night["guardrails"]):
        doubts.append("That nothing got worse: the queue required no guardrail.")
    if not definition.get("judges"):
        doubts.append("That the notes are complete and rightly attributed: no judge read them.")
    if night["set_aside"]:
        visits = counted(len(night["set_aside"]), "visit")
        doubts.append(f"Anything about the {visits} that failed under every config.")
    return [*doubts, "That it holds on other visits or weights, or that any note is safe to use."]
