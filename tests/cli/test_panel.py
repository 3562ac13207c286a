import json
import re
import threading

import pytest
import typer
from typer.testing import CliRunner

from cli.panel import panel
from searcher.panel.briefs import draw_briefs
from tests.scripted_server import ScriptedServer
from visits.cases import Trap
from visits.errors import InputError, RunError
from visits.sources import read_visits

BY_TRAP = {visit.sheet.trap_type: visit for visit in read_visits("panel")[:4]}


def asked(request):
    return request["messages"][0]["content"]


def writer(request):
    """Answers with the shipped case that has the trap asked for."""
    if trap := re.search(r"^Trap: (\w+)", asked(request), re.MULTILINE):
        return f"```json\n{json.dumps(BY_TRAP[trap[1]].sheet.as_json())}\n```"
    visit = next(one for one in BY_TRAP.values() if one.sheet.trap_detail in asked(request))
    return f"Here it is.\n```\n{visit.transcript.text}\n```"


def run(*arguments):
    app = typer.Typer()
    app.command()(panel)
    return CliRunner().invoke(app, list(arguments))


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ScriptedServer(writer) as server:
        (tmp_path / "queue.yaml").write_text(
            "visits: {source: panel, path: cases}\n"
            f"models:\n  one: {{model: hosted_vllm/scripted, api_base: '{server.url}'}}\n"
        )
        yield server


def test_cases_are_written_side_by_side_into_the_queues_folder(server, tmp_path):
    together = threading.Barrier(4, timeout=30)

    def reply(request):
        if "response_format" in request and len(server.requests) <= 4:
            together.wait()
        return writer(request)

    server.reply = reply
    report = json.loads(run("--cases", "4", "--json").stdout)
    assert (report["count"], report["dropped"], report["rewritten"]) == (4, 0, 0)
    assert report["traps"] == dict.fromkeys(Trap, 1)
    for brief, visit in zip(draw_briefs(4, 0), read_visits("cases"), strict=True):
        assert (visit.sheet.specialty, visit.sheet.trap_type) == (brief.specialty, brief.trap)
        assert visit.transcript == BY_TRAP[brief.trap].transcript
    assert "model-written" in (tmp_path / "cases/README.md").read_text()
    assert not (tmp_path / "trials.db").stat().st_mode & 0o077


def test_a_flawed_transcript_is_written_again_or_dropped_and_a_rerun_is_free(server):
    def reply(request):
        text = writer(request)
        if "response_format" in request:
            return text
        if '"sheet": "Penicillin causes a rash"' not in asked(request):
            text = text.replace("Penicillin. I get a rash.", "Hm.")
        return text.replace("My father had", "I had")

    server.reply = reply
    report = json.loads(run("first", "--cases", "4", "--json").stdout)
    assert (report["count"], report["rewritten"], report["dropped"]) == (3, 1, 1)
    [dropped] = report["dropped_cases"]
    assert dropped["trap"] == "family_history"
    assert dropped["faults"][0]["flaw"] == "missing_trap"
    assert len(server.requests) == 4 + (1 + 1 + 2 + 3)
    assert run("--check", "first").exit_code == 0

    assert "Kept 3 of 4 cases" in run("second", "--cases", "4").stdout
    assert len(server.requests) == 11
    assert read_visits("second") == read_visits("first")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I would rather not.", "no JSON object"),
        ('{"plan": []}', "lacked trap_detail"),
        (json.dumps(BY_TRAP["stopped_med"].sheet.as_json() | {"trap_detail": "?"}), "trap_detail"),
    ],
)
def test_with_no_usable_sheet_nothing_is_written(server, tmp_path, reply, reason):
    server.reply = lambda request: reply
    ran = run("--cases", "1")
    assert isinstance(ran.exception, RunError)
    assert reason in ran.stdout
    assert reason in asked(server.requests[-1])
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_a_panel_is_never_written_over(server):
    assert run("cases", "--shipped").exit_code == 0
    for arguments in [], ["cases", "--shipped"]:
        assert isinstance(run(*arguments).exception, InputError)
    assert read_visits("cases") == read_visits("panel")
    assert not server.requests


def test_the_check_names_the_case_and_changes_nothing(tmp_path):
    run(str(tmp_path), "--shipped")
    file = tmp_path / "transcripts/encounter_03.md"
    file.write_text(file.read_text().replace("eight point nine", "up"))
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    ran = run("--check", str(tmp_path))
    assert ran.exit_code == 1
    assert ran.stdout.startswith("encounter_03: the number is never given")
    assert "11 of 12" in ran.stdout
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_briefs_are_spread_and_more_of_them_keep_the_first():
    briefs = draw_briefs(12, 5)
    assert len({brief.specialty for brief in briefs}) == 12
    assert len({(brief.trap, brief.complexity) for brief in briefs}) == 12
    assert draw_briefs(8, 5) == briefs[:8] != draw_briefs(8, 6)
