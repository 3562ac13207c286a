"""The service: the JSON API, the pages and their files, behind one guard."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from api import routes
from api.pages import night, visits
from api.pages import trials as trial_pages
from api.problems import explain_errors
from api.security import LOOPBACK, Access, Guard
from searcher.views.searches import Log


def create_app(log: Log, access: Access = LOOPBACK) -> FastAPI:
    app = FastAPI(
        title="scribe-search",
        version=version("scribe-search"),
        docs_url=None,  # Both viewers load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(Guard, access=access)
    explain_errors(app)
    app.mount("/static", StaticFiles(packages=[("api", "static")]))
    app.include_router(routes.router(log))
    for pages in (night, trial_pages, visits):
        app.include_router(pages.router(log))
    return app
