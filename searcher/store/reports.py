"""Findings that stand beside the trials, such as the transcription ceiling."""

import time
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, insert, select

from searcher.store.database import Database
from searcher.store.tables import reports


class Report(StrEnum):
    CEILING = "ceiling"
    """Notes from the human, raw and corrected transcripts."""
    JUDGES = "judges"
    """The judges' agreement and calibration."""
    GATE = "gate"
    """The quality gate's leaderboard."""


def keep_report(
    database: Database, name: str, kind: Report, document: Any, search_id: int | None = None
) -> None:
    """Without a search, it belongs to every search of the queue with this name."""
    row = {"name": name, "kind": kind, "search_id": search_id, "document": document}
    with database.writing() as connection:
        connection.execute(insert(reports), row | {"created_at": time.time()})


def latest_report(
    connection: Connection, name: str, kind: Report, search_id: int | None = None
) -> Any:
    mine = reports.c.search_id.is_(None) | (reports.c.search_id == search_id)
    found = select(reports.c.document).where(reports.c.name == name, reports.c.kind == kind, mine)
    return connection.scalar(found.order_by(reports.c.id.desc()).limit(1))
