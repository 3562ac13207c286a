import signal
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, insert, select

from searcher.locking import is_running, sole_run
from searcher.store.catalogue import insert_new
from searcher.store.database import Database
from searcher.store.migrating import alembic_config
from searcher.store.tables import REVISION, metadata, reports, stops
from searcher.views.searches import Log
from tests.driving import Project, wait_for
from tests.nights.forking import ended, fork
from visits.errors import RunError
from visits.sources import VisitsSection


@pytest.fixture
def project(tmp_path, database_url):
    sections = {"knobs": {"k": [0, 1]}, "policy": "plain", "database": database_url}
    return Project(tmp_path).with_harness("return 1", **sections)


@pytest.fixture
def database(project):
    with closing(Database(Log(project.queue).address.database)) as database:
        yield database


def test_the_migrations_build_exactly_the_declared_tables(database):
    assert ScriptDirectory.from_config(alembic_config()).get_heads() == [REVISION]
    with database.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_migration_that_fails_leaves_nothing(project, database, monkeypatch):
    def half_way(connection):
        connection.exec_driver_sql("CREATE TABLE searches (id integer)")
        connection.exec_driver_sql("CREATE nonsense")

    monkeypatch.setattr("searcher.store.migrating.migrate", half_way)
    with pytest.raises(RunError), database.writing():
        pass
    assert project.tables() == []


@pytest.mark.parametrize("kind", ["foreign", "foreign alembic", "newer"])
def test_a_database_that_is_not_ours_is_refused_untouched(project, kind):
    if kind == "newer":
        project.json("run")
        project.execute("UPDATE alembic_version SET version_num = '9999'")
    elif kind == "foreign":
        project.execute("CREATE TABLE patients (name text)")
    else:
        project.execute(f"CREATE TABLE alembic_version AS SELECT '{REVISION}' AS version_num")
    before = project.tables()
    for command in "run", "status", "trials":
        ran = project.cli(command)
        assert ran.code == 2
        assert ("newer" if kind == "newer" else "another program") in ran.err
    assert project.tables() == before


def test_reading_creates_nothing(project):
    before = set(project.folder.iterdir())
    assert project.json("status")["state"] == "not_started"
    assert project.json("trials") == []
    assert project.cli("export").code == project.cli("show", 1).code == 2
    assert project.cli("stop").code == 0
    assert set(project.folder.iterdir()) == before
    assert project.tables() == []


def test_a_reader_keeps_one_snapshot_while_others_write(database):
    count = select(func.count()).select_from(stops)
    with database.writing():
        pass
    with database.reading() as reader:
        assert reader.scalar(count) == 0
        with database.writing() as writer:
            writer.execute(insert(stops), {"name": "a", "created_at": 0})
        assert reader.scalar(count) == 0
    with database.reading() as reader:
        assert reader.scalar(count) == 1


def test_no_character_breaks_an_insert_or_a_search_for_it(database):
    odd = "a\0b\ud800c\udc80é😀%s:x"
    row = {"name": odd, "kind": "\0", "document": {odd: odd}, "created_at": 0}
    with database.writing() as connection:
        connection.execute(insert(reports), row)
        insert_new(connection, reports, [row | {"id": 1}, row | {"id": 2}])
        found = connection.execute(select(reports).where(reports.c.name == odd)).all()
    stored = "a\ufffdb\ufffdc\ufffdé😀%s:x", "\ufffd", {odd: odd}
    assert [(row.name, row.kind, row.document) for row in found] == [stored] * 2


def test_a_refused_row_is_not_quoted(database):
    row = {"name": "Mrs Marker", "kind": "", "search_id": 7, "document": {}, "created_at": 0}
    for fault in {}, {"search_id": None, "kind": None}:
        with pytest.raises(RunError) as refusal, database.writing() as connection:
            connection.execute(insert(reports), row | fault)
        assert "Marker" not in str(refusal.value)


def test_a_search_runs_once_at_a_time_and_others_may_share_its_database(project):
    with sole_run(Log(project.queue).address):
        ran = project.cli("run")
        assert (ran.code, project.requests()) == (1, [])
        assert "already running" in ran.err
        assert project.edit(name="other").json("run")["state"] == "finished"
    assert project.edit(name=None).json("status")["state"] == "not_started"


def test_a_killed_runs_lock_frees_itself(project):
    project.behave("time.sleep(0.2); return 1")
    address = Log(project.queue).address
    with project.spawn("run") as run:
        project.wait_for_requests(1)
        assert is_running(address)
        run.kill()
    assert run.returncode == -signal.SIGKILL
    project.behave("return 1")
    assert project.json("run")["state"] == "finished"
    assert not is_running(address)


@pytest.mark.parametrize("ran_before", [False, True])
def test_a_run_that_is_still_loading_is_seen_and_stopped(project, ran_before, monkeypatch):
    def pause(seconds):
        (project.folder / "asked").touch()
        time.sleep(seconds)

    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=pause)
    monkeypatch.setattr("searcher.stopping.time", clock)
    if ran_before:
        project.edit(budget={"evaluations": 1}).json("run")
    project.edit(budget=None).behave("time.sleep(60)")
    asked = len(project.requests())
    run = fork(project, "run", "--json", prepare=load_until_asked_to_stop)
    try:
        wait_for((project.folder / "loading").exists)
        assert is_running(Log(project.queue).address)
        assert "already running" in project.cli("run").err
        assert "not running" not in project.cli("stop").err
        assert ended(run) == 0
    finally:
        run.kill()
    assert not ran_before or len(project.requests()) == asked
    project.behave("return 1")
    assert project.json("run")["state"] == "finished"


def load_until_asked_to_stop():
    load = VisitsSection.load

    def slowly(section):
        Path("loading").touch()
        wait_for(Path("asked").exists)
        return load(section)

    VisitsSection.load = slowly


def test_a_queue_that_proves_invalid_leaves_nothing_behind(project, database_url):
    project.edit(database=database_url.replace("trials.db", "new/folder/trials.db"), seed="soon")
    before = set(project.folder.rglob("*"))
    assert project.cli("run").code == 2
    assert set(project.folder.rglob("*")) == before
    assert database_url.startswith("sqlite") or not project.tables()
