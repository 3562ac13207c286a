"""Turn views into HTML: one Jinja environment, and links that stay within the chosen search."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader

from api import charts
from searcher import figures
from searcher.views.searches import NotFound
from visits.errors import InputError, RunError
from visits.listing import listed

SearchId = Annotated[
    int | None,
    Query(ge=1, lt=2**31, description="A search's id. By default, the queue's latest search."),
]


def words(name: str | None) -> str:
    """`no_gain` as "no gain"."""
    return (name or "").replace("_", " ")


environment = Environment(
    loader=PackageLoader("api"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters |= {
    shown.__name__: shown
    for shown in (
        figures.figure,
        figures.with_interval,
        figures.counted,
        figures.duration,
        figures.assignments,
        listed,
        words,
        charts.progress_chart,
        charts.forest_chart,
    )
}


def _link(kept: str | None, path: str, /, **query: Any) -> str:
    given = {k: v for k, v in ({"search": kept} | query).items() if v not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def page(request: Request, template: str, /, code: int = 200, **context: Any) -> HTMLResponse:
    """A template gets `link(path, **query)`, which keeps `?search=`, and `search_id` for forms."""
    kept = request.query_params.get("search") if code == 200 else None
    frame = {"link": partial(_link, kept), "search_id": kept, "path": request.url.path}
    return HTMLResponse(environment.get_template(template).render(frame | context), code)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def answer_or_explain(request: Request) -> Response:
            try:
                return await answer(request)
            except RequestValidationError as error:
                code = 422
                cause = "; ".join(f"{one['loc'][-1]}: {one['msg']}" for one in error.errors())
            except (InputError, RunError) as error:
                code, cause = 404 if isinstance(error, NotFound) else 503, str(error)
            return page(request, "error.html", code, cause=cause)

        return answer_or_explain


def page_router() -> APIRouter:
    """Its routes stay out of the OpenAPI document, and explain an error on a page."""
    return APIRouter(route_class=_PageRoute, include_in_schema=False)
