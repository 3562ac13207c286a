"""The log of trials, and one trial with its evidence."""

import json
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, false, func, or_, select

from searcher.store.tables import configs, knob_values, searches, trials
from searcher.views.pairs import pairs_of
from searcher.views.searches import Json, NotFound, config_names, declared, moment
from searcher.views.selection import EVERY_TRIAL, Selection, Sort

_ORDERS = {
    Sort.DECIDED: [trials.c.position],
    Sort.NUMBER: [],
    Sort.CHANGE: [trials.c.knob, trials.c.value],
    Sort.OUTCOME: [trials.c.outcome, trials.c.reason],
    Sort.VALIDATION: [trials.c.difference],
}
_SEARCHED = trials.c.knob, trials.c.value, trials.c.why, trials.c.sentence
_CHUNK = 1000


def _selecting(search_id: int) -> Select[Any]:
    joined = select(trials, configs.c.names).join(configs, configs.c.id == trials.c.config_id)
    return joined.where(trials.c.search_id == search_id)


def _entry(row: Row[Any], knobs: list[str]) -> Json:
    return {
        "number": row.number,
        "parent": row.parent,
        "knob": row.knob,
        "value": row.value,
        "config": declared(knobs, row.names),
        "outcome": row.outcome,
        "reason": row.reason,
        "spent": row.spent,
        "why": row.why,
        "sentence": row.sentence,
        "validation": row.evidence.get("validation"),
        "test": row.evidence.get("test"),
        "at": moment(row.updated_at),
    }


def _filters(connection: Connection, selection: Selection) -> list[ColumnElement[bool]]:
    if "\0" in f"{selection.knob}{selection.text}":  # No trial has one, and PostgreSQL takes none.
        return [false()]
    exact = {name: getattr(selection, name) for name in ("outcome", "reason", "knob")}
    filters = [trials.c[name] == wanted for name, wanted in exact.items() if wanted]
    if text := selection.text:
        # SQLite's LIKE ignores case by itself, in half the time that lower() takes.
        plain = connection.dialect.name == "sqlite"
        tests = (column.contains if plain else column.icontains for column in _SEARCHED)
        filters.append(or_(*(test(text, autoescape=True) for test in tests)))
    return filters


def _order(selection: Selection) -> list[ColumnElement[Any]]:
    columns = [*_ORDERS[selection.sort], trials.c.number]
    order = [column.desc() if selection.descending else column.asc() for column in columns]
    # An open trial will be decided later than any other, but it has no difference to rank by.
    latest_first = selection.descending and selection.sort is Sort.DECIDED
    return [
        (term.nulls_first() if latest_first else term.nulls_last()) if column.nullable else term
        for column, term in zip(columns, order, strict=True)
    ]


def count_trials(connection: Connection, search_id: int, selection: Selection = EVERY_TRIAL) -> int:
    filters = _filters(connection, selection)
    count = func.count() if filters else func.max(trials.c.number)
    return connection.scalar(select(count).where(trials.c.search_id == search_id, *filters)) or 0


def list_trials(
    connection: Connection,
    search_id: int,
    limit: int | None = None,
    offset: int = 0,
    selection: Selection = EVERY_TRIAL,
) -> list[Json]:
    """By default in order of decision, and then those that are still open."""
    definition = select(searches.c.definition).where(searches.c.id == search_id)
    knobs = connection.execute(definition).scalar_one()["knobs"]
    if selection == EVERY_TRIAL:
        # Positions have no gaps, so the night reads its newest decisions without a scan.
        decided = _selecting(search_id).where(trials.c.position > offset)
        rows = connection.execute(decided.order_by(trials.c.position).limit(limit)).all()
        if len(rows) in (limit, count_trials(connection, search_id) - offset):
            return [_entry(row, knobs) for row in rows]
    # Numbers first: an index can sort and skip those without reading any trial's evidence.
    chosen = select(trials.c.number).where(
        trials.c.search_id == search_id, *_filters(connection, selection)
    )
    page = chosen.order_by(*_order(selection)).limit(limit).offset(offset)
    numbers = connection.scalars(page).all()
    found = {
        row.number: _entry(row, knobs)
        for start in range(0, len(numbers), _CHUNK)
        for row in connection.execute(
            _selecting(search_id).where(trials.c.number.in_(numbers[start : start + _CHUNK]))
        )
    }
    return [found[number] for number in numbers]


def trial_row(connection: Connection, search: Row[Any], number: int) -> Row[Any]:
    count = count_trials(connection, search.id)
    if not 1 <= number <= count:
        known = f"the trials run from 1 to {count}" if count else "there are none yet"
        raise NotFound(f"there is no trial {number}; {known}")
    return connection.execute(_selecting(search.id).where(trials.c.number == number)).one()


def lineage(connection: Connection, search: Row[Any], number: int | None) -> list[Json]:
    """The trials that lead from the baseline to this one's config."""
    steps = []
    while number is not None:
        row = trial_row(connection, search, number)
        guardrails = {"guardrails": row.evidence.get("guardrails", [])}
        steps.append(_entry(row, search.definition["knobs"]) | guardrails)
        number = row.parent
    return steps[::-1]


def show_trial(
    connection: Connection,
    search: Row[Any],
    number: int,
    notes: bool = False,
    metric: str | None = None,
) -> Json:
    """Its `strata` and the visits that `moved` most are by `metric`, or else by the objective."""
    from searcher.views.breakdown import breakdown

    row = trial_row(connection, search, number)
    pairs, patients = pairs_of(connection, row, notes)
    return _entry(row, search.definition["knobs"]) | {
        "incumbent": config_names(connection, search, row.incumbent_id),
        "guardrails": row.evidence.get("guardrails", []),
        "change": {
            "incumbent": _spec_text(connection, row.incumbent_id, row.knob),
            "candidate": _spec_text(connection, row.config_id, row.knob),
        },
        **breakdown(search, pairs, patients, metric),
        "visits": pairs,
    }


def _spec_text(connection: Connection, config_id: int, knob: str) -> str:
    """A prompt's own words, or any other value as the queue declares it."""
    marks = select(configs.c.fingerprints).where(configs.c.id == config_id)
    mark = connection.execute(marks).scalar_one()[knob]
    spec = connection.scalar(select(knob_values.c.spec).where(knob_values.c.fingerprint == mark))
    if isinstance(spec, dict) and spec.keys() in ({"name", "text"}, {"name", "value"}):
        spec = spec.get("text", spec.get("value"))
    return spec if isinstance(spec, str) else json.dumps(spec, indent=2, ensure_ascii=False)
