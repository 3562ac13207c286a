"""`scribe-search score`: scores output from anywhere, with no queue file."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output import JsonOption, print_json, print_table, say, tell

if TYPE_CHECKING:
    from evaluators.pooled import Estimate
    from evaluators.score_asr import ScoredSystems, System

app = typer.Typer(
    help="Score notes or transcripts from anywhere. Needs no queue file.", no_args_is_help=True
)

TermsOption = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="Further medical terms, one a line."),
]

_IDS_SHOWN = 10
_TERMS_SHOWN = 15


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
    terms: TermsOption = None,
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


@app.command()
def asr(
    reference: Annotated[
        Path, typer.Argument(help="The visits, with their human transcripts: a table or a folder.")
    ],
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="One a system, with a file named for each visit."),
    ],
    correction: Annotated[
        str | None, typer.Option(metavar="NAME", help="Correct the transcripts first: lexicon.")
    ] = None,
    terms: TermsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score and rank recognisers' transcripts against human ones, matched by file name."""
    from evaluators.score_asr import score_asr

    correct = None
    if correction is not None:
        from knobs.kinds.correction import offline_corrector

        correct = offline_corrector(correction)
    scored = score_asr(reference, folders, correct, terms)
    _left_out("Visits with no human transcript", scored.visits_without_transcript)
    for system in scored.systems:
        _left_out(f"{system.name}: files that match no visit", system.stray)
        _left_out(f"{system.name}: visits with no file", system.missing)
        _left_out(f"{system.name}: files that cannot be read", list(system.unreadable.values()))
        _tell_unscored(system)
    if len(folders) > 1:
        tell(f"The systems are compared on the visits they share: {len(scored.systems[0].visits)}.")
    if as_json:
        print_json(scored.document())
    else:
        _print_ranking(scored)


def _tell_unscored(system: "System") -> None:
    from visits.errors import Unscored

    failures: dict[str, dict[str, None]] = {}
    for id, visit in system.visits.items():
        for name, rate in visit.rates.items():
            # Plain text has no `der` on any visit, which the table says in one word.
            expected = name == "der" and name not in system.standings
            if isinstance(rate, Unscored) and not rate.undefined and not expected:
                failures.setdefault(rate.reason, {})[id] = None
    for reason, ids in failures.items():
        _left_out(f"{system.name}: {reason}", list(ids))


def _print_ranking(scored: "ScoredSystems") -> None:
    from evaluators.score_asr import NAMES

    rows: list[list[object]] = []
    for name in NAMES:
        for system in scored.ranked(name):
            if found := system.standings.get(name):
                figures = _figure(found.rate), len(found.visits), found.rank
                rows.append([name, system.name, *figures, _figure(found.behind, "+")])
            else:
                rows.append([name, system.name, "unscored", 0, "", ""])
    headers = ["Metric", "System", "% (95% interval)", "Visits", "Rank", "Behind the best"]
    shown = len(headers) if len(scored.systems) > 1 else headers.index("Rank")
    print_table(headers[:shown], [row[:shown] for row in rows])
    for system in scored.ranked():
        say()
        for what, missed in ("terms", system.missed()), ("drugs", system.missed(drugs=True)):
            if terms := [f"{term} ({count})" for term, count in missed.items()]:
                say(f"{system.name} missed these {what}: {_first(terms, _TERMS_SHOWN)}")


def _figure(estimate: "Estimate | None", sign: str = "") -> str:
    if estimate is None:
        return ""
    value, low, high = estimate
    interval = "" if low is None else f" ({low:{sign}.2f} to {high:{sign}.2f})"
    return f"{value:{sign}.2f}{interval}"


def _left_out(what: str, ids: list[str]) -> None:
    if ids:
        tell(f"{what}, left out: {_first(ids, _IDS_SHOWN)}")


def _first(items: list[str], count: int) -> str:
    return ", ".join(items[:count]) + f" and {len(items) - count} more" * (len(items) > count)
