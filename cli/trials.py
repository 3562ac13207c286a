"""`trials`"""

from textwrap import shorten
from typing import Annotated

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, print_table, say
from searcher.figures import with_interval
from searcher.states import Outcome, Reason
from searcher.views.selection import EVERY_TRIAL, MAX_TEXT, Selection, Sort
from visits.errors import InputError


def trials(
    queue: QueueOption = QUEUE,
    outcome: Annotated[Outcome | None, typer.Option(help="Only with this outcome.")] = None,
    reason: Annotated[Reason | None, typer.Option(help="Only with this reason.")] = None,
    knob: Annotated[str | None, typer.Option(help="Only trials of this knob.")] = None,
    text: Annotated[
        str | None, typer.Option(help="Only with this in the change, the idea or the sentence.")
    ] = None,
    sort: Annotated[Sort, typer.Option(help="The order.")] = Sort.DECIDED,
    descending: Annotated[bool, typer.Option("--descending", help="Largest first.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, max=2**31, help="At most so many.")] = None,
    offset: Annotated[int, typer.Option(min=0, max=2**31, help="Skip so many.")] = 0,
    json: JsonOption = False,
) -> None:
    """List the trials, by default in order of decision."""
    from searcher.views.searches import Log, NotFound
    from searcher.views.trials import list_trials

    if len(text or "") > MAX_TEXT:
        raise InputError(f"--text takes at most {MAX_TEXT} characters")
    selection = Selection(outcome, reason, knob, text, sort, descending)
    try:
        with Log(queue).latest() as (connection, search):
            log = list_trials(connection, search.id, limit, offset, selection)
    except NotFound:
        log = []
    if json:
        print_json(log)
    elif not log:
        say("No trials yet." if selection == EVERY_TRIAL and not offset else "No trial matches.")
    else:
        rows = (
            [
                trial["number"],
                f"{trial['knob']} = {trial['value']}",
                trial["outcome"],
                shorten(trial["reason"] or "", 40, placeholder="…"),
                with_interval(trial["validation"]),
                with_interval(trial["test"]),
                "" if trial["spent"] is None else trial["spent"],
            ]
            for trial in log
        )
        print_table(["Trial", "Change", "Outcome", "Reason", "Validation", "Test", "Spent"], rows)
        say("\nDifferences from the incumbent, with 95% intervals.")
        say("They took part in choosing, so they are optimistic. `status` has the audit's gain.")
