"""What only a server can do wrong. `test_store.py` runs on both databases."""

import json
import sys
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import make_url

from api.app import create_app
from searcher.locking import sole_run
from searcher.store.backend import Unreachable
from searcher.views.searches import Log
from tests.driving import Project
from tests.postgres_server import PASSWORD, USER
from tests.scripted_gate import gate_project, replying
from tests.scripted_referee import scripted_referee, with_judges
from tests.scripted_server import ScriptedServer

SCORING = """
    import random
    while os.path.exists("hold") and visit == "v5":
        open("held", "w").close()
        time.sleep(0.02)
    noise = random.Random(json.dumps([config, visit], sort_keys=True)).gauss(0, 1)
    return {"metrics": {"score": 4 * (config["a"] == 2) + 3 * (config["b"] == 1) + noise}}
"""
DROP = (
    "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity"
    " WHERE application_name = 'scribe-search'"
)


def night(folder, database=None, policy="plain"):
    knobs = {"a": [0, 1, 2], "b": [0, 1]}
    project = Project(folder, 12, 6, 6)
    return project.with_harness(SCORING, knobs=knobs, policy=policy, database=database)


def timeless(document):
    if isinstance(document, list):
        return list(map(timeless, document))
    if isinstance(document, dict):
        times = "at", "started_at", "updated_at", "seconds"
        return {key: timeless(value) for key, value in document.items() if key not in times}
    return document


@pytest.mark.parametrize("policy", ["plain", "race"])
def test_a_whole_search_reads_the_same_as_on_sqlite(tmp_path, postgres, policy):
    def morning(project):
        commands = "run", "run", "status", "trials", "show 1", "audit", "audit --reveal"
        documents = [project.json(*command.split()) for command in commands]
        documents.append(project.json("export")["config"])
        client = TestClient(create_app(Log(project.queue)), base_url="http://127.0.0.1")
        for route in "status", "trials?limit=1&offset=1", "trials/1", f"trials/{2**40}":
            documents.append(client.get(f"/api/{route}").json())
        assert client.get("/").status_code == client.get("/api/export").status_code == 200
        return timeless(documents)

    ours = morning(night(tmp_path / "server", postgres.new_database(), policy))
    assert ours == morning(night(tmp_path / "file", None, policy))
    assert ours[0]["config"] == {"a": "2", "b": "1"}
    assert not list((tmp_path / "server").glob("*.db*"))


def test_compare_reuses_the_calls_that_it_stored(tmp_path, postgres):
    for name, note in ("old", "Dry cough. Start warfarin."), ("new", "Dry cough."):
        (tmp_path / name).mkdir()
        for number in range(3):
            (tmp_path / name / f"v{number}.txt").write_text(note)
    with ScriptedServer(scripted_referee()) as server:
        project = with_judges(Project(tmp_path, 3, 1), server, "one")
        found = project.edit(database=postgres.new_database()).json("compare", "old", "new")
        asked = len(server.requests)
        assert project.json("compare", "old", "new") == found
        assert len(server.requests) - asked < asked / 2
    assert found["systems"][0]["name"] == "new"


def test_the_gate_reuses_the_rounds_that_it_stored(tmp_path, postgres):
    with ScriptedServer(replying()) as server:
        project = gate_project(tmp_path, server, database=postgres.new_database())
        first, asked = project.cli("gate", "--json"), len(server.requests)
        again = project.cli("gate", "--json")
        assert len(server.requests) - asked < asked / 2
    assert json.loads(first.out)["panel"] == json.loads(again.out)["panel"]
    written = [path for path in (tmp_path / "gate").rglob("*") if path.is_file()]
    assert written
    assert not any(PASSWORD.encode() in path.read_bytes() for path in written)


