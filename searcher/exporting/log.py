"""The log in a form fit to commit: the same decisions always give the same rows."""

import json
import re
from typing import Any, TextIO

from sqlalchemy import Connection, Row

from searcher.views.searches import Json
from searcher.views.trials import list_trials
from visits.keys import content_key
from visits.writing import write_csv

_PLAIN = "number", "parent", "knob", "value", "outcome", "reason", "spent"
_SLICES = "validation", "test"
_FIGURES = "difference", "low", "high", "visits"
_PROSE = "why", "sentence"
_COLUMNS = [*_PLAIN, *(f"{s}_{f}" for s in _SLICES for f in _FIGURES), "config", *_PROSE]

_FOLDER = re.compile(r"""(?:(?<=file://)|(?<![\w./<>~…)\]]))/(?:[^/\s"'][^/\n"',;:]*/)+""")


def without_folders(item: Any) -> Any:
    """An absolute path names a machine and often a person. A digest keeps two folders apart."""
    if isinstance(item, dict):
        return {key: without_folders(one) for key, one in item.items()}
    if isinstance(item, str):
        return _FOLDER.sub(lambda folder: f"…{content_key(folder[0])[:6]}/", item)
    return item


def log_rows(connection: Connection, search: Row[Any]) -> list[Json]:
    return [
        without_folders({key: trial[key] for key in (*_PLAIN, *_SLICES, "config", *_PROSE)})
        for trial in list_trials(connection, search.id)
    ]


def write_log_csv(file: TextIO, rows: list[Json]) -> None:
    flat = [
        row
        | {f"{s}_{f}": (row[s] or {}).get(f) for s in _SLICES for f in _FIGURES}
        | {"config": json.dumps(row["config"], ensure_ascii=False)}
        for row in rows
    ]
    write_csv(file, flat, _COLUMNS)
