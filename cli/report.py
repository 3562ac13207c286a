"""`report`"""

from enum import StrEnum
from typing import Annotated

import typer

from cli.output import QUEUE, JsonOption, OutOption, QueueOption, print_json, tell, writing_to


class Format(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"


def report(
    queue: QueueOption = QUEUE,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="HTML, unless --out ends in .md.")
    ] = None,
    search: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**31 - 1, help="An earlier search.")
    ] = None,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Add the config's notes, which are patient text.")
    ] = False,
    out: OutOption = None,
    json: JsonOption = False,
) -> None:
    """Write the night and its whole log as one document."""
    from api.report import write_report
    from searcher.views.searches import Log

    log = Log(queue)
    log.protect_inputs(out)
    format = format or (Format.MARKDOWN if out and out.suffix.lower() == ".md" else Format.HTML)
    text = write_report(log, search, format is Format.MARKDOWN, with_text)
    if out or not json:
        with writing_to(out) as file:
            file.write(text)
    if out:
        tell(f"Wrote {out}.")
    if json:
        print_json({"format": format, "report": text})
