"""A config with all that is needed to run it elsewhere, and the evidence for it."""

from typing import Any

from sqlalchemy import Connection, Row, select

from knobs.export_format import SCHEMA
from searcher.states import Verdict
from searcher.store.tables import configs, knob_values
from searcher.views.searches import Json, config_names
from searcher.views.trials import lineage, trial_row
from searcher.views.verdict import verdict_on, warning_of_worse
from visits.errors import RunError


class Refused(RunError):
    """An audit found this config worse than the baseline, or else one that it was built on."""


def chosen_config(connection: Connection, search: Row[Any], trial: int | None) -> int:
    """The incumbent's id, or else that of the named trial's config."""
    chosen = None if trial is None else trial_row(connection, search, trial)
    return int(chosen.config_id if chosen else search.incumbent_id)


def export(connection: Connection, search: Row[Any], trial: int | None = None) -> Json:
    """The incumbent, or else the config of the named trial."""
    config_id = chosen_config(connection, search, trial)
    verdict = verdict_on(connection, search, config_id)
    doubted = verdict["verdict"] is Verdict.UNAUDITED and warning_of_worse(connection, search)
    if trial is None and (doubted or verdict["verdict"] == Verdict.WORSE):
        remedy = f"To export it all the same, name its trial: --trial {search.parent}"
        raise Refused(f"{verdict['sentence']} {remedy}")
    definition = search.definition
    marks = connection.execute(select(configs.c.fingerprints).where(configs.c.id == config_id))
    stored = select(knob_values).where(knob_values.c.fingerprint.in_(marks.scalar_one().values()))
    values = connection.execute(stored.order_by(knob_values.c.knob)).all()
    pipeline = definition["pipeline"] | {"knobs": {value.knob: [value.spec] for value in values}}
    used = sorted({alias for value in values for alias in value.models})
    if "models" in pipeline:
        pipeline["models"] = {a: model for a, model in pipeline["models"].items() if a in used}
    fingerprints = definition["fingerprints"]
    return {
        "schema": SCHEMA,
        "name": search.name,
        "config": config_names(connection, search, config_id),
        "baseline": config_names(connection, search, search.baseline_id),
        **verdict,
        "objective": definition["objective"],
        "pipeline": pipeline,
        "fingerprints": {k: fingerprints[k] for k in ("pipeline", *used) if k in fingerprints},
        # A built-in value is all in `pipeline`, but a harness's may name a file.
        "value_fingerprints": {v.knob: v.fingerprint for v in values if "harness" in pipeline},
        "lineage": lineage(connection, search, trial or search.parent),
    }
