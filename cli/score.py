"""`scribe-search score`: scores output from anywhere, with no queue file."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from cli.output import JsonOption, print_json, print_table, tell

app = typer.Typer(help="Score notes from anywhere. Needs no queue file.", no_args_is_help=True)

_IDS_SHOWN = 10


@app.command()
def notes(
    reference: Annotated[
        Path, typer.Argument(help="A table of visits: id, reference note, transcript.")
    ],
    notes: Annotated[Path, typer.Argument(help="A table of the notes to score: id, note.")],
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeatable. Default: all that need no model."),
    ] = None,
    stemming: Annotated[bool, typer.Option("--stemming", help="ROUGE compares stems.")] = False,
    terms: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Further medical terms, one a line."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score notes against reference notes and transcripts, matched on id."""
    from evaluators.registry import METRICS
    from evaluators.schema import ScoringSection
    from evaluators.score_notes import score_notes
    from visits.errors import Unscored

    settings = ScoringSection(stemming=stemming, terms=terms)
    scored = score_notes(reference, notes, metric or None, settings)
    _left_out("Notes with no visit", scored.notes_without_visit)
    _left_out("Visits with no note", scored.visits_without_note)
    if as_json:
        print_json(scored.document())
        return

    rows = [
        [
            name,
            "unscored" if (mean := scored.mean(name)) is None else f"{mean:.2f}",
            METRICS[name].unit,
            METRICS[name].better.value,
            f"{len(scored.values(name))} of {len(scored.visits)}",
        ]
        for name in scored.names
    ]
    print_table(["Metric", "Mean", "Unit", "Better", "Scored"], rows)
    reasons = Counter(
        (name, score.reason)
        for scores in scored.visits.values()
        for name, score in scores.items()
        if isinstance(score, Unscored)
    )
    for (name, reason), count in reasons.items():
        tell(f"{name} is unscored on {count} of {len(scored.visits)}: {reason}")


def _left_out(what: str, ids: list[str]) -> None:
    if ids:
        more = f" and {len(ids) - _IDS_SHOWN} more" if len(ids) > _IDS_SHOWN else ""
        tell(f"{what}, left out: {', '.join(ids[:_IDS_SHOWN])}{more}")
