"""`export`"""

from enum import StrEnum
from typing import Annotated

import typer

from cli.output import QUEUE, JsonOption, OutOption, QueueOption, print_json, tell, writing_to


class Format(StrEnum):
    YAML = "yaml"
    JSON = "json"


def export(
    queue: QueueOption = QUEUE,
    format: Annotated[Format | None, typer.Option(help="YAML, unless --out ends in .json.")] = None,
    trial: Annotated[int | None, typer.Option(metavar="N", help="That trial's config.")] = None,
    out: OutOption = None,
    json: JsonOption = False,
) -> None:
    """Write out the accepted config, with its prompts and evidence."""
    from knobs.export_format import as_json, as_yaml
    from searcher.views import export as view
    from searcher.views.searches import Log

    with Log(queue).latest() as (connection, search):
        document = view.export(connection, search, trial)
    if out:
        format = format or (Format.JSON if out.suffix.lower() == ".json" else Format.YAML)
        with writing_to(out) as file:
            file.write(as_json(document) if format is Format.JSON else as_yaml(document))
        tell(f"Wrote {out}.")
    if json:
        print_json(document)
    elif not out:
        print(as_json(document) if format is Format.JSON else as_yaml(document), end="")
