import random
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest

from engines import served
from tests.nights.clinic import MODELS, answer, clinic, outcome
from tests.scripted_server import Reply, ScriptedServer

FAULTS = {
    "busy": Reply(status=429, headers={"Retry-After": "0"}),
    "error": Reply(status=500),
    "hang": Reply(delay=30),
    "cut": Reply(drop=True),
    "garbled": Reply(raw='{"choices": [{"mess'),
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(served, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(served, "LONGEST_PAUSE", 0.2)


def failing(met, share=0.2):
    draw = random.Random(0)

    def reply(request):
        if draw.random() >= share:
            return answer(request)
        met.update([kind := draw.choice(list(FAULTS))])
        return FAULTS[kind]

    return reply


def test_faults_and_an_outage_change_no_decision(tmp_path):
    with ScriptedServer(answer, MODELS) as server:
        clean = clinic(tmp_path / "clean", server.url)
        assert clean.json("run")["verdict"] == "improved"
    met = Counter()
    flaky = failing(met)

    def reply(request):
        if len(server.requests) >= 40 and not outage.ident:
            server.down = True
            outage.start()
        return flaky(request)

    with ScriptedServer(reply, MODELS) as server:
        outage = threading.Timer(3, setattr, (server, "down", False))
        rough = clinic(tmp_path / "rough", server.url, {"timeout": 1})
        ran = rough.cli("run")
    assert ran.code == 0 and "is down" in ran.err and "is back" in ran.err, ran.err
    assert met.keys() == FAULTS.keys()
    assert outcome(rough) == outcome(clean)


@pytest.mark.parametrize("culprit", MODELS)
@pytest.mark.parametrize(("status", "words"), [(401, "check the key"), (404, "model's name")])
def test_a_wrong_key_or_name_stops_it_at_once(tmp_path, culprit, status, words):
    def reply(request):
        return Reply(status=status) if request["model"] == culprit else answer(request)

    listed = [name for name in MODELS if name != culprit or status == 401]
    with ScriptedServer(reply, listed) as server:
        project = clinic(tmp_path, server.url)
        ran = project.cli("run")
    assert ran.code == 1 and f"model {culprit}" in ran.err and words in ran.err
    assert sum(request["model"] == culprit for request in server.requests) <= 4
    assert not [trial for trial in project.json("trials") if trial["outcome"] == "failed"]
    if culprit == "muse":
        assert len(server.requests) <= 1


@pytest.mark.parametrize("mid_run", [False, True])
def test_results_of_other_weights_are_neither_reused_nor_compared(tmp_path, mid_run):
    def reply(request):
        if mid_run and len(server.requests) == 10:
            server.root = "new"
            return Reply(drop=True)  # As a restart does.
        return f"{answer(request)} Weights {server.root}."

    def notes():
        with closing(sqlite3.connect(project.database)) as database:
            rows = database.execute(
                "SELECT r.search_id, e.note FROM results r"
                " JOIN evaluations e ON e.id = r.evaluation_id"
            )
            return {(search, note.split()[-1]) for search, note in rows}

    with ScriptedServer(reply, ["pen"], root="old") as server:
        models = {"pen": {"model": "hosted_vllm/pen", "api_base": server.url, "concurrency": 1}}
        project = clinic(tmp_path, server.url, models=models, judges=None, proposer=None)
        ran = project.cli("run")
        assert (ran.code, "other weights" in ran.err) == (mid_run, mid_run)
        server.root = "new"
        assert project.json("run")["config"] == {"prompt": "soap"}
    assert notes() == {(1, "old."), (2, "new.")}
