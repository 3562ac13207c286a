"""Who may read the log, and what a browser may do with it."""

import os
import re
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.problems import problem
from visits.errors import InputError

TOKEN_VARIABLE = "SCRIBE_SEARCH_TOKEN"
MIN_TOKEN = 16

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    hosts: frozenset[str] = frozenset({"localhost", "127.0.0.1", "::1"})
    """Allowed in the Host header, beside the address at which a request arrived."""
    token: str | None = field(default=None, repr=False)
    generated: bool = False
    """Nobody knows the token yet."""


LOOPBACK = Access()


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def _host_in(header: str) -> str | None:
    found = _HOST.fullmatch(header.lower())
    return found and (found[1] or found[2])


def access_for(
    host: str, address: str, allowed: Sequence[str] = (), variable: str | None = None
) -> Access:
    """For a service at `address`, which the user typed as `host`.

    Another name for loopback means a proxy, through which other machines come: that needs a token.
    """
    hosts = {*LOOPBACK.hosts, host.lower()}
    for name in allowed:
        if (bare := name.lower() if _address(name) else _host_in(name)) is None:
            raise InputError(f"--allow-host takes a name such as gpu-box.example.org, not '{name}'")
        hosts.add(bare)
    if not ip_address(address).is_loopback:
        hosts.add(socket.gethostname().lower())
    elif not allowed and variable is None:
        return Access(frozenset(hosts))
    token = os.environ.get(variable or TOKEN_VARIABLE, "").strip()
    if not token and variable is None:
        return Access(frozenset(hosts), secrets.token_urlsafe(32), generated=True)
    if not re.fullmatch(f"[!-~]{{{MIN_TOKEN},}}", token):
        # What was typed for the variable's name may be the token itself.
        where = "the variable that --token-env names" if variable else TOKEN_VARIABLE
        raise InputError(f"{where} must hold {MIN_TOKEN} or more ASCII characters, with no space")
    return Access(frozenset(hosts), token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    """Stands before every route, page and file."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        # A browser sends a cookie to every port of a host, so it must not hold the lasting token.
        self._session, self._cookie = secrets.token_urlsafe(32), f"scribe-{secrets.token_hex(4)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, confined)

    def _intercept(self, request: Request) -> Response | None:
        if not self._is_ours(request):
            cause = "the Host header names another machine; if it is this one, use --allow-host"
            return JSONResponse({"detail": cause}, 400)
        if (token := self._access.token) is None:
            return None
        if (typed := request.query_params.get("token")) is not None:
            if _same(typed, token):
                return self._admit(request)
        else:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and _same(given.strip(), token):
                return None
            if _same(request.cookies.get(self._cookie, ""), self._session):
                return None
        cause = "this needs the service's token: add ?token=… to the address, or send it as Bearer"
        return problem(request, 401, cause, {"WWW-Authenticate": "Bearer"})

    def _is_ours(self, request: Request) -> bool:
        """Another site can point its own name at this machine, but not a bare address."""
        if (host := _host_in(request.headers.get("host", ""))) is None:
            return False
        arrived = _address((request.scope.get("server") or ("",))[0])
        return host in self._access.hosts or (arrived is not None and _address(host) == arrived)

    def _admit(self, request: Request) -> Response:
        """Trade the token for a cookie, and take it out of the address bar."""
        query = urlencode(
            [item for item in request.query_params.multi_items() if item[0] != "token"]
        )
        path = "/" + quote(request.scope["path"].lstrip("/"))  # Two slashes would name a host.
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        # `Strict` would withhold the cookie after a link from another site, as from a notebook.
        response.set_cookie(self._cookie, self._session, httponly=True, samesite="lax")
        return response
