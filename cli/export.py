"""`export`"""

from enum import StrEnum
from typing import Annotated

import typer

from cli.output import QUEUE, JsonOption, OutOption, QueueOption, print_json, tell, writing_to
from searcher.states import Outcome
from visits.errors import InputError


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

    log = Log(queue)
    if out and out.resolve() in log.files:
        raise InputError("--out would overwrite the queue file or its database", out)
    with log.latest() as (connection, search):
        document = view.export(connection, search, trial)
    if trial and (step := document["lineage"][-1])["outcome"] != Outcome.ACCEPTED:
        tell(f"Trial {trial} was not accepted. {step['sentence']}")
    if out:
        format = format or (Format.JSON if out.suffix.lower() == ".json" else Format.YAML)
        with writing_to(out) as file:
            file.write(as_json(document) if format is Format.JSON else as_yaml(document))
        tell(f"Wrote {out}.")
    if json:
        print_json(document)
    elif not out:
        print(as_json(document) if format is Format.JSON else as_yaml(document), end="")
