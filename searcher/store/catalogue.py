"""Row ids for configs and visits, which are stored once under the key of their content."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

from knobs.space import Config, Space, Value, fingerprint
from searcher.store.database import Database
from searcher.store.tables import configs, knob_values, visits
from visits.identity import talk_key, visit_key
from visits.keys import content_key
from visits.types import Visit

_CHUNK = 500
_CONFIG_ID = select(configs.c.id).where(configs.c.key == bindparam("key"))


def insert_new(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows that are not there yet, whichever search comes first."""
    if rows:
        connection.execute(_unless_there(connection.dialect.name, table), list(rows))


@cache
def _unless_there(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table).on_conflict_do_nothing()


def visit_ids(database: Database, cohort: Sequence[Visit]) -> list[int]:
    ids: list[int] = []
    with database.writing() as connection:
        for start in range(0, len(cohort), _CHUNK):
            rows = [_visit_row(visit) for visit in cohort[start : start + _CHUNK]]
            insert_new(connection, visits, rows)
            keys = [row["key"] for row in rows]
            found = select(visits.c.key, visits.c.id).where(visits.c.key.in_(keys))
            by_key = {row.key: row.id for row in connection.execute(found)}
            ids += [by_key[key] for key in keys]
    return ids


def _visit_row(visit: Visit) -> dict[str, Any]:
    return {
        "key": visit_key(visit),
        "talk": talk_key(visit),
        "name": visit.id,
        "strata": dict(visit.strata),
        "transcript": visit.transcript.text if visit.transcript else None,
        "note": visit.note,
    }


class Configs:
    """Translates between a space's configs and the store's."""

    def __init__(
        self, database: Database, space: Space, context: str, weights: Mapping[str, str]
    ) -> None:
        self._database, self._space, self._weights = database, space, weights
        self.context = context
        self._ids: dict[Config, int] = {}
        self._fingerprints: dict[tuple[str, str], str] = {}
        self._stored: set[str] = set()

    def over(self, space: Space) -> "Configs":
        return Configs(self._database, space, self.context, self._weights)

    def id_of(self, config: Config) -> int:
        return self.enter(config)[0]

    def enter(self, config: Config) -> tuple[int, bool]:
        """Its id, and whether it was new to the store just now."""
        new = False
        if config not in self._ids:
            self._ids[config], new = self._store(config)
        return self._ids[config], new

    def known(self, connection: Connection) -> dict[int, Config]:
        """Every stored config that this space still has: none with an edited or removed value."""
        stored = select(configs.c.id, configs.c.fingerprints, configs.c.names)
        found = {}
        for id, fingerprints, names in connection.execute(
            stored.where(configs.c.context == self.context).order_by(configs.c.id)
        ):
            config = self._place(names)
            if config is not None and self._marks(config) == fingerprints:
                found[id], self._ids[config] = config, id
        return found

    def _place(self, names: Mapping[str, str]) -> Config | None:
        indices = []
        for knob in self._space.knobs:
            if (index := knob.find(names.get(knob.name, ""))) is None:
                return None
            indices.append(index)
        return tuple(indices)

    def _mark(self, knob: str, value: Value) -> str:
        if (knob, value.name) not in self._fingerprints:
            self._fingerprints[knob, value.name] = fingerprint(knob, value, self._weights)
        return self._fingerprints[knob, value.name]

    def _marks(self, config: Config) -> dict[str, str]:
        return {k: self._mark(k, value) for k, value in self._space.values(config).items()}

    def _store(self, config: Config) -> tuple[int, bool]:
        values, marks = self._space.values(config), self._marks(config)
        key = content_key(self.context, marks)
        names = {knob: value.name for knob, value in values.items()}
        new_values = [
            {
                "fingerprint": marks[knob],
                "knob": knob,
                "name": value.name,
                "spec": value.spec,
                "models": value.models,
            }
            for knob, value in values.items()
            if marks[knob] not in self._stored
        ]
        row = {"key": key, "context": self.context, "fingerprints": marks, "names": names}
        if new_values:
            with self._database.writing() as connection:
                insert_new(connection, knob_values, new_values)
            self._stored.update(marks.values())
        if id := self._database.add(_unless_there(self._database.dialect, configs), row):
            return id, True
        found = self._database.look_up(_CONFIG_ID, {"key": key})
        assert found is not None
        return found.id, False
