"""`status`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.ceiling import print_ceiling
from cli.output import QUEUE, JsonOption, QueueOption, command, print_json, print_table, say
from searcher.figures import assignments, counted, duration, with_interval
from searcher.states import State
from visits.listing import listed

if TYPE_CHECKING:
    from searcher.views.searches import Log


def status(
    queue: QueueOption = QUEUE,
    json: JsonOption = False,
    values: Annotated[bool, typer.Option("--values", help="Add each value's effect.")] = False,
) -> None:
    """Say where the night stands."""
    from searcher.views.searches import Log

    print_status(Log(queue), queue, json, values)


def print_status(log: "Log", queue: Path, json: bool, values: bool = False) -> dict[str, Any]:
    from searcher.views import status as view

    night = view.status(log)
    if json:
        print_json(night)
    elif night["state"] is State.NOT_STARTED:
        say(f"The search '{night['name']}' has not run yet. Start it with: {command('run', queue)}")
    else:
        _describe(night)
        if night["state"] in (State.STOPPED, State.FAILED):
            say(f"Resume:    {command('run', queue)}")
        if night["ceiling"]:
            say()
            print_ceiling(night["ceiling"])
        if values:
            rows = (
                [v["knob"], v["value"], with_interval(v["effect"]), v["outcome"], v["reason"] or ""]
                for v in night["values"]
            )
            title = "\nEffects against each knob's baseline value, on validation, so optimistic:"
            print_table(["Knob", "Value", "Effect", "Outcome", "Reason"], rows, title)
    return night


def _describe(night: dict[str, Any]) -> None:
    spent = counted(night["evaluations"], "evaluation")
    say(f"Search:    {night['name']}, {night['state']} after {spent}")
    if carried := night["purposes"].get("carried"):
        say(f"Reused:    {counted(carried, 'evaluation')} of earlier searches")
    if night["message"]:
        say(f"Cause:     {night['message']}")
    if progress := night["progress"]:
        left = progress["seconds_left"]
        say(f"Now:       {progress['doing']}" + (f"; about {duration(left)} left" if left else ""))
    trials = ", ".join(f"{count:,} {outcome}" for outcome, count in night["trials"].items())
    changes = {k: v for k, v in night["config"].items() if night["baseline"].get(k) != v}
    say(f"Trials:    {trials or 'none'}")
    say(f"Config:    {assignments(night['config'])}")
    say(f"Changed:   {assignments(changes) or 'nothing'}")
    if night["unscored"]:
        say(f"Unscored:  {counted(night['unscored'], 'evaluation')}")
    if night["set_aside"]:
        say(f"Set aside: {listed(night['set_aside'])} (failed under every config)")
    looks = night["looks"]
    say(f"Looks:     {counted(looks['test'], 'config')} on test, {looks['audit']} on audit")
    say(f"Verdict:   {night['verdict'] or 'none yet'}. {night['sentence']}")
