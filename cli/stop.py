"""`stop`"""

from cli.output import QUEUE, JsonOption, QueueOption, tell
from cli.status import print_status


def stop(queue: QueueOption = QUEUE, json: JsonOption = False) -> None:
    """End a running search cleanly. `run` resumes it."""
    from searcher.stopping import stop_search
    from searcher.views.searches import Log

    log = Log(queue)
    if not stop_search(log.address):
        tell(f"The search '{log.address.name}' is not running.")
    print_status(log, queue, json)
