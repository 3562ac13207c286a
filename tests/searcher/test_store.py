import os
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import make_url

from searcher.locking import sole_run
from searcher.store.database import Database
from searcher.store.migrating import alembic_config
from searcher.store.tables import REVISION, metadata
from searcher.views.searches import Log
from tests.driving import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path).with_harness("return 1", knobs={"k": [0, 1]}, policy="plain")


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_the_migrations_build_exactly_the_declared_tables(tmp_path):
    assert ScriptDirectory.from_config(alembic_config()).get_heads() == [REVISION]
    url = make_url(f"sqlite:///{tmp_path}/new.db")
    with closing(Database(url)) as database, database.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


@pytest.mark.parametrize("kind", ["foreign", "foreign alembic", "newer", "text"])
def test_a_database_that_is_not_ours_is_refused_untouched(project, kind):
    path, cause = project.database, "another program"
    if kind == "newer":
        project.json("run")
        execute(path, "UPDATE alembic_version SET version_num = '9999'")
        cause = "newer"
    elif kind == "text":
        path.write_text("id,note\n" * 50)
        cause = "not a SQLite database"
    else:
        execute(path, "CREATE TABLE patients (name)")
    if kind == "foreign alembic":
        execute(path, f"CREATE TABLE alembic_version AS SELECT '{REVISION}' AS version_num")
    path.chmod(0o644)
    before = path.read_bytes(), path.stat().st_mode
    for command in "run", "status", "trials":
        ran = project.cli(command)
        assert ran.code == 2
        assert cause in ran.err
        assert (path.read_bytes(), path.stat().st_mode) == before


@pytest.mark.parametrize("existing", [False, True])
def test_files_are_the_owners_alone_even_during_a_run(project, existing):
    if existing:
        project.json("run")
        project.database.chmod(0o666)
    project.edit(knobs={"k": [0, 2]}).behave("""
        modes = {name: os.stat(name).st_mode & 0o777 for name in os.listdir() if '.db' in name}
        open('modes', 'w').write(' '.join(map(oct, modes.values())))
        return 1
    """)
    umask = os.umask(0)
    try:
        project.json("run")
        project.json("export", "--out", "best.yaml")
    finally:
        os.umask(umask)
    assert (project.folder / "modes").read_text().split() == ["0o600"] * 4
    assert (project.folder / "best.yaml").stat().st_mode & 0o777 == 0o600


def test_reading_creates_no_database(project):
    assert project.json("status")["state"] == "not_started"
    assert project.json("trials") == []
    assert project.cli("export").code == project.cli("show", 1).code == 2
    assert not list(project.folder.glob("trials.db*"))


def test_a_search_runs_once_at_a_time_and_others_may_share_its_database(project):
    with sole_run(Log(project.queue).address):
        ran = project.cli("run")
        assert (ran.code, project.requests()) == (1, [])
        assert "already running" in ran.err
        assert project.edit(name="other").json("run")["state"] == "finished"
    assert project.edit(name=None).json("status")["state"] == "not_started"
