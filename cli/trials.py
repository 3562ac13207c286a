"""`trials`"""

from textwrap import shorten

from cli.output import QUEUE, JsonOption, QueueOption, print_json, print_table, say
from searcher.figures import with_interval


def trials(queue: QueueOption = QUEUE, json: JsonOption = False) -> None:
    """List the trials in order of decision."""
    from searcher.views.searches import Log, NotFound
    from searcher.views.trials import list_trials

    try:
        with Log(queue).latest() as (connection, search):
            log = list_trials(connection, search.id)
    except NotFound:
        log = []
    if json:
        print_json(log)
    elif not log:
        say("No trials yet.")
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
