"""`serve`"""

from typing import Annotated

import typer

from cli.output import QUEUE, QueueOption, tell


def serve(
    queue: QueueOption = QUEUE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
) -> None:
    """Review the log in a browser, or over HTTP as JSON."""
    from api.server import serve_log

    serve_log(queue, port, tell)
