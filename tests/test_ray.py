"""Two Ray nodes, which start only inside a network namespace that has nothing but loopback."""

import json
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from engines.extras import has
from tests.driving import Project

# With its own process ids too, every process of Ray's ends when the first one in there does.
ISOLATED = "unshare --map-root-user --net --pid --fork --kill-child --mount-proc".split()
ISOLATED += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
HEAD = "127.0.0.1:6379"
NOTES = """\
open("nodes", "a").write(os.environ.get("NODE", "none") + " ")
if os.environ.get("NODE") == "second" and visit[0] == "t" and not os.path.exists("killed"):
    open("killed", "w").close()
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(60)
notes = {"a": "Cough.", "b": "Dry cough. Takes aspirin.", "c": "Takes warfarin."}
return {"note": notes[config["k"]]}
"""
SPOKEN = {"validation": "I take aspirin every day.", "test": "My cough is much better."}


def outcome(project, *words):
    search = project.spawn(*words, "--json")
    out, err = search.communicate()
    return {"code": search.returncode, "json": out and json.loads(out), "err": err}


def stored(project):
    query = """select names, name, metrics, claims, e.transcript from evaluations e
        join configs on configs.id = config_id join visits on visits.id = visit_id order by 1, 2"""
    decisions = "select value, outcome, reason, spent from trials order by position"
    with closing(sqlite3.connect(project.database)) as database:
        return [[list(row) for row in database.execute(one)] for one in (query, decisions)]


def notes_project(folder, **sections):
    knobs = {"k": ["a", "b", "c"]}
    return Project(folder).with_harness(
        NOTES, {"workers": 2}, knobs=knobs, objective=None, policy="plain", **sections
    )


def speech_project(folder, **sections):
    project = Project(folder)
    rows = [f"{slice},{slice},../{slice}.wav,{said}" for slice, said in SPOKEN.items()]
    (folder / "visits.csv").write_text("\n".join(["id,slice,audio,transcript", *rows]))
    knobs = {"asr": ["whisper-tiny"], "correction": ["none", "lexicon"]}
    return project.edit(knobs=knobs, policy="plain", **sections)


def start_node(name, *words):
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", *words, "--num-cpus=1"]
    command += ["--object-store-memory=80000000", "--disable-usage-stats"]
    subprocess.run(command, env=os.environ | {"NODE": name}, check=True, cwd="/")


def on_the_cluster(folder, scratch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    start_node("first", "--head", "--include-dashboard=false", f"--temp-dir={scratch}")
    start_node("second", f"--address={HEAD}")
    ray = {"address": HEAD}
    notes, speech = (
        notes_project(folder / "notes", ray=ray),
        speech_project(folder / "speech", ray=ray),
    )
    (notes.folder / "visits.py").write_text("raise SystemExit")
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONSAFEPATH", "1")
        found["notes"] = outcome(notes, "run")
        found["speech"] = outcome(speech, "run")
        found["check"] = outcome(notes, "check")
        patch.setenv("RAY_AUTH_TOKEN", "another")
        found["stranger"] = outcome(notes, "check")
    slow = Project(folder / "slow").with_harness("time.sleep(60)", knobs={"k": [1, 2]}, ray=ray)
    search = slow.spawn("run", "--json")
    while search.poll() is None and not slow.requests():
        time.sleep(0.1)
    search.send_signal(signal.SIGTERM)
    found["stopped"] = json.loads(search.communicate()[0])["state"]
    found["stored"] = {"notes": stored(notes), "speech": stored(speech)}
    found["logs"] = "".join(log.read_text() for log in scratch.glob("session_latest/logs/*.*"))
    (folder / "found.json").write_text(json.dumps(found))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not has("ray"):
        pytest.skip("the `ray` extra is not installed")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("no network namespace can be made here, and Ray must not start outside one")
    from tests.recordings import spoken, write

    folder = tmp_path_factory.mktemp("ray")
    for slice, said in SPOKEN.items():
        write(folder / f"{slice}.wav", spoken(0, said))
    alone = {
        "notes": notes_project(folder / "notes-alone"),
        "speech": speech_project(folder / "speech-alone"),
    }
    for project in alone.values():
        project.json("run")  # This also fetches whisper, which nothing in the namespace could.
    settings = {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "HF_HUB_OFFLINE": "1",
    }
    with tempfile.TemporaryDirectory() as scratch:  # The paths of Ray's sockets must be short.
        command = [*ISOLATED, sys.executable, "-m", "tests.test_ray", folder, scratch]
        root = Path(__file__).parents[1]
        subprocess.run(command, cwd=root, env=os.environ | settings, check=True, timeout=400)
    found = json.loads((folder / "found.json").read_text())
    return found | {"alone": {k: stored(one) for k, one in alone.items()}, "folder": folder}


def test_two_nodes_give_the_results_of_one_machine_and_report_a_lost_worker(cluster):
    for search in "notes", "speech":
        assert cluster[search]["code"] == 0, cluster[search]["err"]
    assert cluster["stored"] == cluster["alone"]
    assert cluster["notes"]["json"]["config"] == {"k": "b"}
    assert "aspirin" in str(cluster["stored"]["speech"]).lower()
    assert set((cluster["folder"] / "notes/nodes").read_text().split()) == {"first", "second"}
    assert "sending it again" in cluster["notes"]["err"]

    where = {"name": "ray", "to": f"every node of the Ray cluster at {HEAD}"}
    assert where in cluster["check"]["json"]["destinations"]
    assert cluster["stranger"]["code"] == 1
    assert "its token" in cluster["stranger"]["err"]
    assert cluster["stopped"] == "stopped"
    assert cluster["logs"]
    assert "aspirin" not in cluster["logs"]


@pytest.mark.parametrize("address", ["auto", "local", "ray://head:10001", "head", "head:70000"])
def test_an_address_that_names_no_head_is_refused(tmp_path, address):
    project = Project(tmp_path).with_harness("return 1", knobs={"k": [1]}, ray={"address": address})
    ran = project.cli("check")
    assert ran.code == 2
    assert "host and port" in ran.err


if __name__ == "__main__":
    on_the_cluster(*map(Path, sys.argv[1:]))
