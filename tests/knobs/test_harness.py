import asyncio
import os
import sys
import textwrap
import time
from pathlib import Path

import pytest

from engines.calls import MemoryCache
from knobs.blueprint import Blueprint
from knobs.harness.masking import Mask
from knobs.schema import PipelineSection
from tests.driving import Project
from visits.errors import RunError, Unscored
from visits.types import Slice, Transcript, Visit

TALK = Transcript("Doctor: Hello Zoë Okafor.\nPatient: I take warfarin.")
VISITS = [Visit(f"v{n}", Slice.TEST, TALK, "The reference.", "p1", {"site": "n"}) for n in range(4)]
FRAME = """\
import json, os, subprocess, sys, time
open("pids", "a").write(f"{os.getpid()} ")
def say(**reply): print(json.dumps(reply))
held = []
for line in sys.stdin:
    request = json.loads(line)
    id, number = request["visit"]["id"], request.get("request")
"""
CHILD = "open('pids', 'a').write(f\"{subprocess.Popen(['sleep', '600']).pid} \")\n"


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


@pytest.fixture
def run(tmp_path):
    """Runs a loop's body as the harness on every visit, and checks that no process outlives it."""

    def run(body, **options):
        (tmp_path / "h.py").write_text(FRAME + textwrap.indent(body, "    "))
        harness = {"command": [sys.executable, "-S", "h.py"], **options}
        section = PipelineSection(harness=harness, knobs={"k": ["a"]})
        blueprint = Blueprint(section, section.context(tmp_path, VISITS, run.notices.append))

        async def work():
            async with blueprint.start(MemoryCache()) as started:
                values = blueprint.space.values((0,))
                return await asyncio.gather(*(started.pipeline.run(values, v) for v in VISITS))

        return [o if isinstance(o, Unscored) else o.note or o.metrics for o in asyncio.run(work())]

    run.notices = []
    yield run
    pids = (tmp_path / "pids").read_text().split()
    for _ in range(100):
        if pids := list(filter(running, pids)):
            time.sleep(0.05)
    assert not pids


def test_the_harness_sees_no_reference_slice_or_patient(run):
    visit = {"id": "v0", "transcript": TALK.text, "strata": {"site": "n"}}
    assert run("say(note=repr(request))")[0] == repr({"config": {"k": "a"}, "visit": visit})


def test_workers_are_processes_of_their_own(run):
    assert len(set(run(CHILD + "say(note=str(os.getpid()))", workers=2))) == 2


def test_replies_may_come_in_any_order(run):
    body = "held.append({'request': number, 'note': id})\nif len(held) == 4:\n"
    assert run(body + "    while held: say(**held.pop())", concurrency=4) == [v.id for v in VISITS]


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_crash_costs_only_its_visit_though_a_child_holds_the_pipes(run, concurrency):
    body = CHILD + "if id == 'v1': raise KeyError(line)\nsay(note=id, request=number)"
    first, crashed, *rest = run(body, concurrency=concurrency)
    assert [first, *rest] == ["v0", "v2", "v3"]
    assert "exited with status 1 (KeyError" in crashed.reason
    assert "Okafor" not in crashed.reason + str(run.notices)


def test_a_hang_costs_only_its_visit(run):
    notes = run("if id == 'v1': time.sleep(600)\nsay(note=id)", timeout=1)
    assert notes == ["v0", Unscored("the harness gave no reply within 1 s"), "v2", "v3"]


def test_noise_and_json_logs_are_never_taken_for_replies(run):
    noise = (
        "print(request); print([1]); say(level='warn', error='retry'); os.write(2, bytes(99999))"
    )
    assert run(noise + "\nsay(note=id)") == [visit.id for visit in VISITS]
    assert len(run.notices) == 1
    assert "Okafor" not in run.notices[0]


def test_a_second_reply_stops_the_run_before_it_is_taken_for_another_visit(run):
    with pytest.raises(RunError, match="more than once"):
        run("""os.write(1, b'{"note": "a"}\\n{"metrics": {"b": 1}}\\n')""")


def test_a_concurrent_harness_that_echoes_no_number_is_told_at_once(run):
    with pytest.raises(RunError, match="must echo"):
        run("say(note=id)", concurrency=2)