@pytest.mark.parametrize("form", ["postgres", "psycopg", "encoded socket", "option", "variable"])
def test_each_usual_url_works(tmp_path, postgres, form, monkeypatch):
    url = postgres.new_database()
    name, socket = make_url(url).database, quote(str(postgres.folder), safe="")
    if form == "variable":
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
    url = {
        "postgres": url.replace("postgresql:", "postgres:"),
        "psycopg": url.replace("postgresql:", "postgresql+psycopg:"),
        "encoded socket": f"postgresql://{USER}:{PASSWORD}@{socket}:5432/{name}",
        "option": f"{postgres.url(name, None)}&password={PASSWORD}",
        "variable": postgres.url(name, None),
    }[form]
    report = night(tmp_path, url).cli("check")
    assert report.code == 0, report.err
    assert name in report.out
    assert PASSWORD not in report.out + report.err


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ("password", 2, "refused this user and password"),
        ("no password", 2, "wants a password"),
        ("database", 2, "no such database"),
        ("server", 1, "cannot connect"),
        ("option", 2, "option in the URL"),
        ("bare @", 2, "%40"),
        ("driver", 2, "`postgres` extra"),
    ],
)
def test_a_wrong_address_is_explained(tmp_path, postgres, monkeypatch, fault, code, cause):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    if fault == "driver":
        monkeypatch.setitem(sys.modules, "psycopg", None)
    url = {
        "password": postgres.url("postgres", f"{PASSWORD}2"),
        "no password": postgres.url("postgres", None),
        "server": postgres.url("postgres").replace(str(postgres.folder), str(tmp_path)),
        "option": postgres.url("postgres") + "&colour=red",
        "bare @": postgres.url("postgres", f"x@{PASSWORD}"),
    }.get(fault, postgres.url("absent"))
    project = night(tmp_path, url)
    for command in "check", "run", "status", "stop":
        ran = project.cli(command)
        assert (ran.code, cause in ran.err) == (code, True), ran.err
        assert PASSWORD not in ran.err
        assert "FATAL" not in ran.err


def test_a_database_that_cannot_hold_every_character_is_refused(tmp_path, postgres):
    ran = night(tmp_path, postgres.new_database("ENCODING LATIN1 TEMPLATE template0")).cli("run")
    assert ran.code == 2
    assert "UTF8" in ran.err


def test_a_run_is_seen_and_stopped_and_its_password_is_in_no_other_file(tmp_path, postgres):
    project = night(tmp_path, postgres.new_database())
    with project.held_run() as run:
        holders = [p for p in tmp_path.iterdir() if PASSWORD.encode() in p.read_bytes()]
        assert holders == [project.queue]
        assert project.json("status")["state"] == "running"
        assert project.cli("stop").code == 0
        (tmp_path / "hold").unlink()
        assert PASSWORD not in "".join(run.communicate())
    assert (run.returncode, project.json("status")["state"]) == (0, "stopped")
    project.json("run")
    assert PASSWORD not in project.cli("export").out


@pytest.mark.parametrize("outage", ["dropped", "restarted"])
def test_an_outage_is_waited_out_and_changes_no_decision(tmp_path, postgres, outage):
    clean, project = night(tmp_path / "clean"), night(tmp_path / "cut", postgres.new_database())
    clean.json("run")
    with project.held_run() as run:
        asked = len(project.requests())
        postgres.execute(DROP) if outage == "dropped" else postgres.stop()
        try:
            waited = any("Waiting for it" in line for line in run.stderr)
        finally:
            if outage == "restarted":
                postgres.start()
        project.wait_for_requests(asked + 1, run)  # It asks again only once it has the lock back.
        refusal = project.second_run()
        (project.folder / "hold").unlink()
        err = run.stderr.read()  # `communicate` would miss what the loop above has buffered.
        run.wait()
    assert (waited, run.returncode) == (True, 0), err
    assert "Traceback" not in err
    assert "already running" in refusal
    assert project.decisions() == clean.decisions()


def test_a_run_that_lost_its_lock_cannot_write(tmp_path, postgres):
    with sole_run(Log(night(tmp_path, postgres.new_database()).queue).address) as database:
        postgres.execute(DROP)
        for _ in range(2):
            with pytest.raises(Unreachable), database.writing():
                pass
