"""The pages about a whole search, and the list of searches."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.rendering import SearchId, page, page_router
from searcher.views.history import list_searches
from searcher.views.night import failed_on_test, night_view
from searcher.views.searches import Log, NotFound
from searcher.views.status import status

ROWS = 60
Offset = Annotated[int, Query(ge=0, lt=2**31)]


def _paging(offset: int, total: int) -> tuple[int, int, int]:
    if offset and offset >= total:
        raise NotFound(f"the list ends before offset {offset}")
    return offset, ROWS, total


def router(log: Log) -> APIRouter:
    pages = page_router()

    @pages.get("/")
    def night_page(request: Request, search: SearchId = None) -> Response:
        return page(request, "night.html", night=night_view(log, search))

    @pages.get("/knobs")
    def knobs_page(request: Request, search: SearchId = None, offset: Offset = 0) -> Response:
        with log.snapshot() as still:
            night = status(still, search)
            regressed = failed_on_test(still, search) if night["config"] else None
        values = night.get("values", [])
        return page(
            request,
            "knobs.html",
            values=values[offset : offset + ROWS],
            paging=_paging(offset, len(values)),
            regressed=regressed,
        )

    @pages.get("/searches")
    def searches_page(request: Request, offset: Offset = 0) -> Response:
        found, total = list_searches(log, ROWS, offset)
        return page(request, "searches.html", searches=found, paging=_paging(offset, total))

    return pages
