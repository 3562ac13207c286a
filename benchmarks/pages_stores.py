"""Stores for `pages.py`: a short real night, grown by bulk inserts, and an Optuna study as long."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, cast, func, insert, literal, select, update

from searcher.states import Reason
from searcher.store.call_totals import add_up
from searcher.store.database import Database
from searcher.store.reports import Report, keep_report
from searcher.store.tables import calls, configs, evaluations, results, searches, trials
from searcher.views.searches import Log

KNOBS = {f"k{knob}": [f"v{value}" for value in range(20)] for knob in range(10)}
SLICES = {"validation": 60, "test": 40, "audit": 25}
HARNESS = """\
import json, sys, zlib
for line in sys.stdin:
    score = 50 + 9 * (json.loads(line)["config"]["k0"] == "v1") + zlib.crc32(line.encode()) % 5
    print(json.dumps({"metrics": {"score": score}, "note": "Cough. Takes aspirin."}), flush=True)
"""
_ENDINGS = [*Reason, *[Reason.NO_GAIN] * 12]


def store(folder: Path, size: int) -> Path:
    """The queue file of a search with so many trials, each with 100 evaluations and 100 calls."""
    place = folder / str(size)
    if not (place / "built").exists():
        shutil.rmtree(place, ignore_errors=True)
        _run_night(place)
        _grow(Log(place / "queue.yaml"), size)
        (place / "built").touch()
    return place / "queue.yaml"


def study(folder: Path, size: int) -> str:
    """The URL of a study with the same knobs. It has one value a trial, and no evaluations."""
    import optuna

    path = folder / f"optuna-{size}.db"
    if not path.exists():
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        (partial := path.with_suffix(".partial")).unlink(missing_ok=True)
        made = optuna.create_study(storage=f"sqlite:///{partial}")
        space = {k: optuna.distributions.CategoricalDistribution(v) for k, v in KNOBS.items()}
        baseline = {knob: values[0] for knob, values in KNOBS.items()}
        made.add_trial(optuna.trial.create_trial(params=baseline, distributions=space, value=50))
        with closing(sqlite3.connect(partial)) as db, db:
            db.execute("CREATE TEMP TABLE more (id)")
            db.executemany("INSERT INTO more VALUES (?)", [[id] for id in range(2, size + 1)])
            db.executescript(_MORE_TRIALS)
        partial.replace(path)
    return f"sqlite:///{path}"


_MORE_TRIALS = """
INSERT INTO trials (trial_id, number, study_id, state, datetime_start, datetime_complete)
SELECT id, id - 1, study_id, state, datetime_start, datetime_complete FROM more, trials;
INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json)
SELECT id, param_name, id % 20, distribution_json FROM more, trial_params;
INSERT INTO trial_values (trial_id, objective, value, value_type)
SELECT id, objective, value + id % 7, value_type FROM more, trial_values;
"""


def _run_night(place: Path) -> None:
    place.mkdir(parents=True)
    (place / "harness.py").write_text(HARNESS)
    visits = (
        {
            "id": f"{slice}-{number}",
            "slice": slice,
            "transcript": f"Doctor: Hello, {slice} {number}.\nPatient: A cough. I take aspirin.",
            "note": "Dry cough. On aspirin.",
            "accent": f"accent {number % 4}",
        }
        for slice, count in SLICES.items()
        for number in range(count)
    )
    (place / "visits.jsonl").write_text("\n".join(map(json.dumps, visits)))
    queue = {
        "visits": {"source": "table", "path": "visits.jsonl"},
        "harness": {"command": [sys.executable, "-S", "harness.py"]},
        "knobs": KNOBS,
        "objective": {"score": 1},
        "queue": [{"k0": "v1"}],
        "policy": "plain",
        "budget": {"trials": 1},
    }
    (place / "queue.yaml").write_text(json.dumps(queue))
    subprocess.run([sys.executable, "-m", "cli", "run"], cwd=place, check=True, capture_output=True)


def _grow(log: Log, size: int) -> None:
    with closing(Database(log.address.database)) as database:
        with database.writing() as connection:
            first = connection.execute(select(trials)).one()
            ids = _add_trials(connection, first, size)
            spent = _add_results(connection, first, ids)
            connection.execute(update(searches).values(spent=spent))
            add_up(connection, first.search_id)
            scored = select(evaluations.c.id).where(evaluations.c.config_id == first.config_id)
            note = {"validation-0": connection.scalar(scored)}
        row = {"asr": "human", "correction": "none", "objective": 50, "scored": 1, "gap": None}
        row |= {"metrics": {}, "evaluations": note}
        rows = [row | {"transcript": name} for name in ("human", "raw", "corrected")]
        report = {"config": {}, "visits": 1, "rows": rows}
        keep_report(database, log.address.name, Report.CEILING, report, first.search_id)


def _add_trials(connection: Connection, first: Row[Any], size: int) -> range:
    """Each has a config of its own. Returns the ids of those."""
    rng, model = random.Random(0), select(configs).where(configs.c.id == first.config_id)
    config = connection.execute(model).one()._asdict()
    last = connection.execute(select(func.max(configs.c.id))).scalar_one()
    ids, new_configs, new_trials = range(last + 1, last + size), [], []
    for number, id in enumerate(ids, 2):
        knob, reason = rng.choice(list(KNOBS)), rng.choice(_ENDINGS)
        value, difference = rng.choice(KNOBS[knob]), rng.gauss(0, 2)
        gain = {"difference": difference, "low": difference - 1, "high": difference + 1}
        new_configs.append(
            config | {"id": id, "key": str(id), "names": config["names"] | {knob: value}}
        )
        new_trials.append(
            first._asdict()
            | {"number": number, "position": number, "parent": first.number}
            | {"knob": knob, "value": value, "config_id": id, "incumbent_id": first.config_id}
            | {"outcome": reason.outcome, "reason": reason, "difference": difference}
            | {"why": f"Idea {number}: shorter notes may drop less", "spent": 100 * (number + 1)}
            | {"evidence": first.evidence | {"validation": first.evidence["validation"] | gain}}
            | {"seen": 2**30}
        )
    connection.execute(insert(configs), new_configs)
    connection.execute(insert(trials), new_trials)
    return ids


def _add_results(connection: Connection, first: Row[Any], ids: range) -> int:
    """Copies of the first trial's evaluations. Returns how many results the search then has."""
    taken = select(results.c.evaluation_id).where(results.c.config_id == first.config_id)
    kept = [column for column in evaluations.c if column.name not in ("id", "config_id")]
    models = select(*kept).where(evaluations.c.id.in_(taken)).subquery()
    copies = select(configs.c.id, models).join_from(configs, models, configs.c.id >= ids.start)
    names = ["config_id", *(column.name for column in kept)]
    connection.execute(insert(evaluations).from_select(names, copies))
    id, search_id = evaluations.c.id, evaluations.c.search_id
    result = {"position": id, "config_id": evaluations.c.config_id, "evaluation_id": id}
    result |= {"purpose": literal("trial"), "objective": 55.0 + id % 9}
    call = {"key": cast(id, calls.c.key.type), "stage": literal("note"), "model": literal("m")}
    call |= {"seconds": literal(1.0), "created_at": literal(time.time()), "text": literal("Cough.")}
    for table, columns in (results, result), (calls, call):
        new = select(search_id, *columns.values()).where(evaluations.c.config_id >= ids.start)
        connection.execute(insert(table).from_select(["search_id", *columns], new))
    return connection.execute(select(func.count()).select_from(results)).scalar_one()
