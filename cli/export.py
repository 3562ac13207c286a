"""`export`"""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output import QUEUE, JsonOption, OutOption, QueueOption, print_json, tell, writing_to
from searcher.exporting.formats import Format, format_of
from searcher.figures import counted
from searcher.states import Outcome
from visits.errors import InputError, RunError
from visits.listing import listed

if TYPE_CHECKING:
    from searcher.views.searches import Log
    from searcher.views.training import Training

_GAPS = {
    "held_out": "the visit or its patient is test or audit in a search of this database",
    "no_note": "this config has no note for the visit",
    "unverified": "the note's claims could not be checked",
    "unsupported": "the note has an unsupported claim or an invented term",
    "copied": "the note is mostly a copy of the transcript",
    "miscited": "the note cites nothing, or a sentence that does not exist",
}


def export(
    queue: QueueOption = QUEUE,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="By default as --out ends, or else YAML."),
    ] = None,
    trial: Annotated[int | None, typer.Option(metavar="N", help="That trial's config.")] = None,
    search: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**31 - 1, help="An earlier search.")
    ] = None,
    out: OutOption = None,
    json: JsonOption = False,
) -> None:
    """Write out the accepted config (yaml, json), the log (csv, jsonl, optuna), or the config's
    notes (notes, training)."""
    from searcher.exporting.files import as_text, document_for
    from searcher.views.searches import Log

    log, format = Log(queue), format or format_of(out)
    _check(log, format, trial, out)
    with log.latest(search) as (connection, chosen):
        document = document_for(format, connection, chosen, trial)
        if format is Format.TRAINING:
            from searcher.views.training import training

            found = training(connection, chosen, trial)
        elif format is Format.OPTUNA:
            from searcher.exporting.study import study_file

            study = study_file(connection, chosen)
    if format is Format.NOTES:
        if not any(row["note"] for row in document):
            raise RunError("this config has no stored note, so nothing was written")
        tell(f"{out or 'The output'} holds patient text, of {counted(len(document), 'visit')}.")
    elif trial and (step := document["lineage"][-1])["outcome"] != Outcome.ACCEPTED:
        tell(f"Trial {trial} was not accepted. {step['sentence']}")
    elif not format.is_log:
        tell(f"Verdict: {document['verdict']}. {document['sentence']}")
    if format is Format.TRAINING:
        _write_training(found, out, json)
        return
    if out and format is Format.OPTUNA:
        _write_new(out, study)
    elif out or not json:
        with writing_to(out) as file:
            file.write(as_text(format, document))
    if out:
        tell(f"Wrote {out}.")
    if json:
        print_json(document)


def _check(log: "Log", format: Format, trial: int | None, out: Path | None) -> None:
    if format.is_log and trial is not None:
        raise InputError(f"--trial chooses a config, and {format} holds the whole log")
    if format is Format.OPTUNA and (out is None or out.exists()):
        raise InputError("a study needs a new file; name one, as in --out study.db", out)
    log.protect_inputs(out)


def _write_new(out: Path, content: bytes) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch(0o600, exist_ok=False)
        try:
            out.write_bytes(content)
        except BaseException:
            out.unlink()
            raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None


def _write_training(found: "Training", out: Path | None, json: bool) -> None:
    kept = len(found.pairs)
    tell(f"Kept {kept} of {kept + sum(map(len, found.left_out.values()))} validation visits.")
    for gap, ids in found.left_out.items():
        tell(f"Left out {len(ids)}, as {_GAPS[gap]}: {listed(ids)}")
    if not kept:
        raise RunError("no note is fit to train on, so nothing was written")
    if not found.cites:
        tell(
            "Warning: these notes are uncited, and tuning on uncited notes erases a model's citing."
            " To keep it, export a config with `citations: sentences`."
        )
    if out or not json:
        with writing_to(out) as file:
            file.writelines(f"{dumps(pair)}\n" for pair in found.pairs)
    tell(f"{out or 'The output'} holds patient text, and a model tuned on it may repeat that text.")
    if json:
        summary = {"kept": kept, "left_out": found.left_out, "cited": found.cites}
        print_json(summary if out else summary | {"pairs": found.pairs})
