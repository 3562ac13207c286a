"""The JSON API: the same views as the command line prints."""

from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import JSONResponse

from api import schemas
from api.rendering import SearchId
from searcher.exporting.files import as_text, document_for
from searcher.exporting.formats import Format
from searcher.states import Outcome, Reason
from searcher.views.export import export
from searcher.views.history import list_searches
from searcher.views.searches import Json, Log, NotFound
from searcher.views.selection import MAX_TEXT, Selection, Sort
from searcher.views.status import status
from searcher.views.trials import count_trials, list_trials, show_trial
from searcher.views.visits import audit_visit, list_audits, trial_visit

MAX_PAGE = 10_000

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    code: {"model": schemas.Problem, "description": meaning}
    for code, meaning in {
        400: "The Host header names another machine.",
        401: "The token is missing or wrong.",
        404: "The log has no such thing, or not yet.",
        422: "A parameter is wrong.",
        503: "The database cannot be read.",
    }.items()
}
_DOWNLOADS = {
    Format.YAML: ("config.yaml", "application/yaml"),
    Format.JSON: ("config.json", "application/json"),
    Format.CSV: ("trials.csv", "text/csv"),
    Format.JSONL: ("trials.jsonl", "application/jsonl"),
    Format.NOTES: ("notes.json", "application/json"),
    Format.OPTUNA: ("study.db", "application/vnd.sqlite3"),
}


class _Page:
    def __init__(
        self,
        request: Request,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 250,
        offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    ) -> None:
        self._request, self.limit, self.offset = request, limit, offset

    def answer(self, found: list[Json], total: int) -> Response:
        """A bare list, whose links keep every other parameter."""
        offsets = {}
        if self.offset + self.limit < total:
            offsets["next"] = self.offset + self.limit
        if self.offset:
            offsets["prev"] = max(self.offset - self.limit, 0)
        path, kept = self._request.url.path, dict(self._request.query_params)
        links = ", ".join(
            f'<{path}?{urlencode(kept | {"limit": self.limit, "offset": offset})}>; rel="{rel}"'
            for rel, offset in offsets.items()
        )
        headers = {"X-Total-Count": str(total)} | ({"Link": links} if links else {})
        return JSONResponse(found, headers=headers)

    def cut(self, whole: list[Json]) -> Response:
        return self.answer(whole[self.offset : self.offset + self.limit], len(whole))


Page = Annotated[_Page, Depends()]
Text = Annotated[str | None, Query(max_length=MAX_TEXT)]


def router(log: Log) -> APIRouter:
    api = APIRouter(
        prefix="/api", responses=_PROBLEMS, generate_unique_id_function=lambda route: route.name
    )

    @api.get("/status", response_model=schemas.Status)
    def get_status(search: SearchId = None) -> Response:
        """Where the night stands, as `status` prints it."""
        return JSONResponse(status(log, search))

    @api.get("/searches", response_model=list[schemas.Search])
    def get_searches(page: Page) -> Response:
        """The database's searches, the latest first."""
        return page.answer(*list_searches(log, page.limit, page.offset))

    @api.get("/values", response_model=list[schemas.KnobValue])
    def get_values(page: Page, search: SearchId = None) -> Response:
        """Every value's estimated effect and outcome."""
        return page.cut(status(log, search).get("values", []))

    @api.get("/trials", response_model=list[schemas.Trial])
    def get_trials(
        page: Page,
        search: SearchId = None,
        outcome: Outcome | None = None,
        reason: Reason | None = None,
        knob: str | None = None,
        text: Text = None,
        sort: Sort = Sort.DECIDED,
        descending: bool = False,
    ) -> Response:
        """The log, as `trials` prints it."""
        selection = Selection(outcome, reason, knob, text, sort, descending)
        try:
            with log.latest(search) as (connection, chosen):
                found = list_trials(connection, chosen.id, page.limit, page.offset, selection)
                return page.answer(found, count_trials(connection, chosen.id, selection))
        except NotFound:
            if search is not None:
                raise
            return page.cut([])

    @api.get("/trials/{number}", response_model=schemas.TrialDetail)
    def get_trial(number: int, search: SearchId = None, metric: Text = None) -> Response:
        """One trial, as `show` prints it. `strata` and `moved` are by `metric`, if it is given."""
        with log.latest(search) as (connection, chosen):
            return JSONResponse(show_trial(connection, chosen, number, metric=metric))

    @api.get("/trials/{number}/visits/{id:path}", response_model=schemas.Visit)
    def get_trial_visit(number: int, id: str, search: SearchId = None) -> Response:
        """A visit with the incumbent's note and the candidate's. This is patient text."""
        with log.latest(search) as (connection, chosen):
            return JSONResponse(trial_visit(connection, chosen, number, id))

    @api.get("/audits", response_model=list[schemas.ListedAudit])
    def get_audits(page: Page, search: SearchId = None) -> Response:
        """The latest first, each with its visits' scores."""
        with log.latest(search) as (connection, chosen):
            return page.cut(list_audits(connection, chosen))

    @api.get("/audits/{audit}/visits/{id:path}", response_model=schemas.Visit)
    def get_audit_visit(
        audit: Annotated[int, Path(ge=1, lt=2**31)], id: str, search: SearchId = None
    ) -> Response:
        """A visit with the baseline's note and the final config's, once it is revealed."""
        with log.latest(search) as (connection, chosen):
            return JSONResponse(audit_visit(connection, chosen, audit, id))

    @api.get(
        "/export",
        response_model=schemas.Export | list[Json],
        responses={
            200: {"content": {media: {} for _, media in _DOWNLOADS.values()}},
            409: {"model": schemas.Problem, "description": "The audit found the config worse."},
        },
    )
    def get_export(
        search: SearchId = None,
        trial: int | None = None,
        format: Literal["yaml", "json", "csv", "jsonl", "notes", "optuna"] | None = None,
    ) -> Response:
        """The incumbent, or the config of `trial`. With `format`, a download as from `export`."""
        with log.latest(search) as (connection, chosen):
            if format is None:
                return JSONResponse(export(connection, chosen, trial))
            content: str | bytes
            if (kind := Format(format)) is Format.OPTUNA:
                from searcher.exporting.study import study_file

                content = study_file(connection, chosen)
            else:
                content = as_text(kind, document_for(kind, connection, chosen, trial))
        name, media = _DOWNLOADS[kind]
        download = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=download, media_type=media)

    return api
