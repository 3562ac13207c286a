import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.nights.clinic import MARK
from tests.nights.observed_night import KEY

PORT = 8100
MODEL, PAGES, PROXY = (f"127.0.0.1:{PORT + offset}" for offset in range(3))
NAMESPACE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
STRACE = shutil.which("strace")


def traced(log):
    """Unlike Python's audit hooks, strace also sees native code and child processes."""
    text = log.read_text()
    peers = re.findall(r'sin6?_port=htons\((\d+)\).*?"(.*?)"', text)
    files = re.findall(r'"(/etc/hosts|/etc/resolv.conf)"', text)
    return {f"{host}:{port}" for port, host in peers} | set(files)


def observed(what, folder):
    if not shutil.which("unshare") or subprocess.run([*NAMESPACE, "true"]).returncode:
        pytest.skip("this machine cannot make a network namespace")
    calls, log = "trace=connect,sendto,sendmsg,sendmmsg,openat", folder / "strace.log"
    tracer = [STRACE, "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", log] if STRACE else []
    night = [sys.executable, "-m", "tests.nights.observed_night", what, folder, str(PORT)]
    (home := folder / "home").mkdir()
    ran = subprocess.run(
        [*NAMESPACE, *tracer, *night],
        cwd=Path(__file__).parents[2],
        env=os.environ | dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(home)),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert seen["interfaces"] == ["lo"]
    return seen | {"traced": STRACE and traced(log), "err": ran.stderr, "folder": folder}


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    return observed("nights", tmp_path_factory.mktemp("privacy"))


def test_the_observers_see_a_stray_connection_and_a_look_up(tmp_path):
    seen = observed("stray", tmp_path)
    assert set(seen["attempts"]) == {PROXY, "localhost"}
    assert not STRACE or seen["traced"] >= {PROXY, "/etc/hosts"}


def test_a_whole_night_reaches_only_its_endpoints_and_leaks_nothing(night):
    assert "/api/export" in night["said"]  # The last of the pages that were fetched.
    status = json.loads(night["said"]["/api/status"])
    assert (status["verdict"], status["set_aside"]) == ("improved", ["v7"])
    assert {row["model"] for row in status["calls"]} == {"pen", "judge", "muse"}
    assert {name for name, code in night["codes"].items() if code} == {"crash", "refused"}
    assert "Internal error: KeyError" in night["said"]["crash"]
    assert "Internal error: ValueError" in night["said"]["crash"]
    assert "failed an internal error (KeyError)" in night["err"]
    assert "HTTP 401" in night["said"]["refused"]

    assert set(night["attempts"]) == {MODEL, PAGES}
    assert not STRACE or night["traced"] == {MODEL, PAGES}
    assert night["keys"] == [f"Bearer {KEY}"]

    for name, text in (night["said"] | {"stderr": night["err"]}).items():
        assert KEY not in text and MARK not in text, name
    files = {path: path.read_bytes() for path in night["folder"].rglob("*") if path.is_file()}
    assert not [path for path, content in files.items() if KEY.encode() in content]
    holders = {path.name for path, content in files.items() if MARK.encode() in content}
    assert {"visits.csv", "trials.db"} == holders - {"trials.db-wal"}

    ours = {k: v for k, v in night["modes"].items() if k not in ("queue.yaml", "visits.csv")}
    assert ours.keys() > {"trials.db", "trials.db-wal", "trials.db-shm", "best.yaml"}
    assert set(ours.values()) == {0o600}
