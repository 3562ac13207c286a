"""The pages about a whole search."""

from fastapi import APIRouter, Request, Response

from api.rendering import SearchId, page, page_router
from searcher.views.searches import Log
from searcher.views.status import status


def router(log: Log) -> APIRouter:
    pages = page_router()

    @pages.get("/")
    def night_page(request: Request, search: SearchId = None) -> Response:
        return page(request, "night.html", night=status(log, search))

    return pages
