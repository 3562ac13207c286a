"""`run`"""

from cli.output import QUEUE, JsonOption, QueueOption, command, say
from cli.status import print_status
from searcher.signals import asking_to_stop
from searcher.states import Verdict


def run(queue: QueueOption = QUEUE, json: JsonOption = False) -> None:
    """Start the search, or resume it."""
    with asking_to_stop() as interrupted:  # First, as the imports take a while.
        from cli.progress import Display
        from searcher.starting import run_search

        with Display() as display:
            log = run_search(queue, display, interrupted)
        night = print_status(log, queue, json)
    if not json:
        say(f"\nReview the log:    {command('trials', queue)}")
        say(f"In a browser:      {command('serve', queue)}")
        if night["verdict"] != Verdict.WORSE:
            say(f"Export the config: {command('export --out best.yaml', queue)}")