def test_what_is_no_finite_number_is_unscored(run):
    metrics = run("say(metrics=dict(a=float('nan'), b=1e999, c='3', d=None, e=10**400, f=2))")[0]
    assert {k: v for k, v in metrics.items() if not isinstance(v, Unscored)} == {"f": 2}
    assert len(metrics) == 6


@pytest.mark.parametrize("reply", ["note=' '", "note=5", "metrics=[1]", "error='x', note='a'"])
def test_an_unusable_reply_is_unscored(run, reply):
    assert all(isinstance(note, Unscored) for note in run(f"say({reply})"))


@pytest.mark.parametrize("visit", [VISITS[0], Visit("heard", Slice.TEST)])
def test_an_error_keeps_its_cause_and_loses_all_that_may_be_a_patients(visit):
    message = "ValueError: bad chunk, CUDA out of memory: Zo\\u00eb OKAF anticoagulated 1961-03-04"
    shown = "ValueError: bad chunk, CUDA out of memory: …\\… … … …-…-…"
    assert Mask("raise ValueError('bad chunk')")(message, visit) == shown


def test_a_word_of_the_visit_is_hidden_even_if_the_code_holds_it():
    assert Mask("DRUGS = ['warfarin']")("no Warfarin", VISITS[0]) == "no …"


@pytest.mark.parametrize("edited", ["harness.py", "lib/a.py", "mine.txt"])
def test_an_edited_file_sets_old_scores_aside(tmp_path, edited):
    (tmp_path / "lib").mkdir()
    for name in "lib/a.py", "mine.txt":
        (tmp_path / name).write_text("")
    project = Project(tmp_path, 2, 1)
    project.with_harness("return 1", {"watch": "lib"}, knobs={"k": ["a", "mine.txt"]})
    project.edit(policy="plain").json("run")
    before = len(project.requests())
    project.json("run")
    assert len(project.requests()) == before
    with (tmp_path / edited).open("a") as file:
        file.write("# edited\n")
    project.json("run")
    again = {request["config"]["k"] for request in project.requests()[before:]}
    assert again == ({"mine.txt"} if edited == "mine.txt" else {"a", "mine.txt"})


def test_the_fingerprint_follows_a_shell_line_and_skips_pipes_and_the_database(tmp_path):
    def fingerprint(**harness):
        return PipelineSection(harness=harness, knobs={}).harness.digests(tmp_path)

    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "h.py").write_text("1")
    shell, watching = {"command": "sh -c 'python h.py pipe'"}, {"command": "sh", "watch": "."}
    before = fingerprint(**shell), fingerprint(**watching)
    (tmp_path / "trials.db-wal").write_text("1")
    assert fingerprint(**watching) == before[1]
    (tmp_path / "h.py").write_text("2")
    assert fingerprint(**shell) != before[0]


@pytest.mark.parametrize(("name", "followed"), [("pkg", True), ("./pkg", False)])
def test_only_a_modules_name_after_dash_m_is_followed(tmp_path, name, followed):
    section = PipelineSection(harness={"command": ["python", "-m", name]}, knobs={}).harness
    before = section.digests(tmp_path)
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg" / "a.py").write_text("1")
    assert (section.digests(tmp_path) != before) is followed


def test_a_worker_is_not_started_again_on_edited_code(run):
    with pytest.raises(RunError, match=r"file h\.py .* is not as it was"):
        run("open('h.py', 'a').write('# edited'); sys.exit(1)")


def test_a_file_that_the_harness_creates_is_no_edit(run):
    body = "if not os.path.exists('log'): open('log', 'w').write('1'); sys.exit(1)\nsay(note=id)"
    assert run(body, command=[sys.executable, "-S", "h.py", "--log=log"]) == [v.id for v in VISITS]


def test_a_busy_worker_does_not_outlive_a_killed_search(tmp_path):
    behaviour = "open('new', 'w').write(str(os.getpid())); os.rename('new', 'pid'); time.sleep(600)"
    project = Project(tmp_path).with_harness(behaviour, knobs={"k": ["a", "b"]})
    with project.spawn("run") as search:
        while search.poll() is None and not (tmp_path / "pid").exists():
            time.sleep(0.05)
        search.kill()
    pid = (tmp_path / "pid").read_text()
    for _ in range(200):
        if running(pid):
            time.sleep(0.05)
    assert not running(pid)
