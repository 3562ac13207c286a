"""One visit with the notes that were written from it: in a trial, an audit or the ceiling."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from evaluators.claims.sentences import number_sentences
from evaluators.objective import objective_value
from searcher.evaluating import scores_in
from searcher.store.reports import Report, latest_report
from searcher.store.tables import audit_results, audits, evaluations, results, visits
from searcher.views.pairs import SCORES, results_of, scores
from searcher.views.sealing import SEALED, unless_sealed
from searcher.views.searches import Json, NotFound, config_names, moment
from searcher.views.trials import trial_row
from visits.errors import Unscored
from visits.types import Slice

_Arm = tuple[str, int]
"""A note's role, and its evaluation's id."""


def trial_visit(connection: Connection, search: Row[Any], number: int, id: str) -> Json:
    trial = trial_row(connection, search, number)
    taken = connection.execute(results_of(trial).add_columns(results.c.evaluation_id))
    rows = {row.config_id: row for row in taken if row.name == id}
    if trial.config_id not in rows:
        raise NotFound(f"trial {number} has no result for a visit '{id}'")
    arms = [
        (role, rows[config].evaluation_id)
        for role, config in (("incumbent", trial.incumbent_id), ("candidate", trial.config_id))
        if config in rows
    ]
    return _visit(connection, search, rows[trial.config_id].slice, arms)


def list_audits(connection: Connection, search: Row[Any]) -> list[Json]:
    """The latest first, each with its pairs' scores and no text."""
    found = select(audits).where(audits.c.search_id == search.id).order_by(audits.c.id.desc())
    return [
        audit.evidence
        | {
            "id": audit.id,
            "at": moment(audit.created_at),
            "config": config_names(connection, search, audit.config_id),
            "pairs": [
                {
                    "id": pair.name,
                    "sealed": pair.sealed,
                    "baseline": pair.baseline_objective,
                    "candidate": pair.candidate_objective,
                }
                for pair in _audit_pairs(connection, search, audit.id)
            ],
        }
        for audit in connection.execute(found).all()
    ]


def audit_visit(connection: Connection, search: Row[Any], audit_id: int, id: str) -> Json:
    for pair in _audit_pairs(connection, search, audit_id):
        if pair.name == id:
            arms = [("baseline", pair.baseline_id), ("candidate", pair.candidate_id)]
            return _visit(connection, search, Slice.AUDIT, arms)
    raise NotFound(f"this search has no audit {audit_id} with a visit '{id}'")


def ceiling_visits(connection: Connection, search: Row[Any]) -> list[str]:
    return list(_ceiling_rows(connection, search)[0]["evaluations"])


def ceiling_visit(connection: Connection, search: Row[Any], id: str) -> Json:
    """The note from the human transcript comes first."""
    rows = _ceiling_rows(connection, search)
    if id not in rows[0]["evaluations"]:
        raise NotFound(f"the transcription ceiling has no visit '{id}'")
    arms = [(row["transcript"], row["evaluations"][id]) for row in rows]
    visit = _visit(connection, search, Slice.VALIDATION, arms)
    for note, row in zip(visit["notes"], rows, strict=True):
        note["config"] |= {knob: row[knob] for knob in ("asr", "correction")}
    return visit


def _ceiling_rows(connection: Connection, search: Row[Any]) -> Any:
    report = latest_report(connection, search.name, Report.CEILING, search.id)
    if report is None:
        raise NotFound("this search has no transcription ceiling")
    return report["rows"]


def _audit_pairs(connection: Connection, search: Row[Any], audit_id: int) -> Sequence[Row[Any]]:
    pairs = (
        select(audit_results, visits.c.name, SEALED.label("sealed"))
        .join_from(audit_results, visits)
        .join(audits)
        .where(audits.c.id == audit_id, audits.c.search_id == search.id)
    )
    return connection.execute(pairs.order_by(visits.c.id)).all()


def _visit(connection: Connection, search: Row[Any], slice: str, arms: Sequence[_Arm]) -> Json:
    texts = (unless_sealed(evaluations.c[name]) for name in ("note", "transcript", "claims"))
    written = select(evaluations.c.id, evaluations.c.visit_id, evaluations.c.config_id, *SCORES)
    written = written.add_columns(*texts).join(visits)
    rows: list[Row[Any]] = [
        connection.execute(written.where(evaluations.c.id == id)).one() for _, id in arms
    ]
    own = select(visits.c.name, visits.c.strata, SEALED.label("sealed"))
    own = own.add_columns(unless_sealed(visits.c.transcript), unless_sealed(visits.c.note))
    visit = connection.execute(own.where(visits.c.id == rows[0].visit_id)).one()
    return {
        "id": visit.name,
        "slice": slice,
        "strata": visit.strata,
        "sealed": visit.sealed,
        "transcript": _sentences(visit.transcript),
        "reference": visit.note,
        "notes": [
            {
                "role": role,
                "config": config_names(connection, search, row.config_id),
                "objective": _objective(search, row),
                **scores(row),
                "note": row.note,
                "claims": row.claims,
                "heard": _sentences(row.transcript) if row.transcript != visit.transcript else None,
            }
            for (role, _), row in zip(arms, rows, strict=True)
        ],
    }


def _objective(search: Row[Any], evaluation: Row[Any]) -> float | None:
    found = scores_in(evaluation)
    if isinstance(found, Unscored):
        return None
    value = objective_value(search.definition["objective"], found)
    return None if isinstance(value, Unscored) else value


def _sentences(transcript: str | None) -> list[Json] | None:
    if transcript is None:
        return None
    return [
        {"number": sentence.number, "speaker": sentence.speaker, "text": sentence.text}
        for sentence in number_sentences(transcript)
    ]
