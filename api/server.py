"""Listen, on loopback unless told otherwise."""

import signal
import socket
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode

import uvicorn

from api.app import create_app
from api.security import Access, access_for
from searcher.views.searches import Log
from visits.errors import InputError, RunError


def serve_log(
    queue: Path,
    host: str,
    port: int,
    allowed: Sequence[str],
    token_variable: str | None,
    notify: Callable[[str], None],
) -> None:
    host = host.strip("[]")
    address = _resolve(host)
    access = access_for(host, address, allowed, token_variable)
    config = uvicorn.Config(
        create_app(Log(queue), access),
        log_config=None,  # Its own would close every log handler of the process.
        log_level="warning",
        access_log=False,  # An address may hold the token.
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    with _listen(address, port) as listener:
        # Uvicorn raises the signal again after shutting down, which would end us with an error.
        for ending in signal.SIGINT, signal.SIGTERM:
            signal.signal(ending, server.handle_exit)
        for line in announcement(address, listener.getsockname()[1], access):
            notify(line)
        server.run([listener])


def announcement(address: str, port: int, access: Access) -> list[str]:
    """The only place where a token is printed, and only one that we made."""
    host = f"[{address}]" if ":" in address else address
    if ip_address(address).is_unspecified:
        host = socket.gethostname()
    query = f"?{urlencode({'token': access.token})}" if access.generated else ""
    lines = [f"The log is at http://{host}:{port}/{query} until you press Ctrl-C."]
    if access.token and not access.generated:
        lines.append("It needs your token: add ?token=… to the address, or send it as Bearer.")
    if not ip_address(address).is_loopback:
        lines.append("Plain HTTP shows patient text to the network. An SSH tunnel is safer.")
    return lines


def _resolve(host: str) -> str:
    """IPv4 where a name has both."""
    try:
        return str(min(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))[4][0])
    except (OSError, UnicodeError):
        raise InputError(f"--host '{host}' is no address, nor a name that has one") from None


def _listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        cause = f"cannot listen on {address}, port {port}: {error.strerror}"
        raise RunError(f"{cause}; try --port or --host") from None
    # Asyncio sets this only on sockets that it made. Without it, a reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
