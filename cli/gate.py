"""`gate`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, print_table, say, tell


def gate(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="By default the queue's, or `gate` beside it."),
    ] = None,
    queue: QueueOption = QUEUE,
    json: JsonOption = False,
) -> None:
    """Grade scribes on a panel of fictional visits. Exits 1 if any fails."""
    from cli.progress import Display
    from searcher.gate.running import run_gate

    with Display() as display:
        folder, report = run_gate(queue, out, display)
    if json:
        print_json(report)
    else:
        _print(report)
    tell(f"Start with {folder / 'summary.md'}.")
    if not report["overall_passed"]:
        raise typer.Exit(1)


def _print(report: dict[str, Any]) -> None:
    def passes(tally: dict[str, Any]) -> str:
        return f"{tally['passed']} of {tally['cases']}" if tally["cases"] else "not measured"

    unseen = f"Final prompt, unseen ({report['unseen_cases']['method'].replace('_', '-')})"
    rows = (
        [
            row["scribe"],
            passes(row["first_round"]),
            passes(row["last_round"]),
            passes(row["unseen_cases"]["final_prompt"]),
            row["hallucinations_caught"],
        ]
        for row in report["scribes"]
    )
    print_table(["Scribe", "At first", "After each climb", unseen, "Hallucinations caught"], rows)
    for stage in report["stages"]:
        if not stage["passed"]:
            say(f"{stage['name'].capitalize()}: {stage['message']}.")
    say(f"The panel {'passed' if report['overall_passed'] else 'failed'}.")
