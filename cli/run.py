"""`run`"""

from cli.output import QUEUE, JsonOption, QueueOption, command, say
from cli.status import print_status


def run(queue: QueueOption = QUEUE, json: JsonOption = False) -> None:
    """Start the search, or resume it."""
    from cli.progress import Display
    from searcher.running import run_search

    with Display() as display:
        log = run_search(queue, display)
    print_status(log, queue, json)
    if not json:
        say(f"\nReview the log:    {command('trials', queue)}")
        say(f"In a browser:      {command('serve', queue)}")
        say(f"Export the config: {command('export --out best.yaml', queue)}")
