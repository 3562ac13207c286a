"""A config's verified notes, as pairs to fine-tune on."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, select

from engines.calls import Message
from evaluators.claims.sentences import number_sentences
from evaluators.claims.types import Support
from knobs.kind import Context
from knobs.kinds.scaffold import BRIEFING, Brief
from knobs.registry import KINDS
from knobs.space import Value, fingerprint
from searcher.store.tables import (
    audit_results,
    configs,
    evaluations,
    knob_values,
    search_visits,
    visits,
)
from searcher.views.searches import Json
from searcher.views.trials import trial_row
from visits.errors import InputError
from visits.types import Slice

MAX_COPIED = 50


class Gap(StrEnum):
    """Why a validation visit gives no pair."""

    HELD_OUT = "held_out"
    """It, or its patient, is test or audit in some search of the database."""
    NO_NOTE = "no_note"
    """The config never ran on it, or failed."""
    UNVERIFIED = "unverified"
    """The note's claims could not be checked."""
    UNSUPPORTED = "unsupported"
    """The note has an unsupported claim or an invented term."""
    COPIED = "copied"
    """The note is mostly a copy of the transcript, which any verifier finds clean."""
    MISCITED = "miscited"
    """Told to cite, the note cites nothing, or a sentence that does not exist."""


@dataclass
class Training:
    cites: bool
    """Whether the prompts ask for citations."""
    pairs: list[Json] = field(default_factory=list)
    left_out: dict[Gap, list[str]] = field(default_factory=dict)
    """The ids of the visits."""


def training(connection: Connection, search: Row[Any], trial: int | None = None) -> Training:
    """From the search's validation visits, for the incumbent or else the named trial's config."""
    chosen = None if trial is None else trial_row(connection, search, trial)
    config_id = chosen.config_id if chosen else search.incumbent_id
    values = _briefing(connection, config_id)
    talks, patients = _held_out(connection)
    stored = select(evaluations).where(
        evaluations.c.config_id == config_id, evaluations.c.note.is_not(None)
    )
    latest = {row.visit_id: row for row in connection.execute(stored.order_by(evaluations.c.id))}
    members = (
        select(visits, search_visits.c.patient)
        .join(search_visits)
        .where(search_visits.c.search_id == search.id, search_visits.c.slice == Slice.VALIDATION)
    )
    found = Training(values["citations"].setting)
    for visit in connection.execute(members.order_by(visits.c.name)):
        row = latest.get(visit.id)
        gap: Gap | None
        if visit.talk in talks or visit.patient in patients:
            gap = Gap.HELD_OUT
        elif row is None:
            gap = Gap.NO_NOTE
        elif not (gap := _flaw(row, heard := row.transcript or visit.transcript, found.cites)):
            messages = [
                Message(role="user", content=Brief.of(values, heard).request()),
                Message(role="assistant", content=row.note),
            ]
            found.pairs.append({"id": visit.name, "messages": messages})
        if gap:
            found.left_out.setdefault(gap, []).append(visit.name)
    return found


def _briefing(connection: Connection, config_id: int) -> dict[str, Value]:
    config = connection.execute(select(configs).where(configs.c.id == config_id)).one()
    stored = select(knob_values).where(knob_values.c.fingerprint.in_(config.fingerprints.values()))
    specs = {row.knob: row.spec for row in connection.execute(stored)}
    if not specs.keys() >= KINDS.keys():
        raise InputError(
            "training pairs need notes from the built-in pipeline: "
            "a harness's prompt is unknown, and a search over speech writes no note"
        )
    context = Context(Path(), {}, (), lambda _: None)
    values = {knob: KINDS[knob].parse(specs[knob], context) for knob in BRIEFING}
    if fingerprint("citations", values["citations"], {}) != config.fingerprints["citations"]:
        raise InputError(
            "this release may number sentences otherwise than these notes; `run` again"
        )
    return values


def _held_out(connection: Connection) -> tuple[set[str], set[str]]:
    """Talks and patients. Visits given to `audit` belong to no search's slices."""
    sliced = select(visits.c.talk, search_visits.c.patient).join(search_visits)
    rows = connection.execute(sliced.where(search_visits.c.slice != Slice.VALIDATION)).all()
    audited = connection.scalars(select(visits.c.talk).join(audit_results))
    return {row.talk for row in rows}.union(audited), {row.patient for row in rows if row.patient}


def _flaw(row: Row[Any], heard: str, cites: bool) -> Gap | None:
    if not row.claims:
        return Gap.UNVERIFIED
    holding = all(Support(claim["support"]).holds for claim in row.claims)
    if not holding or row.metrics.get("invented_terms"):
        return Gap.UNSUPPORTED
    if row.metrics.get("copied", 0) > MAX_COPIED:
        return Gap.COPIED
    if cites:
        cited = {number for claim in row.claims for number in claim["cites"]}
        if not cited or not cited <= {sentence.number for sentence in number_sentences(heard)}:
            return Gap.MISCITED
    return None
