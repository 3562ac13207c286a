"""The log as an Optuna study, for optuna-dashboard."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection, Row, StaticPool

from searcher.exporting.log import log_rows, without_folders
from searcher.states import Outcome
from searcher.views.searches import Json, config_names
from searcher.views.verdict import verdict_on

MAX_CHOICES = 20
"""A knob with more numbers than this is a range: Optuna stores all choices with every trial."""

_VALUE = (
    "Validation difference from the baseline, summed over the trial's lineage."
    " It took part in choosing, so it is optimistic: only the audit's figure is the gain."
)
# Optuna picks its best among complete trials, and a vetoed config must never be that.
_STATES = {
    Outcome.ACCEPTED: TrialState.COMPLETE,
    Outcome.REJECTED: TrialState.PRUNED,
    Outcome.INCONCLUSIVE: TrialState.PRUNED,
    Outcome.FAILED: TrialState.FAIL,
    Outcome.RUNNING: TrialState.RUNNING,
    Outcome.QUEUED: TrialState.RUNNING,
}


def study_file(connection: Connection, search: Row[Any]) -> bytes:
    """A SQLite file. The baseline is trial 0, so that trials keep their numbers."""
    baseline = without_folders(config_names(connection, search, search.baseline_id))
    rows = sorted(log_rows(connection, search), key=lambda row: row["number"])
    verdict = verdict_on(connection, search, search.incumbent_id)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with closing(sqlite3.connect(":memory:")) as memory:
        engine = {"creator": lambda: memory, "poolclass": StaticPool}
        storage = optuna.storages.RDBStorage("sqlite://", engine_kwargs=engine)
        study = optuna.create_study(storage=storage, study_name=search.name, direction="maximize")
        study.set_user_attr("value", _VALUE)
        study.set_user_attr("objective", search.definition["objective"])
        for key in "verdict", "sentence", "gain":
            study.set_user_attr(key, verdict[key])
        study.add_trials(_trials(baseline, rows))
        storage.remove_session()
        return memory.serialize()


def _distribution(names: list[str]) -> BaseDistribution:
    choices = list(dict.fromkeys(names))
    with suppress(ValueError):
        numbers = [float(name) for name in choices]
        if len(numbers) > MAX_CHOICES and all(map(math.isfinite, numbers)):
            return FloatDistribution(min(numbers), max(numbers))
    return CategoricalDistribution(choices)


def _trials(baseline: dict[str, str], rows: list[Json]) -> Iterator[FrozenTrial]:
    configs = [baseline, *(row["config"] for row in rows)]
    spaces = {
        knob: _distribution([config[knob] for config in configs if knob in config])
        for knob in {knob: None for config in configs for knob in config}
    }

    def trial(config: Json, state: TrialState, value: float | None, said: Json) -> FrozenTrial:
        return optuna.trial.create_trial(
            state=state,
            value=value,
            params={
                knob: float(name) if isinstance(spaces[knob], FloatDistribution) else name
                for knob, name in config.items()
            },
            distributions={knob: spaces[knob] for knob in config},
            user_attrs={key: item for key, item in said.items() if item is not None},
        )

    yield trial(baseline, TrialState.COMPLETE, 0.0, {"outcome": "baseline"})
    values: dict[int | None, float] = {None: 0.0}
    for row in rows:
        number, config, state = row.pop("number"), row.pop("config"), _STATES[row["outcome"]]
        if row["validation"] and state in (TrialState.COMPLETE, TrialState.PRUNED):
            values[number] = values[row["parent"]] + row["validation"]["difference"]
        yield trial(config, state, values.get(number), row)
