"""Write a queue over made-up visits, and run commands on it.

project = Project(tmp_path).with_harness(
    "return 50 + (config['k'] == 'good')", knobs={"k": ["base", "good"]}, policy="plain"
)
assert project.json("run")["config"] == {"k": "good"}

with ScriptedServer(lambda request: "Dry cough.") as server:
    project = Project(tmp_path).with_server(server, knobs={"prompt": ["thin", "soap"]})
    assert project.cli("check").code == 0
"""

import csv
import io
import json
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import yaml
from sqlalchemy import NullPool, create_engine, inspect

from cli.main import main
from searcher.address import address_of, read_queue_file

HARNESS = """\
import json, os, signal, sys, threading, time

exec(open("behaviour.py").read())
lock = threading.Lock()

def answer(request):
    reply = behave(request["config"], request["visit"]["id"], request)
    reply = reply if isinstance(reply, dict) else {"metrics": {"score": reply}}
    with lock:
        print(json.dumps(reply | {"request": request.get("request")}), flush=True)

with open("requests.jsonl", "a", buffering=1) as log:
    for line in sys.stdin:
        log.write(line)
        request = json.loads(line)
        if "request" in request:
            threading.Thread(target=answer, args=(request,), daemon=True).start()
        else:
            answer(request)
"""


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def cli(*words, cwd="."):
    """Run a command in this process."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    argv = patch.object(sys, "argv", ["scribe-search", *map(str, words)])
    with chdir(cwd), argv, redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as exit:
            code = exit.code or 0
    return Ran(code, out.getvalue(), err.getvalue())


def wait_for(condition, process=None):
    """Fails with the words of `process` if it ends first."""
    deadline = time.monotonic() + 120
    while not condition():
        assert process is None or process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)


def when_asked_for(project, wanted, action):
    """Acts once the harness reads a request that `wanted` picks: a test, or a slice's initial."""
    picks = wanted if callable(wanted) else lambda request: request["visit"]["id"][0] == wanted

    def watch():
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            if any(map(picks, project.requests())):
                action()
                break
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()


class Project:
    """A folder with `visits.csv`, whose ids are v0, v1… (validation), t0… (test), a0… (audit)."""

    def __init__(self, folder, validation=6, test=4, audit=0):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.queue, self.database = self.folder / "queue.yaml", self.folder / "trials.db"
        self.sections = {"visits": {"source": "table", "path": "visits.csv"}}
        self.write_visits(validation, test, audit)

    def write_visits(self, validation, test, audit=0):
        with (self.folder / "visits.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["id", "slice", "transcript", "note"])
            for slice, count in ("validation", validation), ("test", test), ("audit", audit):
                for number in range(count):
                    id = f"{slice[0]}{number}"
                    talk = f"Doctor: Hello, {id}.\nPatient: I have a dry cough, and take aspirin."
                    table.writerow([id, slice, talk, "Dry cough. Takes aspirin."])

    def edit(self, **sections):
        """Set sections of the queue file; None removes one."""
        self.sections = {k: v for k, v in (self.sections | sections).items() if v is not None}
        self.queue.write_text(yaml.safe_dump(self.sections, sort_keys=False))
        return self

    def with_harness(self, behaviour, harness=(), **sections):
        """The objective is `score`. `harness` adds to that section, as in {"concurrency": 4}."""
        (self.folder / "harness.py").write_text(HARNESS)
        self.behave(behaviour)
        section = {"command": [sys.executable, "-S", "harness.py"], **dict(harness)}
        return self.edit(**{"harness": section, "objective": {"score": 1}} | sections)

    def behave(self, behaviour):
        """The body of a function of `config`, `visit` (its id) and `request`, which returns a
        score or a whole reply. It is no part of the harness's fingerprint, so a test can stage
        an outage and end it."""
        body = textwrap.indent(textwrap.dedent(behaviour), "    ")
        (self.folder / "behaviour.py").write_text(f"def behave(config, visit, request):\n{body}\n")

    def with_server(self, server, **sections):
        model = {"model": "hosted_vllm/scripted", "api_base": server.url}
        return self.edit(**{"models": {"scripted": model}} | sections)

    def requests(self):
        """Every request that the harness has read, over all runs."""
        log = self.folder / "requests.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def wait_for_requests(self, count, process=None):
        log = self.folder / "requests.jsonl"
        wait_for(lambda: log.exists() and log.read_text().count("\n") >= count, process)

    def decisions(self):
        """The trials without their times."""
        return [trial | {"at": None} for trial in self.json("trials")]

    def execute(self, statement):
        """Change the database behind the store's back."""
        with self._engine().begin() as connection:
            connection.exec_driver_sql(statement)

    def tables(self):
        return inspect(self._engine()).get_table_names()

    def _engine(self):
        return create_engine(address_of(read_queue_file(self.queue)).database, poolclass=NullPool)

    def cli(self, *words):
        return cli(*words, cwd=self.folder)

    def json(self, *words):
        """The document of a command that must succeed."""
        return self.cli(*words, "--json").json()

    def spawn(self, *words, python=(), **options):
        """Start a command in a process of its own, for what needs signals or fresh imports."""
        command, pipe = [sys.executable, *python, "-m", "cli", *words], subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.folder, stdout=pipe, stderr=pipe, text=True, **options
        )

    @contextmanager
    def running(self, *words):
        """A spawned command that ends with the block or at a deadline, so no wait on it hangs."""
        with self.spawn(*words) as process:
            deadline = threading.Timer(180, process.kill)
            deadline.start()
            try:
                yield process
            finally:
                deadline.cancel()
                process.kill()

    @contextmanager
    def held_run(self, *words):
        """A run whose harness has made the file `held`, and waits until the file `hold` goes."""
        hold = self.folder / "hold"
        hold.touch()
        with self.running("run", *words) as run:
            try:
                wait_for((self.folder / "held").exists, run)
                yield run
            finally:
                hold.unlink(missing_ok=True)

    def second_run(self):
        """What another run says. In a process of its own: if it got the lock, it would be held."""
        with self.running("run") as run:
            return run.communicate(timeout=60)[1]
