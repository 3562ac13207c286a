"""Say what went wrong: in JSON to a program, and on a page to a browser."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from api.rendering import page
from searcher.views.export import Refused
from searcher.views.searches import NotFound
from visits.errors import InputError, RunError

_CAUSES = {404: "there is nothing at this address", 405: "this service only reads"}


def problem(
    request: Request, code: int, cause: str, headers: Mapping[str, str] | None = None
) -> Response:
    for_program = request.scope["path"].split("/")[1:2] in (["api"], ["openapi.json"])
    response = (
        JSONResponse({"detail": cause}, code)
        if for_program
        else page(request, "error.html", code, cause=cause)
    )
    response.headers.update(headers or {})
    return response


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    @app.exception_handler(RunError)
    def refuse(request: Request, error: Exception) -> Response:
        return problem(request, {NotFound: 404, Refused: 409}.get(type(error), 503), str(error))

    @app.exception_handler(RequestValidationError)
    def refuse_request(request: Request, error: RequestValidationError) -> Response:
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return problem(request, 422, "; ".join(faults))

    @app.exception_handler(HTTPException)
    def refuse_route(request: Request, error: HTTPException) -> Response:
        code = error.status_code
        return problem(request, code, _CAUSES.get(code, error.detail), error.headers)
