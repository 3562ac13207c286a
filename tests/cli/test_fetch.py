import json
import subprocess

import pytest
import typer
import yaml
from typer.testing import CliRunner

from cli.fetch import fetch
from visits.errors import InputError, RunError
from visits.sources import VisitsSection


def run(*arguments):
    app = typer.Typer()
    app.command()(fetch)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local repository in MTS-Dialog's layout, with a made-up row a file."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    folder = tmp_path / "mirror/Main-Dataset"
    folder.mkdir(parents=True)
    for name in "TrainingSet", "ValidationSet", "TestSet-1-MEDIQA-Chat-2023":
        (folder / f"MTS-Dialog-{name}.csv").write_text(f"ID,section_text,dialogue\n0,Well,{name}")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in ["init"], ["add", "."], ["commit", "-m", "Add"]:
        subprocess.run([*git, *words], cwd=folder.parent, check=True, capture_output=True)
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    return folder.parent.as_uri()


def test_the_printed_lines_load_the_clone(mirror):
    said = run("MTS_Dialog", "my: data #1", "--from", mirror)
    assert "CC BY 4.0" in said and "Ben Abacha" in said
    section = yaml.safe_load(said[said.index("visits:") :])["visits"]
    assert [visit.id for visit in VisitsSection(**section).load()] == [
        "train-0",
        "valid-0",
        "test1-0",
    ]


def test_a_second_fetch_leaves_the_first_as_it_is(mirror, tmp_path):
    fetched = json.loads(run("mts-dialog", "--from", mirror, "--json"))
    folder = tmp_path / "home/data/mts-dialog"
    assert (fetched["count"], fetched["visits"]["path"]) == (3, str(folder))
    (folder / "mine.txt").write_text("Keep")
    with pytest.raises(InputError, match="already exists"):
        run("mts-dialog", "--from", mirror)
    assert (folder / "mine.txt").read_text() == "Keep"


def test_a_failed_fetch_leaves_nothing(mirror, tmp_path):
    with pytest.raises(RunError, match="git could not clone"):
        run("mts-dialog", "out", "--from", f"{mirror}-gone")
    with pytest.raises(RunError, match="'--bare' does not exist"):
        run("mts-dialog", "out", "--from=--bare")
    with pytest.raises(InputError, match="cannot be read as primock57"):
        run("primock57", "out", "--from", mirror)
    with pytest.raises(InputError, match="did you mean 'primock57'"):
        run("primock", "out", "--from", mirror)
    assert not list((tmp_path / "home").iterdir())
