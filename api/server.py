"""Listen on loopback."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from api.app import create_app
from searcher.views.searches import Log
from visits.errors import RunError


def serve_log(queue: Path, port: int, notify: Callable[[str], None]) -> None:
    app = create_app(Log(queue))
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise RunError(f"cannot listen on port {port}: {error.strerror}; try --port") from None
    notify(f"The log is at http://127.0.0.1:{listener.getsockname()[1]}/ until you press Ctrl-C.")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
