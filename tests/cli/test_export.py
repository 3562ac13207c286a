import csv
import io
import json
import threading
from wsgiref.simple_server import make_server

import httpx
import optuna
import optuna_dashboard
import pytest

from searcher.exporting.log import without_folders
from tests.driving import Project
from tests.nights_to_review import FULL, MARKED_VISIT, night_to_review, ticket


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    with night_to_review(tmp_path_factory.mktemp("night")) as (project, _):
        project.json("run")
        yield project


def harness_night(folder, values):
    project = Project(folder, 4, 3, 4).with_harness(
        "return 0 if config['k'] == 'base' else -5 if visit[0] == 'a' else 1",
        knobs={"k": ["base", *values]},
        policy="plain",
    )
    project.json("run")
    return project


def test_the_ending_chooses_the_log_which_has_a_row_a_trial_and_no_patient_text(night):
    trials = night.json("trials")
    texts = {}
    for name in "log.CSV", "log.jsonl":
        assert night.cli("export", "--out", name).code == 0
        texts[name] = (night.folder / name).read_text()
        assert "ticket" not in texts[name] and "cough" not in texts[name]
    lines = map(json.loads, texts["log.jsonl"].splitlines())
    assert [line | {"at": None} for line in lines] == night.decisions()
    rows = csv.DictReader(io.StringIO(texts["log.CSV"]))
    for row, trial in zip(rows, trials, strict=True):
        assert (row["value"], row["outcome"]) == (trial["value"], trial["outcome"])
        assert json.loads(row["config"]) == trial["config"]
        assert float(row["validation_low"]) == trial["validation"]["low"]


def test_a_worse_night_still_has_a_log_which_is_stable_and_holds_no_formula_or_folder(tmp_path):
    values = ["=1+1", "@SUM(A1)", str(tmp_path / "Jo Smith" / "prompt.txt")]
    one, other = (harness_night(tmp_path / name, values) for name in "ab")
    assert one.json("status")["verdict"] == "worse" and one.cli("export").code == 1
    for format in "jsonl", "csv":
        text = one.cli("export", "--format", format).out
        assert text == other.cli("export", "--format", format).out
        assert "/prompt.txt" in text and str(tmp_path) not in text and "Smith" not in text
    cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {"'=1+1", "'@SUM(A1)"} <= cells and not any(c.startswith(("=", "@")) for c in cells)
    assert one.cli("export", "--out", "study.db").code == 0


def test_only_absolute_folders_are_hidden_and_two_stay_apart():
    for text in "Qwen/Qwen3-8B", "/no_think", "http://host/v1/x", "a/b/c", "</a> or </b>", "./a/b":
        assert without_folders(text) == text
    for text in "/home/jo/m", "no file '/home/jo/m'", "--at=/home/jo/m", "file:///home/jo/m":
        assert "jo" not in without_folders(text)
    assert without_folders("/a/model") != without_folders("/b/model")


def test_notes_leave_out_audit_visits_until_they_are_revealed(night):
    assert night.cli("export", "--format", "notes", "--out", "notes.json").code == 0
    text = (night.folder / "notes.json").read_text()
    shown = night.json("show", 2, "--notes")["visits"]
    stored = {visit["id"]: visit["candidate"]["note"] for visit in shown}
    assert {row["id"]: row["note"] for row in json.loads(text)} == stored
    assert MARKED_VISIT in stored and ticket("a") not in text
    assert (night.folder / "notes.json").stat().st_mode & 0o077 == 0
    assert night.json("score", "notes", "visits.csv", "notes.json")["count"] == 10
    assert night.cli("audit", "--reveal").code == 0
    revealed = [row for row in night.json("export", "--format", "notes") if row["slice"] == "audit"]
    assert len(revealed) == 5 and all(ticket(row["id"]) in row["note"] for row in revealed)


def test_the_study_opens_in_optuna_dashboard_and_its_best_is_the_incumbent(night):
    assert night.cli("export", "--out", "study.db").code == 0
    storage = optuna.storages.RDBStorage(f"sqlite:///{night.folder}/study.db")
    study = optuna.load_study(study_name="overnight", storage=storage)
    assert study.best_trial.number == 2 and study.best_params["prompt"] == FULL
    vetoed, (_, accepted, fluent, _) = study.trials[3], night.json("trials")
    gains = accepted["validation"]["difference"] + fluent["validation"]["difference"]
    assert vetoed.value == pytest.approx(gains) and vetoed.value > study.best_value
    with make_server("127.0.0.1", 0, optuna_dashboard.wsgi(storage)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                (listed,) = client.get("/api/studies").json()["study_summaries"]
                shown = client.get(f"/api/studies/{listed['study_id']}").json()
        finally:
            server.shutdown()
    states = [trial["state"] for trial in shown["trials"]]
    assert states == ["Complete", "Pruned", "Complete", "Pruned", "Pruned"]


def test_a_knob_with_many_numbers_is_a_range_in_the_study(tmp_path):
    project = Project(tmp_path, 2, 1)
    project.with_harness("return 1", knobs={"k": list(range(22))}, policy="plain").json("run")
    assert project.cli("export", "--out", "study.db").code == 0
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{tmp_path}/study.db")
    assert sorted(trial.params["k"] for trial in study.trials) == list(range(22))


@pytest.mark.parametrize(
    "words",
    [
        "--format optuna",
        "--format optuna --out base.txt",
        "--out trials.db",
        "--format yaml --out trials.db",
        "--out visits.csv",
        "--out queue.yaml",
        "--format csv --trial 1",
        "--search 2",
    ],
)
def test_a_wrong_export_is_refused_and_loses_nothing(night, words):
    kept = [night.folder / name for name in ("base.txt", "trials.db", "visits.csv", "queue.yaml")]
    before = [path.read_bytes() for path in kept]
    assert night.cli("export", *words.split()).code == 2
    assert [path.read_bytes() for path in kept] == before
