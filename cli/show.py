"""`show`"""

from typing import Annotated, Any

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, print_table, say
from searcher.figures import assignments, figure, with_interval


def show(
    number: Annotated[int, typer.Argument(metavar="N")],
    queue: QueueOption = QUEUE,
    notes: Annotated[bool, typer.Option("--notes", help="Include each visit's notes.")] = False,
    json: JsonOption = False,
) -> None:
    """Show one trial with its evidence."""
    from searcher.views.searches import Log
    from searcher.views.trials import show_trial

    with Log(queue).latest() as (connection, search):
        trial = show_trial(connection, search, number, notes)
    if json:
        print_json(trial)
    else:
        _describe(trial)


def _describe(trial: dict[str, Any]) -> None:
    change = f"{trial['knob']}: {trial['incumbent'].get(trial['knob'])} → {trial['value']}"
    parent = f"trial {trial['parent']}" if trial["parent"] else "the baseline"
    say(f"Trial {trial['number']}, {change}, against {parent}: {trial['outcome']}")
    say(trial["sentence"])
    if trial["why"]:
        say(f"The idea: {trial['why']}")
    say(f"Config: {assignments(trial['config'])}\n")
    if trial["guardrails"]:
        checks = (
            [
                check["metric"],
                check["against"],
                with_interval(check["evidence"]) or "unscored",
                figure(check["harm_bound"], ""),
                "passed" if check["passed"] else "not passed",
            ]
            for check in trial["guardrails"]
        )
        print_table(["Guardrail", "Against", "Difference", "Harm not ruled out", "Check"], checks)
        say()
    print_table(["Visit", "Slice", "Incumbent", "Candidate"], map(_visit_row, trial["visits"]))
    for visit in trial["visits"]:
        for arm in "incumbent", "candidate":
            if note := (visit[arm] or {}).get("note"):
                say(f"\n── {visit['id']}, {arm}\n{note}")


def _visit_row(visit: dict[str, Any]) -> list[str]:
    def cell(arm: dict[str, Any] | None) -> str:
        if arm is None:
            return ""
        if arm["objective"] is None:
            reasons = [arm["failure"], *arm["unscored"].values(), "not reported"]
            return f"unscored: {next(filter(None, reasons))}"
        return figure(arm["objective"], "")

    return [visit["id"], visit["slice"], cell(visit["incumbent"]), cell(visit["candidate"])]
