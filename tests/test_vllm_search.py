import signal
import threading
import time

import pytest

from searcher import edits, running
from tests.driving import Project, wait_for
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


def edited_night(tmp_path, vllm, monkeypatch, edit, starting=False):
    """`edit(project)` comes at the first call or, with `starting`, while the server starts."""
    monkeypatch.setattr(edits, "SETTLE_SECONDS", 0.1)
    monkeypatch.setattr(running, "EDIT_GRACE_SECONDS", 0.1)
    held, go = tmp_path / "held", tmp_path / "go"
    hold = f"open('{held}', 'w').close()\nwhile not os.path.exists('{go}'): time.sleep(0.02)\n"
    note = "return f'Dry cough. {weights} {hash_of(request)}'"
    load = f"{HASH}\nweights = open(sys.argv[3] + '/model.safetensors').read()\n"
    vllm.behave(note if starting else hold + note, at_start=load + hold * starting)
    project = Project(tmp_path / "project").edit(
        models={"base": vllm.model("base")}, knobs={"prompt": ["thin", "soap"]}, policy="plain"
    )
    heard = []

    def hear(_, text):
        heard.append(text)
        if "was edited" in text:
            go.touch()

    def edit_when_held():
        wait_for(held.exists)
        edit(project)

    monkeypatch.setattr("cli.progress.Display.notify", hear)
    threading.Thread(target=edit_when_held, daemon=True).start()
    assert project.json("run")["state"] == "finished"
    assert go.exists() and vllm.gpus_are_free()
    return project, " ".join(heard)


@pytest.mark.parametrize("starting", [False, True])
def test_an_unchanged_server_outlives_an_edit(tmp_path, vllm, monkeypatch, starting):
    def edit(project):
        project.edit(queue=[{"prompt": "soap", "why": "late"}], lookahead=40)

    edited_night(tmp_path, vllm, monkeypatch, edit, starting)
    assert len(vllm.starts()) == 1


def test_an_unchanged_server_outlives_an_edit_that_cannot_start(tmp_path, vllm, monkeypatch):
    def edit(project):
        judge = vllm.model("judge", executable="/no/such/vllm")
        project.edit(models=project.sections["models"] | {"judge": judge}, judges=["judge"])

    assert "not taken up" in edited_night(tmp_path, vllm, monkeypatch, edit)[1]
    assert len(vllm.starts()) == 1


@pytest.mark.parametrize("change", ["changed", "replaced"])
def test_an_outdated_server_makes_way_for_the_new_one(tmp_path, vllm, monkeypatch, change):
    models = {"base": vllm.model("base", context=4096)}
    models = models if change == "changed" else {"other": vllm.model("other", context=4096)}
    edited_night(tmp_path, vllm, monkeypatch, lambda project: project.edit(models=models))
    assert [start["max_model_len"] for start in vllm.starts()] == [32768, 4096]


@pytest.mark.parametrize("starting", [False, True])
def test_new_weights_at_an_edit_get_a_new_server_and_search(tmp_path, vllm, monkeypatch, starting):
    def edit(project):
        (vllm.folder / "base" / "model.safetensors").write_text("retrained")
        project.edit(lookahead=40)

    project, _ = edited_night(tmp_path, vllm, monkeypatch, edit, starting)
    assert len(vllm.starts()) == 2
    notes = project.cli("export", "--format", "notes").out
    assert "cough. retrained" in notes and "cough. base" not in notes
