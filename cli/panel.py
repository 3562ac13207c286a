"""`panel`"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output import QUEUE, JsonOption, QueueOption, print_json, say, tell
from searcher.figures import counted
from visits.errors import InputError, RunError
from visits.limits import MAX_CASES
from visits.listing import listed

if TYPE_CHECKING:
    from searcher.panel.checking import Fault

DEFAULT_CASES = 8


def panel(
    folder: Annotated[
        Path | None,
        typer.Argument(help="A new folder. By default the queue's panel path, or `panel`."),
    ] = None,
    cases: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_CASES, help=f"How many to write; {DEFAULT_CASES} by default."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="ALIAS", help="The writer; by default the first model.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="By default the queue's.")] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Copy the shipped panel, with no model.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Check the panel in FOLDER, and change nothing.")
    ] = False,
    queue: QueueOption = QUEUE,
    json: JsonOption = False,
) -> None:
    """Make a panel of fictional visits, each with a case sheet and one trap; or check one."""
    if not (shipped or check):
        _make(queue, folder, cases or DEFAULT_CASES, model, seed, json)
    elif (shipped and check) or (cases, model, seed) != (None, None, None):
        raise InputError("--shipped and --check each go alone, without --cases, --model or --seed")
    elif folder is None:
        raise InputError("name the panel's folder")
    elif check:
        _check(folder, json)
    else:
        _copy(folder, json)


def _make(
    queue: Path, folder: Path | None, cases: int, model: str | None, seed: int | None, json: bool
) -> None:
    from searcher.panel.making import make_panel

    made = make_panel(queue, folder, cases, model, seed, tell)
    rewritten = sum(case.drafts > 1 for case in made.kept)
    if json:
        print_json(
            {
                "folder": str(made.folder) if made.kept else None,
                "model": made.model,
                "asked": cases,
                "count": len(made.kept),
                "rewritten": rewritten,
                "dropped": len(made.dropped),
                "traps": Counter(case.sheet.trap_type for case in made.kept),
                "dropped_cases": [
                    {"case": one.brief.number, "trap": one.brief.trap, "faults": _rows(one.faults)}
                    for one in made.dropped
                ],
            }
        )
    else:
        for one in made.dropped:
            say(f"Dropped case {one.brief.number} ({one.brief.trap}): {_reasons(one.faults)}.")
        say(
            f"Kept {len(made.kept)} of {counted(cases, 'case')}, {rewritten} of them written again;"
            f" dropped {len(made.dropped)}."
        )
    if not made.kept:
        raise RunError("no case passed the check; try a larger model, or `panel FOLDER --shipped`")
    _tell_use(made.folder)


def _copy(folder: Path, json: bool) -> None:
    from searcher.panel.saving import copy_shipped
    from visits.sources import read_panel

    copy_shipped(folder)
    count = len(read_panel(folder))
    if json:
        print_json({"folder": str(folder), "count": count})
    else:
        say(f"Copied {counted(count, 'model-written case')}.")
    _tell_use(folder)


def _check(folder: Path, json: bool) -> None:
    from evaluators.lexicon import load_lexicon
    from searcher.panel.checking import check_case
    from visits.sources import read_panel

    visits, lexicon = read_panel(folder), load_lexicon()
    found = {
        visit.id: check_case(visit.sheet, visit.transcript.text, lexicon)
        for visit in visits
        if visit.sheet and visit.transcript
    }
    passed = sum(not faults for faults in found.values())
    if json:
        rows = [{"id": id, "passed": not f, "faults": _rows(f)} for id, f in found.items()]
        print_json({"folder": str(folder), "count": len(found), "passed": passed, "cases": rows})
    else:
        for id, faults in found.items():
            if faults:
                say(f"{id}: {_reasons(faults)}.")
        say(f"{passed} of {counted(len(found), 'case')} passed the check.")
    if passed < len(found):
        raise typer.Exit(1)


def _rows(faults: Sequence["Fault"]) -> list[dict[str, str]]:
    return [{"flaw": fault.flaw, "reason": fault.reason} for fault in faults]


def _reasons(faults: Sequence["Fault"]) -> str:
    return listed([fault.reason for fault in faults])


def _tell_use(folder: Path) -> None:
    tell(f"The panel is in {folder}. In a queue: `visits: {{source: panel, path: {folder}}}`.")
