"""The pages about a whole search, and the list of searches."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.rendering import SearchId, page, page_router
from searcher.views.history import list_searches
from searcher.views.night import failed_on_test, night_view
from searcher.views.searches import Log
from searcher.views.status import status

ROWS = 60
Offset = Annotated[int, Query(ge=0, lt=2**31)]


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
            paging=(offset, ROWS, len(values)),
            regressed=regressed,
        )

    @pages.get("/searches")
    def searches_page(request: Request, offset: Offset = 0) -> Response:
        found, total = list_searches(log, ROWS, offset)
        return page(request, "searches.html", searches=found, paging=(offset, ROWS, total))

    return pages
