"""`scribe-search score`: scores output from anywhere, with no queue file."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output import JsonOption, print_json, print_table, say, tell
from visits.listing import listed

if TYPE_CHECKING:
    from engines.schema import ModelSection
    from evaluators.pooled import Estimate
    from evaluators.score_asr import ScoredSystems, System
    from evaluators.score_notes import ScoredNotes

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
        Path,
        typer.Argument(
            help="A table of visits (id, note, transcript), or a folder of transcripts."
        ),
    ],
    notes: Annotated[Path, typer.Argument(help="A table of the notes to score: id, note.")],
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Repeatable. Default: all that need no model but the judges given."
        ),
    ] = None,
    verifier: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="judges, nli or exact. Default: the best at hand."),
    ] = None,
    queue: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Use this queue's judges and `scoring`.")
    ] = None,
    judge: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Repeatable. A model to judge with.")
    ] = None,
    api_base: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="One for all judges, or one for each.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable that holds the judges' key.")
    ] = None,
    stemming: Annotated[bool, typer.Option("--stemming", help="ROUGE compares stems.")] = False,
    terms: TermsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score notes against reference notes and transcripts, matched on id."""
    from evaluators.schema import ScoringSection, VerifierName
    from evaluators.score_notes import score_notes
    from visits.errors import InputError
    from visits.schema import nearest

    settings, judges = ScoringSection(), _judges(judge or [], api_base or [], api_key_env)
    if queue:
        from searcher.plan import load_queue

        declared = load_queue(queue)
        settings = declared.scoring
        judges = judges or {alias: declared.models[alias] for alias in declared.judges}
    try:
        chosen = verifier and VerifierName(verifier.lower())
    except ValueError:
        raise InputError(f"--verifier: {nearest(str(verifier), VerifierName)}") from None
    given = {"stemming": stemming, "terms": terms, "verifier": chosen}
    settings = settings.model_copy(update={key: value for key, value in given.items() if value})
    scored = score_notes(reference, notes, metric or None, settings, judges, tell)
    _left_out("Notes with no visit", scored.notes_without_visit)
    _left_out("Visits with no note", scored.visits_without_note)
    if as_json:
        print_json(scored.document())
    else:
        _print_means(scored)


def _judges(models: list[str], urls: list[str], key: str | None) -> dict[str, "ModelSection"]:
    from pydantic_core import PydanticCustomError

    from engines.schema import ModelSection
    from visits.errors import InputError

    if not models:
        if urls or key:
            raise InputError("--api-base and --api-key-env go with --judge MODEL")
        return {}
    from knobs.locating import under

    if len(urls) not in (0, 1, len(models)):
        raise InputError("give one --api-base for all the judges, or one for each")
    if len(set(models)) < len(models):
        raise InputError("--judge names one model twice")
    bases = urls if len(urls) > 1 else [urls] * len(models)
    try:
        with under():
            return {
                model: ModelSection.model_validate(
                    {"model": model, "api_base": base, "api_key_env": key}
                )
                for model, base in zip(models, bases, strict=True)
            }
    except PydanticCustomError as error:
        cause = error.message().replace("api_base", "--api-base")
        raise InputError(f"--judge: {cause.replace('api_key_env', '--api-key-env')}") from None


def _print_means(scored: "ScoredNotes") -> None:
    from evaluators.registry import METRICS
    from visits.errors import Unscored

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
    if scored.verifier:
        say(f"\nClaims were checked by: {scored.verifier}")
    reasons = Counter(
        (name, score.reason)
        for scores in scored.visits.values()
        for name, score in scores.items()
        if isinstance(score, Unscored)
    )
    alike: dict[tuple[str, int], list[str]] = {}
    for (name, reason), count in reasons.items():
        alike.setdefault((reason, count), []).append(name)
    for (reason, count), names in alike.items():
        verb = "are" if len(names) > 1 else "is"
        tell(f"{', '.join(names)} {verb} unscored on {count} of {len(scored.visits)}: {reason}")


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
                say(f"{system.name} missed these {what}: {listed(terms, _TERMS_SHOWN)}")


def _figure(estimate: "Estimate | None", sign: str = "") -> str:
    if estimate is None:
        return ""
    value, low, high = estimate
    interval = "" if low is None else f" ({low:{sign}.2f} to {high:{sign}.2f})"
    return f"{value:{sign}.2f}{interval}"


def _left_out(what: str, ids: list[str]) -> None:
    if ids:
        tell(f"{what}, left out: {listed(ids, _IDS_SHOWN)}")
