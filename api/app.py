"""The routes: the same JSON as the command line prints, and a page."""

from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.base import RequestResponseEndpoint

from api.pages import night, visits
from api.pages import trials as trial_pages
from searcher.views.export import Refused, export
from searcher.views.searches import Json, Log, NotFound
from searcher.views.status import status
from searcher.views.trials import count_trials, list_trials, show_trial
from visits.errors import InputError, RunError

MAX_PAGE = 10_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " connect-src 'self'; img-src data:",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(log: Log) -> FastAPI:
    app = FastAPI(title="scribe-search", docs_url=None, redoc_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.mount("/static", StaticFiles(packages=[("api", "static")]))
    for pages in (night, trial_pages, visits):
        app.include_router(pages.router(log))

    @app.middleware("http")
    async def confine(request: Request, answer: RequestResponseEndpoint) -> Response:
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(InputError)
    @app.exception_handler(RunError)
    def refuse(_: Request, error: Exception) -> Response:
        code = {NotFound: 404, Refused: 409}.get(type(error), 503)
        return JSONResponse({"detail": str(error)}, code)

    @app.exception_handler(RequestValidationError)
    def refuse_request(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)

    def trials(limit: int, offset: int) -> tuple[list[Json], int]:
        try:
            with log.latest() as (connection, search):
                found = list_trials(connection, search.id, limit, offset)
                return found, count_trials(connection, search.id)
        except NotFound:
            return [], 0

    @app.get("/api/status")
    def get_status() -> Json:
        return status(log)

    @app.get("/api/trials")
    def get_trials(
        response: Response,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 1000,
        offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    ) -> list[Json]:
        found, total = trials(limit, offset)
        if offset + limit < total:
            following = f"/api/trials?limit={limit}&offset={offset + limit}"
            response.headers["Link"] = f'<{following}>; rel="next"'
        return found

    @app.get("/api/trials/{number}")
    def get_trial(number: int) -> Json:
        with log.latest() as (connection, search):
            return show_trial(connection, search, number)

    @app.get("/api/export")
    def get_export(trial: int | None = None) -> Json:
        with log.latest() as (connection, search):
            return export(connection, search, trial)

    return app
