import csv
import json
import os
import time

import pytest

from knobs.export import Export
from tests.driving import Project, cli
from tests.scripted_server import ScriptedServer
from visits.keys import content_key

PROMPT = 'Mine 😀 {"a": 1} 100%\n  no: 007 \n\ttabbed'


def check_apply_repeats_trial_one(project, elsewhere, *gone):
    project.json("run")
    trial = project.json("show", 1, "--notes")
    assert trial["outcome"] == "accepted"
    stored = {visit["id"]: visit["candidate"]["note"] for visit in trial["visits"]}
    for name in "best.yaml", "best.json":
        assert project.cli("export", "--out", elsewhere / name).code == 0
    (elsewhere / "piped.json").write_text(project.cli("export", "--json").out)
    for name in "trials.db", "queue.yaml", *gone:
        (project.folder / name).unlink()
    for name in "best.yaml", "best.json", "piped.json":
        ran = cli("apply", name, project.folder / "visits.csv", "--json", cwd=elsewhere)
        assert {row["id"]: row["note"] for row in ran.json()["notes"]} == stored
        assert "has changed" not in ran.err
    assert not list(elsewhere.rglob("*.db"))


def test_a_built_in_export_gives_the_notes_that_its_trial_stored(tmp_path):
    def reply(request):
        return "Dry cough. " * ("Mine" in str(request)) + content_key(request)

    with ScriptedServer(reply) as server:
        project = Project(tmp_path / "search", 3, 2)
        (project.folder / "mine.txt").write_text(PROMPT)
        knobs = {"prompt": ["thin", "mine.txt"], "scaffold": "facts-first", "temperature": 0.001}
        project.with_server(server, knobs=knobs, policy="plain", objective="rouge_l")
        check_apply_repeats_trial_one(project.edit(guardrails="off"), tmp_path, "mine.txt")


def test_a_harness_export_gives_the_notes_that_its_trial_stored(tmp_path):
    odd = {"z": ["no", "007", "1e-3", 1e-7, 2.0, True, None], "a": PROMPT}
    project = Project(tmp_path / "search", 3, 2).with_harness(
        "return {'note': visit + json.dumps(config, sort_keys=True),"
        " 'metrics': {'score': config['k'] != 'a'}}",
        knobs={"k": ["a", {"name": "odd", "value": odd}], "time": "22:00", "n": 3},
        policy="plain",
    )
    check_apply_repeats_trial_one(project, tmp_path)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, 2, 1).with_harness("return 1", knobs={"k": ["a", "b"]})
    project.json("run")
    project.json("export", "--out", "best.yaml")
    return project


def test_a_table_names_what_is_missing_and_holds_no_formula(project):
    project.behave("return {'error': 'failed'} if visit == 'v1' else {'note': '=1+1'}")
    assert project.cli("apply", "best.yaml", "visits.csv", "--out", "notes.csv").code == 0
    rows = list(csv.reader((project.folder / "notes.csv").read_text().splitlines()))
    assert rows[1:3] == [["v0", "'=1+1", ""], ["v1", "", "the harness reported: failed"]]
    assert Export(project.folder / "best.yaml").write_note("Hello.") == "=1+1"


def test_a_failure_leaves_every_file_as_it_was(project):
    (notes := project.folder / "notes.jsonl").write_text("earlier")
    assert project.cli("apply", "best.yaml", "visits.csv", "--out", notes).code == 1
    assert project.cli("apply", "best.yaml", "visits.csv", "--out", "visits.csv").code == 2
    assert project.cli("apply", "queue.yaml", "visits.csv", "--out", notes).code == 2
    assert notes.read_text() == "earlier"


def test_an_edited_config_is_refused_rather_than_ignored(project):
    edited = project.json("export") | {"config": {"k": "b"}}
    (project.folder / "best.json").write_text(json.dumps(edited))
    ran = project.cli("apply", "best.json", "visits.csv")
    assert ran.code == 2
    assert "config.k" in ran.err


def test_terminating_apply_ends_its_harness(project):
    project.behave("open('p', 'w').write(str(os.getpid())); os.rename('p', 'pid'); time.sleep(60)")
    with project.spawn("apply", "best.yaml", "visits.csv") as process:
        while not (project.folder / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.folder / "pid").read_text()), 0)
