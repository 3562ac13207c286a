import signal
import time

import pytest

from tests.driving import Project
from tests.stand_in_vllm import StandIn

WRITE = """
if not text.startswith("You audit"):
    full = "SOAP" in str(request["messages"])
    return "Dry cough." + " Takes aspirin." * full + f" Seen {hash_of(request)}."
"""
HASH = "import zlib\nhash_of = lambda request: zlib.crc32(str(request['messages']).encode())"


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    stand_in = StandIn(tmp_path / "vllm")
    stand_in.behave(WRITE, at_start=HASH)
    return stand_in


def judged(folder, vllm, judge_gpu, visits, **sections):
    return Project(folder, *visits).edit(
        models={"scribe": vllm.model("scribe"), "judge": vllm.model("judge", gpus=[judge_gpu])},
        judges=["judge"],
        knobs={"prompt": ["thin", "soap", "concise", "narrative"]},
        objective={"term_recall": 1},
        guardrails="off",
        **sections,
    )


def test_turns_are_few_and_change_no_decision(tmp_path, vllm):
    shared = judged(tmp_path / "shared", vllm, 0, (40, 30))
    status = shared.json("run")
    swaps = len(vllm.starts()) - 1
    print(f"{swaps} swaps in {status['evaluations']} evaluations")
    assert status["config"] == {"prompt": "soap"}
    assert 1000 * swaps / status["evaluations"] < 60
    assert vllm.gpus_are_free()

    apart = judged(tmp_path / "apart", vllm, 1, (40, 30), lookahead=255)
    apart.json("run")
    assert len(vllm.starts()) == swaps + 3
    keys = ("knob", "value", "outcome", "reason", "spent")
    one, other = ([[t[key] for key in keys] for t in p.json("trials")] for p in (shared, apart))
    assert one == other

    shared.edit(objective={"term_recall": 2}, budget={"evaluations": 20}).json("run")
    assert len(vllm.starts()) == swaps + 3


def test_check_export_and_apply_work_with_an_adapter(tmp_path, vllm):
    vllm.behave("return 'Dry cough.' + ' Takes aspirin.' * ('adapter' in request['model'])")
    tuned = vllm.model("base", adapter=vllm.adapter("tuned"))
    project = Project(tmp_path / "project").edit(
        models={"base": vllm.model("base"), "tuned": tuned},
        knobs={"model": ["base", "tuned"]},
        objective={"term_recall": 1},
        policy="plain",
    )
    assert "loopback, GPU 0" in project.json("check")["destinations"][0]["to"]
    assert project.json("run")["config"] == {"model": "tuned"}
    assert project.cli("export", "--out", "best.yaml").code == 0
    applied = project.cli("apply", "best.yaml", "visits.csv")
    assert "Takes aspirin" in applied.out
    assert "has changed" not in applied.err
    assert len(vllm.starts()) == 3


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_server_and_its_workers_end_with_the_search(tmp_path, vllm, ending):
    called = tmp_path / "called"
    vllm.behave(f"open('{called}', 'w').close(); time.sleep(600)")
    project = Project(tmp_path / "project").edit(
        models={"base": vllm.model("base")}, knobs={"prompt": ["thin", "soap"]}
    )
    search = project.spawn("run")
    while not called.exists():
        assert search.poll() is None, search.stderr.read()
        time.sleep(0.05)
    assert not vllm.gpus_are_free()
    search.send_signal(ending)
    assert "dry cough" not in str(search.communicate(timeout=60))
    deadline = time.monotonic() + 30
    while not vllm.gpus_are_free():
        assert time.monotonic() < deadline
        time.sleep(0.05)
