"""Where the night stands."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, func, select

from searcher.locking import is_running
from searcher.states import State
from searcher.store.call_totals import totals
from searcher.store.reports import Report, latest_report
from searcher.store.tables import audits, trials
from searcher.views.searches import Json, Log, NotFound, config_names, is_replaced, moment
from searcher.views.verdict import verdict_on, warning_of_worse


def status(log: Log, search_id: int | None = None) -> Json:
    try:
        with log.latest(search_id) as (connection, search):
            return _status(log, connection, search)
    except NotFound:
        if search_id is not None:
            raise
        return {
            "name": log.address.name,
            "state": State.NOT_STARTED,
            "evaluations": 0,
            "verdict": None,
            "config": {},
        }


def state_of(log: Log, connection: Connection, search: Row[Any]) -> State:
    """A killed run leaves `running` behind, so the lock decides: for its name's latest search."""
    if search.state in (State.FINISHED, State.FAILED):
        return State(search.state)
    if is_replaced(connection, search) or not is_running(replace(log.address, name=search.name)):
        return State.STOPPED
    return State.RUNNING


def _status(log: Log, connection: Connection, search: Row[Any]) -> Json:
    state, summary, definition = (
        state_of(log, connection, search),
        search.summary,
        search.definition,
    )
    verdict = verdict_on(connection, search, search.incumbent_id)
    if state is State.RUNNING and not verdict["audits"]:
        sentence = f"{warning_of_worse(connection, search)}The verdict comes when the search ends."
        verdict |= {"verdict": None, "sentence": sentence}
    outcomes = select(trials.c.outcome, func.count()).where(trials.c.search_id == search.id)
    audited = select(audits.c.evidence).where(audits.c.search_id == search.id)
    return {
        "name": search.name,
        "state": state,
        "message": search.message,
        "evaluations": search.spent,
        **verdict,
        "looks": {
            "test": summary.get("test_looks", 0),
            "audit": max((audit["look"] for audit in connection.scalars(audited)), default=0),
        },
        "ceiling": latest_report(connection, search.name, Report.CEILING, search.id),
        "proposals": summary.get("proposals", []),
        "values": summary.get("values", []),
        "purposes": summary.get("purposes", {}),
        "config": config_names(connection, search, search.incumbent_id),
        "baseline": config_names(connection, search, search.baseline_id),
        "trials": dict(connection.execute(outcomes.group_by(trials.c.outcome)).all()),
        "progress": summary.get("progress") if state is State.RUNNING else None,
        "queued": summary.get("queued", []),
        "unscored": summary.get("unscored", 0),
        "set_aside": summary.get("set_aside", []),
        "calls": _calls(connection, search.id),
        **{
            key: definition[key]
            for key in ("policy", "objective", "guardrails", "budget", "visits")
        },
        "started_at": moment(search.created_at),
        "updated_at": moment(search.updated_at),
    }


def _calls(connection: Connection, search_id: int) -> list[Json]:
    found = totals(connection, search_id)
    return [{name: row[name] for name in row if name != "last_id"} for row in found]
