"""`judges`"""

from pathlib import Path
from typing import Annotated

import typer

from cli.compare import Json, OptionalQueue, queue_if_any, with_ends
from cli.output import JsonOption, print_json, print_table, say
from searcher.figures import counted
from visits.listing import listed


def judges(
    queue: OptionalQueue = None,
    labelled: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Notes labelled as hallucinating or not."),
    ] = None,
    notes: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A scribe's notes, to measure agreement on; repeatable."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The most visits a slice, and labelled notes."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Measure how far the judges and the exact checks can be trusted."""
    from cli.progress import Display
    from searcher.calibrating import calibrate

    with Display() as display:
        queue = queue_if_any(queue, labelled is not None and not notes)
        report = calibrate(queue, labelled, notes or [], limit, display)
    if json:
        print_json(report)
        return
    if report["judges"]:
        _print_readable(report["readable"])
        _print_agreement(report["agreement"])
        _print_position(report["position_bias"])
    else:
        say("There are no judges, so only the exact checks are calibrated.")
    _print_injected(report["injected"])
    _print_natural(report["natural"])


def _share(share: Json) -> str:
    if not share["of"]:
        return "no case"
    if not share["percent"]:
        return f"{share['of']} unscored"
    unscored = f" and {share['unscored']} unscored" * bool(share["unscored"])
    return f"{with_ends(share['percent'], 1)}; {share['count']}{unscored} of {share['of']}"


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2f}"


def _print_readable(readable: Json) -> None:
    for judge, found in readable.items():
        say(f"{judge} scored {found['notes'] - found['unscored']} of {found['notes']} notes.")
        for reason, count in found["unscored_reasons"].items():
            say(f"  {count} unscored: {reason}")
    if any(found["unscored"] for found in readable.values()):
        say("Below, what is unscored counts as a missed error or a false flag.")


def _print_agreement(found: Json | None) -> None:
    if not found:
        say("\nAgreement needs two judges.")
        return
    rows = [
        [
            f"Kappa, {' and '.join(one['judges'])}",
            one["claims"],
            *map(_number, one["kappa"].values()),
        ]
        for one in found["pairs"]
    ]
    rows.append(["Alpha, all judges", found["claims"], *map(_number, found["alpha"].values())])
    title = f"\nAgreement on the claims of {counted(found['notes'], 'note')} as written:"
    print_table(["", "Claims", *map(str.capitalize, found["alpha"])], rows, title)
    if any("undefined" in row for row in rows):
        say("It is undefined where all answers were alike, or missing. --notes adds a scribe's.")


def _print_position(found: Json | None) -> None:
    if not found:
        say("\nPosition bias needs two notes of one visit.")
        return
    rows = (
        [
            judge,
            _share(one["result_changed"]),
            f"{one['first_won']}, {one['tied']}, {one['second_won']}",
            with_ends(one["lead_of_first"]),
        ]
        for judge, one in found.items()
    )
    headers = ["", "Result changed, %", "First won, tied, second won", "Lead of the first"]
    print_table(headers, rows, "\nPosition bias, with each pair of notes shown in both orders:")


def _print_injected(found: Json | None) -> None:
    if not found:
        say("\nInjecting errors needs a queue whose validation visits have reference notes.")
        return
    verifiers = found["verifiers"].values()
    rows = [
        [kind.replace("_", " "), *(_share(one["injected_recall"][kind]) for one in verifiers)]
        for kind in next(iter(verifiers))["injected_recall"]
    ]
    rows.append(["False flags, of clean claims", *(_share(v["false_flags"]) for v in verifiers)])
    notes = counted(found["notes"], "reference note")
    title = f"\nRecall of errors injected into {notes}, in %, with 95% intervals:"
    print_table(["", *found["verifiers"]], rows, title)
    say(found["caveat"])


def _print_natural(found: Json | None) -> None:
    if not found:
        say("\nNatural errors were not measured: that takes a table of labelled notes, --labelled.")
        return
    rows = (
        [name, _share(one["natural_recall"]), _share(one["false_flags"]), _number(one["auroc"])]
        for name, one in found["verifiers"].items()
    )
    notes = f"{found['hallucinated']} of {counted(found['notes'], 'labelled note')}"
    headers = ["", "Recall, %", "False flags, % of sound notes", "AUROC"]
    print_table(headers, rows, f"\nNatural errors, which {notes} have:")
    if lines := found["lines_left_out"]:
        say(f"Left out, for want of a note or a label: line {listed(list(map(str, lines)))}")
