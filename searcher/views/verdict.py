"""The night's verdict, from its audits."""

from typing import Any

from sqlalchemy import Connection, Row, func, select

from searcher.owed_audit import is_owed
from searcher.states import Outcome, State, Verdict
from searcher.store.tables import audits, trials
from searcher.views.searches import Json, is_replaced, moment


def audits_of(connection: Connection, search: Row[Any], config_id: int) -> list[Json]:
    found = select(audits).where(audits.c.search_id == search.id, audits.c.config_id == config_id)
    rows = connection.execute(found.order_by(audits.c.created_at))
    return [row.evidence | {"at": moment(row.created_at)} for row in rows]


def deciding_audit(looks: list[Json]) -> Json:
    """The latest, unless one found the config worse: no later one washes that out."""
    return next((audit for audit in looks if audit["verdict"] == Verdict.WORSE), looks[-1])


def verdict_on(connection: Connection, search: Row[Any], config_id: int) -> Json:
    """Only an audit's figure is ever called the gain."""
    looks = audits_of(connection, search, config_id)
    if looks:
        audit = deciding_audit(looks)
        verdict, sentence, gain = audit["verdict"], audit["sentence"], audit["gain"]
        return {"verdict": verdict, "sentence": sentence, "gain": gain, "audits": looks}
    verdict = Verdict.UNAUDITED
    sentence = f"No gain can be claimed: {_why_unaudited(connection, search)}."
    if config_id == search.baseline_id:
        verdict, sentence = Verdict.UNCHANGED, "No change was accepted: the baseline stands."
    elif config_id != search.incumbent_id:
        sentence = "No gain can be claimed: this is not the config that the search ended on."
    if verdict is Verdict.UNAUDITED:
        sentence = warning_of_worse(connection, search) + sentence
    return {"verdict": verdict, "sentence": sentence, "gain": None, "audits": []}


def warning_of_worse(connection: Connection, search: Row[Any]) -> str:
    """Names the latest accepted trial whose config was found worse, by whichever search's audit."""
    worse = select(audits.c.config_id).where(audits.c.verdict == Verdict.WORSE)
    if not (config_ids := connection.scalars(worse).all()):
        return ""
    number = connection.scalar(
        select(func.max(trials.c.number)).where(
            trials.c.search_id == search.id,
            trials.c.outcome == Outcome.ACCEPTED,
            trials.c.config_id.in_(config_ids),
        )
    )
    return f"An audit found the config of trial {number} worse. " if number else ""


def _why_unaudited(connection: Connection, search: Row[Any]) -> str:
    if is_replaced(connection, search):  # `run` and `audit` would act on the later one.
        return "it was not audited, and a later search took its place"
    if not search.definition["visits"]["audit"]:
        return "there is no audit slice; `audit VISITS` checks the config on fresh visits"
    if is_owed(search):
        return "the audit was cut short; `run` or `audit` finishes it"
    if search.state != State.FINISHED:
        return "the search has not ended; `run` resumes it, and `audit` audits it as it stands"
    return "the audit visits are spent; `audit VISITS` checks the config on fresh ones"
