"""`export`"""

from enum import StrEnum
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output import QUEUE, JsonOption, OutOption, QueueOption, print_json, tell, writing_to
from searcher.figures import listed
from searcher.states import Outcome
from visits.errors import InputError, RunError

if TYPE_CHECKING:
    from searcher.views.training import Training

_GAPS = {
    "held_out": "the visit or its patient is test or audit in a search of this database",
    "no_note": "this config has no note for the visit",
    "unverified": "the note's claims could not be checked",
    "unsupported": "the note has an unsupported claim or an invented term",
    "copied": "the note is mostly a copy of the transcript",
    "miscited": "the note cites nothing, or a sentence that does not exist",
}


class Format(StrEnum):
    YAML = "yaml"
    JSON = "json"
    TRAINING = "training"


def export(
    queue: QueueOption = QUEUE,
    format: Annotated[Format | None, typer.Option(help="YAML, unless --out ends in .json.")] = None,
    trial: Annotated[int | None, typer.Option(metavar="N", help="That trial's config.")] = None,
    out: OutOption = None,
    json: JsonOption = False,
) -> None:
    """Write out the accepted config, with its prompts and evidence, or its notes for training."""
    from knobs.export_format import as_json, as_yaml
    from searcher.views import export as view
    from searcher.views.searches import Log

    log = Log(queue)
    if out and out.resolve() in log.files:
        raise InputError("--out would overwrite the queue file or its database", out)
    with log.latest() as (connection, search):
        document = view.export(connection, search, trial)
        if format is Format.TRAINING:
            from searcher.views.training import training

            found = training(connection, search, trial)
    if trial and (step := document["lineage"][-1])["outcome"] != Outcome.ACCEPTED:
        tell(f"Trial {trial} was not accepted. {step['sentence']}")
    if format is Format.TRAINING:
        _write_training(found, out, json)
        return
    if out:
        format = format or (Format.JSON if out.suffix.lower() == ".json" else Format.YAML)
        with writing_to(out) as file:
            file.write(as_json(document) if format is Format.JSON else as_yaml(document))
        tell(f"Wrote {out}.")
    if json:
        print_json(document)
    elif not out:
        print(as_json(document) if format is Format.JSON else as_yaml(document), end="")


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
