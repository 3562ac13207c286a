"""`show`"""

from difflib import unified_diff
from typing import Annotated, Any

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, print_table, say
from searcher.figures import assignments, figure, with_interval


def show(
    number: Annotated[int, typer.Argument(metavar="N")],
    queue: QueueOption = QUEUE,
    notes: Annotated[bool, typer.Option("--notes", help="Include each visit's notes.")] = False,
    metric: Annotated[
        str | None, typer.Option(help="Compare strata and visits on this, not on the objective.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Show one trial with its evidence."""
    from searcher.views.searches import Log
    from searcher.views.trials import show_trial

    with Log(queue).latest() as (connection, search):
        trial = show_trial(connection, search, number, notes, metric)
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
    before, after = (trial["change"][arm].splitlines() for arm in ("incumbent", "candidate"))
    if lines := list(unified_diff(before, after, "incumbent", "candidate", lineterm="")):
        say("\n".join(lines) + "\n")
    if trial["guardrails"]:
        checks = (
            [
                check["metric"],
                check["against"],
                with_interval(check["evidence"]) or "unscored",
                "any" if check["harm_bound"] is None else figure(max(check["harm_bound"], 0), ""),
                "passed" if check["passed"] else "not passed",
            ]
            for check in trial["guardrails"]
        )
        print_table(["Guardrail", "Against", "Difference", "Harm not ruled out", "Check"], checks)
        say()
    _break_down(trial)
    print_table(["Visit", "Slice", "Incumbent", "Candidate"], map(_visit_row, trial["visits"]))
    for visit in trial["visits"]:
        for arm in "incumbent", "candidate":
            if note := (visit[arm] or {}).get("note"):
                say(f"\n── {visit['id']}, {arm}\n{note}")
        if visit["candidate"].get("sealed"):
            say(f"\n── {visit['id']}: hidden until `audit --reveal`, as a search audits on it")


def _break_down(trial: dict[str, Any]) -> None:
    on = trial["compared_on"]["metric"] or "the objective"
    objective: dict[str, Any] = {**trial, "metric": "the objective"}
    metrics = [
        [row["metric"], with_interval(row["validation"]), with_interval(row["test"])]
        for row in [objective, *trial["metrics"]]
        if row["validation"] or row["test"]
    ]
    strata = [
        [f"{row['column']} = {row['value']}", evidence["visits"], with_interval(evidence)]
        for row in trial["strata"]
        if (evidence := row["evidence"])
    ]
    moved = [
        [row["id"], row["slice"], "unscored" if change is None else figure(change)]
        for row in trial["moved"]
        for change in [row["difference"]]
    ]
    for headers, rows in (
        (["Difference in", "Validation", "Test"], metrics),
        (["Stratum", "Visits", f"Difference in {on}"], strata),
        (["Moved most", "Slice", f"Difference in {on}"], moved),
    ):
        if rows:
            print_table(headers, rows)
            say()
    if metrics:
        say("The intervals are 95%, each taken alone. These visits took part in choosing.\n")


def _visit_row(visit: dict[str, Any]) -> list[str]:
    def cell(arm: dict[str, Any] | None) -> str:
        if arm is None:
            return ""
        if arm["objective"] is None:
            reasons = [arm["failure"], *arm["unscored"].values(), "not reported"]
            return f"unscored: {next(filter(None, reasons))}"
        return figure(arm["objective"], "")

    return [visit["id"], visit["slice"], cell(visit["incumbent"]), cell(visit["candidate"])]
