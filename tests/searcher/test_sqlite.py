import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.driving import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path).with_harness("return 1", knobs={"k": [0, 1]}, policy="plain")


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 2 MB, or None where mounting is not allowed."""
    (disk := tmp_path / "disk").mkdir()
    if sys.platform != "linux" or mount("-t", "tmpfs", "-o", "size=2m", "tmpfs", disk):
        yield None
    else:
        yield disk
        subprocess.run(["umount", "--lazy", disk], check=True)


def mount(*words):
    return subprocess.run(["mount", *words], capture_output=True).returncode


def test_the_journal_lets_readers_in(project):
    project.json("run")
    with closing(sqlite3.connect(project.database)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize("cause", ["another program", "not a SQLite database"])
def test_someone_elses_file_keeps_its_bytes_and_permissions(project, cause):
    path = project.database
    if cause == "another program":
        project.execute("CREATE TABLE patients (name)")
    else:
        path.write_text("id,note\n" * 50)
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


@pytest.mark.parametrize("limit", ["disk", "file size"])
def test_a_full_disk_stops_the_search_and_it_resumes(tmp_path, small_disk, limit):
    def night(name, **sections):
        return Project(tmp_path / name, 30, 10).with_harness(
            "return {'metrics': {'score': config['k'] % 3}}",
            knobs={"k": list(range(8))},
            policy="plain",
            **sections,
        )

    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    if limit == "disk" and not small_disk:
        pytest.skip("mounting is not allowed here")
    clean = night("clean")
    clean.json("run")
    project = night("full", database=f"sqlite:///{small_disk}/t.db" if limit == "disk" else None)
    with project.spawn("run", preexec_fn=None if limit == "disk" else cap_files) as run:
        _, err = run.communicate()
    assert run.returncode == 1
    assert "the disk is full" in err
    assert "Traceback" not in err
    assert 0 < len(project.requests()) < len(clean.requests())
    assert project.json("status")["state"] in ("stopped", "failed")
    if limit == "disk":
        assert mount("-o", "remount,size=64m", small_disk) == 0
    assert project.json("run")["state"] == "finished"
    assert project.decisions() == clean.decisions()


@pytest.mark.parametrize("killed", [False, True])
def test_the_log_is_read_in_a_read_only_folder(tmp_path, small_disk, killed):
    if not small_disk and os.geteuid() == 0:
        pytest.skip("nothing is read-only to a root that may not mount")
    project = Project(small_disk or tmp_path / "disk", 2, 2).with_harness(
        "return config['k']", knobs={"k": [0, 1]}, policy="plain"
    )
    project.json("run")
    if killed:
        project.edit(knobs={"k": [0, 1, 2]}).behave("os.kill(os.getppid(), 9); os._exit(0)")
        with project.spawn("run") as run:
            run.communicate()
    assert (project.folder / "trials.db-wal").exists() == killed
    before = set(project.folder.iterdir())
    project.folder.chmod(0o500)
    assert not small_disk or mount("-o", "remount,ro", small_disk) == 0
    assert project.json("status")["config"] == {"k": "1"}
    assert project.json("trials")[0]["outcome"] == "accepted"
    assert project.cli("run").code == 1
    assert set(project.folder.iterdir()) == before


def test_reading_the_log_imports_no_lock_driver_or_migration_library(project):
    project.json("run")
    for command in "status", "trials":
        with project.spawn(command, python=["-X", "importtime"]) as process:
            _, err = process.communicate()
        imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
        assert "sqlite3" in imported
        assert not imported & {"filelock", "psycopg", "alembic", "sqlalchemy.dialects.postgresql"}
