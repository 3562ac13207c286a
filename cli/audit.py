"""`audit`"""

from pathlib import Path
from typing import Annotated

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, say
from searcher.figures import counted
from visits.errors import InputError


def audit(
    visits: Annotated[
        Path | None, typer.Argument(help="A table of fresh visits. Default: the audit slice.")
    ] = None,
    queue: QueueOption = QUEUE,
    reveal: Annotated[
        bool, typer.Option("--reveal", help="Unseal the audited visits' text, which spends them.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Compare the incumbent with the baseline on visits that took no part in choosing it."""
    from cli.progress import Display
    from searcher.revisiting import audit_search, reveal_audit

    if reveal and visits:
        raise InputError(
            "audit the visits first; then `audit --reveal` unseals all that were audited"
        )
    if reveal:
        found = reveal_audit(queue)
        spent = counted(found["revealed"], "audit visit")
        found["sentence"] += f"\nThe pages now show {spent}, which can audit no further config."
    else:
        with Display() as display:
            found = audit_search(queue, visits, display)
    if json:
        print_json(found)
    else:
        say(f"Verdict: {found['verdict']}. {found['sentence']}")
