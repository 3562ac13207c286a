import asyncio
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from knobs.export import Export
from tests.driving import Project
from tests.scripted_server import ScriptedServer
from visits.errors import RunError
from visits.notes import read_notes


@pytest.fixture
def project(tmp_path):
    (tmp_path / "prompt.txt").write_text("Be brief.")
    project = Project(tmp_path, 2, 1).with_harness(
        "return {'note': str(os.getpid()), 'metrics': {'score': 0}}",
        knobs={"prompt": ["prompt.txt", "none"]},
    )
    project.json("run")
    project.json("export", "--out", "best.yaml")
    return project


def test_the_manuals_example_runs_in_an_event_loop_and_opens_its_model_once(
    tmp_path, monkeypatch, capsys
):
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.setenv("SCRIBE_KEY", "sk-never-exported")
    monkeypatch.chdir(tmp_path)
    with ScriptedServer(lambda _: "Dry cough.") as server:
        model = {"model": "openai/scripted", "api_base": server.url, "api_key_env": "SCRIBE_KEY"}
        project = Project(tmp_path, 2, 1)
        project.edit(models={"m": model}, knobs={"prompt": ["thin", "soap"]}, objective="rouge_l")
        project.json("run")
        project.json("export", "--out", "best.yaml")
        assert "sk-never" not in Path("best.yaml").read_text()

        async def notebook():
            exec(example, names := {})
            return names["scribe"]

        with asyncio.run(notebook()) as scribe:
            assert capsys.readouterr().out == "Dry cough.\n"
            asked = len(server.requests)
            assert scribe.write_note("Doctor: Any fever?") == "Dry cough."
            assert len(server.requests) == asked + 1
        monkeypatch.delenv("SCRIBE_KEY")
        with pytest.raises(RunError, match="SCRIBE_KEY"):
            scribe.write_note("Closed, so it starts again.")


def test_one_harness_serves_every_note_and_thread_until_it_is_closed(project):
    with Export(project.folder / "best.yaml") as scribe, ThreadPoolExecutor(4) as threads:
        (pid,) = set(threads.map(scribe.write_note, "abcd"))
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)
    pid = scribe.write_note("Again.")
    del scribe
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


def test_apply_notices_that_a_file_named_by_a_value_has_changed(project):
    assert "has changed" not in project.cli("apply", "best.yaml", "visits.csv").err
    (project.folder / "prompt.txt").write_text("Be long.")
    said = project.cli("apply", "best.yaml", "visits.csv").err
    assert said.count("'prompt', or a file that it names, has changed") == 1


def test_notes_in_a_csv_read_back_as_they_were_written(project):
    notes = {"=v0": "- Dry cough.\n- No fever.", "v1": "'+2 edema'", "v2": "'Dry', she says."}
    project.behave(f"return {{'note': {notes!r}[visit]}}")
    rows = "".join(f"{id},Doctor: Hello {id}.\n" for id in notes)
    (project.folder / "new.csv").write_text(f"id,transcript\n{rows}")
    assert project.cli("apply", "best.yaml", "new.csv", "--out", "notes.csv").code == 0
    assert read_notes(project.folder / "notes.csv") == notes
