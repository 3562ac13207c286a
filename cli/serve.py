"""`serve`"""

from typing import Annotated

import typer

from cli.output import QUEUE, QueueOption, tell


def serve(
    queue: QueueOption = QUEUE,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name for this machine. It needs a token."),
    ] = None,
    token_env: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Require the token in this variable. Without it, a token that is needed comes"
            " from SCRIBE_SEARCH_TOKEN, or is made and printed once.",
        ),
    ] = None,
) -> None:
    """Review the log in a browser, or over HTTP as JSON."""
    from api.server import serve_log

    serve_log(queue, host, port, allow_host or (), token_env, tell)
