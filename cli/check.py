"""`check`"""

from typing import Annotated, Any

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, say, tell
from searcher.figures import assignments, counted, duration, figure


def check(
    queue: QueueOption = QUEUE,
    gain: Annotated[
        float | None, typer.Option(help="A gain that you want to be able to show.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Validate the queue, reach each model, and say where text goes and what can be shown."""
    from searcher.checking import check_queue

    found = check_queue(queue, tell, gain)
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
    _describe_power(found["power"])
    say("Text goes to:")
    for destination in found["destinations"]:
        say(f"  {destination['name']}: {destination['to']}")
    return None


def _describe_power(power: dict[str, Any] | None) -> None:
    if power is None:
        say("Power:      unknown; the pilot found too few visits on which two configs differ")
        return
    pilot = counted(power["pairs"], "pair")
    say(f"Power:      a pilot of {pilot} puts the noise at {figure(power['spread'], '')} a visit")
    for slice in "validation", "audit":
        smallest, more = power[slice]["detectable_gain"], power[slice]["more_visits"]
        shows = "no gain" if smallest is None else f"a gain of {figure(smallest, '')} or more"
        line = f"            {slice} can show {shows}"
        if power["wanted_gain"]:
            needs = counted(more, "more visit") if more else "no more visits"
            line += f"; a gain of {figure(power['wanted_gain'], '')} needs {needs}"
        say(line)
