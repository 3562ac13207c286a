"""`compare`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from cli.output import QUEUE, JsonOption, print_json, print_table, say
from searcher.figures import counted
from visits.listing import listed
from visits.types import Slice

Json = dict[str, Any]
OptionalQueue = Annotated[
    Path | None, typer.Option("--queue", help="The queue file.", metavar="PATH")
]

_LINES = {
    "major_notes": ("Notes with a major claim, %", 0),
    "majority_major": ("Majority-major rate, %", 0),
    "major_unsupported": ("Major claims per note", 2),
    "minor_unsupported": ("Minor claims per note", 2),
    "misattributions": ("Misattributions per note", 2),
    "evidence": ("Evidence, 0–5", 2),
    "composite": ("Composite, 0–5", 2),
    "composite_safety": ("- safety", 2),
    "composite_coverage": ("- coverage", 2),
    "composite_quality": ("- quality", 2),
    "terms_kept": ("Medical terms kept, %", 0),
}
_JUDGED = "majority_major", "misattributions", "composite"


def queue_if_any(queue: Path | None, can_do_without: bool) -> Path | None:
    return queue or (None if can_do_without and not QUEUE.exists() else QUEUE)


def compare(
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="A B [C]...",
            help="Each is an export, baseline, incumbent, trial:N, or a folder or table of notes."
            " The first is the reference for relative risk.",
        ),
    ],
    queue: OptionalQueue = None,
    visits: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Visits to use in place of the queue's.")
    ] = None,
    slices: Annotated[
        list[Slice] | None,
        typer.Option("--slice", help="Only this slice; may be repeated. For configs: validation."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Rank two or more systems by safety first, and set them head to head."""
    from cli.progress import Display
    from searcher.comparing import compare_systems

    with Display() as display:
        queue = queue_if_any(queue, visits is not None)
        found = compare_systems(systems, queue, visits, slices or [], display)
    if json:
        print_json(found)
    else:
        _print_leaderboard(found)


def with_ends(figure: Json | None, digits: int = 2) -> str:
    """As `4.10 (3.62 to 4.45)`."""
    if figure is None:
        return "unscored"
    value, low, high = (
        missing if figure[key] is None else f"{figure[key]:.{digits}f}"
        for key, missing in (("value", "undefined"), ("low", ""), ("high", "∞"))
    )
    return f"{value} ({low} to {high})"


def _print_leaderboard(found: Json) -> None:
    rows, judged = found["systems"], bool(found["judges"])

    def versus(key: str) -> list[str]:
        return ["reference" if r["name"] == found["reference"] else with_ends(r[key]) for r in rows]

    lines = [
        ["Rank", *(row["rank"] or "none" for row in rows)],
        ["Notes scored, unscored", *(f"{row['scored']}, {row['unscored']}" for row in rows)],
        ["Relative risk of a major claim", *versus("relative_risk")],
    ]
    for name, (label, digits) in _LINES.items():
        if not name.startswith("major_notes" if judged else _JUDGED):
            figures = ((row["metrics"][name], row["scored"]) for row in rows)
            lines.append([label, *(with_ends(f, digits) if f or not n else "" for f, n in figures)])
    if judged:
        lines.append(["Composite less the reference's", *versus("composite_difference")])
    visits = f"{counted(found['count'], 'visit')} of {counted(found['patients'], 'patient')}"
    title = f"Safety first, on {visits}, by {found['verifier']}, with 95% intervals:"
    print_table(["", *(row["name"] for row in rows)], lines, title)
    if judged:
        _print_duels(found)
    say()
    for row in rows:
        _print_gaps(row)
    if any(row["unscored"] and row["scored"] for row in rows):
        say("An unscored note counts as the worst, and intervals span all that it could have been.")
    if not judged:
        say(
            "There are no judges: these are the exact checks alone, which miss errors of meaning."
            " The composite, majority-major rate and head to head need `judges` in a queue file."
        )
    say(found["sentence"])


def _print_duels(found: Json) -> None:
    records = [(duel["system"], duel["against"], duel) for duel in found["head_to_head"]]
    if len(records) > 1:
        records += [(row["name"], "all", row["head_to_head"]) for row in found["systems"]]

    def cell(record: Json, result: str) -> str:
        percent = record["percent"][result]
        return f"{record[result]}: {with_ends(percent, 0)}" if percent else "0"

    results = "wins", "ties", "losses"
    lines = ([a, b, *(cell(one, r) for r in results), one["unscored"]] for a, b, one in records)
    headers = ["System", "Against", *(f"{r.capitalize()}: %" for r in results), "Unscored"]
    print_table(headers, lines, "\nHead to head, in random order:")
    for duel in found["head_to_head"]:
        for reason, count in duel["unscored_reasons"].items():
            say(f"{duel['system']} against {duel['against']}: {count} unscored: {reason}")


def _print_gaps(row: Json) -> None:
    name = row["name"]
    for reason, count in row["unscored_reasons"].items():
        say(f"{name}: {counted(count, 'note')} unscored: {reason}")
    if missing := row["missing_judges"]:
        say(f"{name}: {counted(missing, 'review')} unreadable, and counted as the worst ratings")
    for key, words in (
        ("notes_without_visit", "no visit for"),
        ("visits_without_note", "no note for"),
    ):
        if row[key]:
            say(f"{name}: {words} {listed(row[key])}")
    if row["barred"]:
        say(f"{name} cannot lead: {row['barred']}.")
