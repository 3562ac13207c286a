"""One visit with its notes, and the audit's list of them."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response

from api.annotating import SAID, annotated
from api.rendering import SearchId, page, page_router
from searcher.views.searches import Json, Log
from searcher.views.visits import (
    audit_visit,
    ceiling_visit,
    ceiling_visits,
    list_audits,
    trial_visit,
)


def _visit_page(request: Request, visit: Json, **context: Any) -> Response:
    notes = annotated(visit)
    metrics = dict.fromkeys(name for note in notes for name in note["metrics"] | note["unscored"])
    context |= {"visit": visit, "notes": notes, "metrics": metrics, "said": SAID}
    return page(request, "visit.html", **context)


def router(log: Log) -> APIRouter:
    """A visit's id goes in the query: in a path, a browser would resolve one such as `../a`."""
    pages = page_router()

    @pages.get("/trials/{number}/visit")
    def trial_visit_page(
        request: Request, number: int, id: str, search: SearchId = None
    ) -> Response:
        with log.latest(search) as (connection, found):
            visit = trial_visit(connection, found, number, id)
        return _visit_page(request, visit, back=(f"/trials/{number}", f"Trial {number}"))

    @pages.get("/audit")
    def audit_page(request: Request, search: SearchId = None) -> Response:
        with log.latest(search) as (connection, found):
            return page(request, "audit.html", audits=list_audits(connection, found))

    @pages.get("/audit/{audit}/visit")
    def audit_visit_page(
        request: Request,
        audit: Annotated[int, Path(ge=1, lt=2**31)],
        id: str,
        search: SearchId = None,
    ) -> Response:
        with log.latest(search) as (connection, found):
            visit = audit_visit(connection, found, audit, id)
        return _visit_page(request, visit, back=("/audit", "The audit"))

    @pages.get("/ceiling/visit")
    def ceiling_visit_page(
        request: Request, id: str | None = None, search: SearchId = None
    ) -> Response:
        with log.latest(search) as (connection, found):
            ids = ceiling_visits(connection, found)
            visit = ceiling_visit(connection, found, id or ids[0])
        return _visit_page(request, visit, back=("/", "The transcription ceiling"), others=ids)

    return pages
