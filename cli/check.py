"""`check`"""

from cli.output import QUEUE, JsonOption, QueueOption, print_json, say, tell
from searcher.figures import assignments, counted, duration


def check(queue: QueueOption = QUEUE, json: JsonOption = False) -> None:
    """Validate the queue, reach each model, and say where text will go."""
    from searcher.checking import check_queue

    found = check_queue(queue, tell)
    if json:
        return print_json(found)
    visits = ", ".join(f"{count:,} {slice}" for slice, count in found["visits"].items())
    ranges = "".join(f", and the range of {name}" for name in found["ranges"])
    say(f"The search '{found['name']}' is ready to run.")
    say(f"Visits:     {visits}")
    say(f"Baseline:   {assignments(found['baseline'])}")
    say(f"To try:     {counted(found['moves'], 'one-knob move')}{ranges}")
    say(f"Objective:  {' '.join(f'{w:+g} × {name}' for name, w in found['objective'].items())}")
    say(f"Guardrails: {', '.join(found['guardrails']) or 'none'}")
    if found["estimated_seconds"] is not None:
        each = duration(found["seconds_per_evaluation"])
        evaluations = counted(found["estimated_evaluations"], "evaluation")
        say(f"Time:       about {duration(found['estimated_seconds'])}: {evaluations} at {each}")
    say("Text goes to:")
    for destination in found["destinations"]:
        say(f"  {destination['name']}: {destination['to']}")
    return None
