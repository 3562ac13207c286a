"""`init`"""

from pathlib import Path
from typing import Annotated

import typer

from cli.output import JsonOption, command, print_json, say


def init(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", show_default=False)] = Path(),
    json: JsonOption = False,
) -> None:
    """Write a commented queue.yaml that runs as it is."""
    from searcher.starter import write_starter

    path = write_starter(folder)
    if json:
        print_json({"queue": str(path)})
    else:
        say(f"Wrote {path}. Start the search with:\n  {command('run', path)}")
