import asyncio
import os
from pathlib import Path

import pytest
from pydantic import ValidationError

from engines.models import Models
from engines.schema import ModelSection
from engines.vllm import server, turns, weights
from tests.stand_in_vllm import StandIn
from visits.errors import InputError, RunError, Unscored


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(weights, "user_cache_path", lambda name: tmp_path / "cache")
    stand_in = StandIn(tmp_path)
    yield stand_in
    assert stand_in.gpus_are_free()


def run(bench, declared, work):
    async def main():
        sections = {alias: ModelSection.model_validate(keys) for alias, keys in declared.items()}
        async with asyncio.timeout(120), Models(sections, bench, bench.lines.append) as models:
            return await work(*[await models.open(alias) for alias in declared])

    return asyncio.run(main())


def test_it_starts_privately_on_the_named_gpus(bench, vllm, monkeypatch):
    monkeypatch.setenv("VLLM_DEBUG_LOG_API_SERVER_RESPONSE", "true")
    keys = vllm.model("base", gpus="3, 1", context="4096", flags="--gpu-memory-utilization=0.8")
    assert bench.once(None, **keys).text == "base: a visit"
    (start,) = vllm.starts()
    wanted = {"host": "127.0.0.1", "tensor_parallel_size": 2, "max_model_len": 4096}
    wanted |= {"enable_prefix_caching": True, "enable_log_requests": False}
    assert start.items() >= (wanted | {"gpu_memory_utilization": 0.8}).items()
    wanted = {"CUDA_VISIBLE_DEVICES": "1,3", "VLLM_NO_USAGE_STATS": "1", "HF_HUB_OFFLINE": "1"}
    wanted["VLLM_DEBUG_LOG_API_SERVER_RESPONSE"] = "false"
    assert start["environment"].items() >= wanted.items()
    assert start["environment"]["VLLM_API_KEY"] not in str([start["words"], bench.lines])


def test_gpus_count_within_those_granted(bench, vllm, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    bench.once(None, **vllm.model("base", gpus=[1]))
    assert vllm.starts()[0]["environment"]["CUDA_VISIBLE_DEVICES"] == "6"
    with pytest.raises(InputError, match="no GPU 2"):
        bench.fingerprint(None, **vllm.model("base", gpus=[2]))


def test_adapters_share_their_bases_server(bench, vllm):
    declared = {
        "a": vllm.model("base", adapter=vllm.adapter("one, or=so", rank=24)),
        "base": vllm.model("base"),
        "b": vllm.model("base", adapter=vllm.adapter("two")),
    }
    calls = run(bench, declared, lambda *models: asyncio.gather(*map(bench.ask, models)))
    assert [call.text.partition(":")[0] for call in calls] == ["one, or=so", "base", "two"]
    (start,) = vllm.starts()
    assert (start["max_lora_rank"], start["max_loras"]) == (32, 2)


def test_a_recogniser_can_be_served(bench, vllm):
    async def main():
        sections = {"ears": ModelSection.model_validate(vllm.model("whisper"))}
        async with Models(sections, bench, bench.lines.append) as models:
            await models.open_transcriber("ears")
            assert not vllm.gpus_are_free()

    asyncio.run(main())


@pytest.mark.parametrize("large", [1, 2**24])
def test_the_fingerprint_follows_the_files_and_starts_nothing(bench, vllm, monkeypatch, large):
    monkeypatch.setattr(weights, "LARGE", large)
    template = vllm.folder / "chat.jinja"
    template.write_text("one")
    flags = ["--chat-template", str(template)]
    keys = vllm.model("base", adapter=vllm.adapter("tuned"), flags=flags)
    seen = [bench.fingerprint(None, **keys)]
    elsewhere = {"gpus": [1], "flags": [*flags, "--gpu-memory-utilization", "0.5"]}
    assert bench.fingerprint(None, **keys | elsewhere) == seen[0]
    for name in "base/model.safetensors", "tuned/adapter_model.safetensors", "chat.jinja":
        path = vllm.folder / name
        before = path.stat()
        while path.stat().st_ctime_ns == before.st_ctime_ns:
            path.write_text("x" * before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        seen.append(bench.fingerprint(None, **keys))
    assert len(set(seen)) == 4
    assert not vllm.starts()


def test_a_restart_on_other_weights_stops_the_run(bench, vllm):
    keys = vllm.model("base")
    vllm.behave(f"open('{keys['model']}/model.safetensors', 'w').close(); die()")
    with pytest.raises(RunError, match="files have changed"):
        bench.once(None, **keys)


@pytest.mark.parametrize(("fault", "told"), [("die", "signal 9"), ("hang", "stopped answering")])
def test_a_server_that_dies_or_hangs_is_restarted_and_nobody_blamed(bench, vllm, fault, told):
    vllm.behave(f"if starts == 1 and text == '20': {fault}()")
    texts = list(map(str, range(40)))
    calls = bench.many(None, texts, **vllm.model("base", timeout=2))
    assert [call.text for call in calls] == [f"base: {text}" for text in texts]
    assert any(told in line for line in bench.lines)


def test_only_the_request_that_kills_the_server_is_unscored(bench, vllm):
    vllm.behave("die() if text == 'poison' else time.sleep(0.05)")
    first, *others = bench.many(None, ["poison", *"abcde"], **vllm.model("base"))
    assert "this request alone" in first.reason
    assert not any(isinstance(call, Unscored) for call in others)
    assert "poison" not in str(bench.lines)


def test_a_start_is_no_outage_but_a_restart_is(bench, vllm):
    vllm.behave("if starts == 1: die()", at_start="time.sleep(0.3)")

    async def main():
        sections, seen = {"one": ModelSection.model_validate(vllm.model("base"))}, {}
        async with Models(sections, bench, bench.lines.append) as models:
            call = asyncio.create_task(bench.ask(await models.open("one")))
            while not call.done():
                seen.setdefault(len(vllm.starts()), models.starting)
                await asyncio.sleep(0.01)
            return seen[1], seen[2], models.starting

    assert asyncio.run(main()) == (True, False, False)


def test_a_server_that_only_ever_dies_stops_the_run(bench, vllm, monkeypatch):
    monkeypatch.setattr(server, "MOST_DEATHS", 2)
    vllm.behave("die()")
    with pytest.raises(RunError, match="without answering") as caught:
        bench.once(None, "SECRET", **vllm.model("base"))
    assert "SECRET" not in str(caught.value)


def test_a_restart_that_fails_is_tried_again(bench, vllm, monkeypatch):
    monkeypatch.setattr(server, "RESTART_PAUSE", 0)
    vllm.behave("if starts == 1: die()", at_start="assert starts != 2")
    assert bench.once(None, **vllm.model("base")).text == "base: a visit"


@pytest.mark.parametrize(
    ("at_start", "keys", "told"),
    [
        ("raise OSError('no room, ' + os.environ['VLLM_API_KEY'])", {}, "OSError: no room, …"),
        ("", {"flags": ["--no-such"]}, "unrecognized arguments: --no-such"),
        ("time.sleep(600)", {"start_timeout": 0.5}, "not healthy within start_timeout"),
    ],
)
def test_a_failed_start_says_why(bench, vllm, at_start, keys, told):
    vllm.behave(at_start=at_start)
    with pytest.raises(RunError, match=told):
        bench.once(None, **vllm.model("base", **keys))


def test_a_missing_executable_is_found_on_opening(bench, vllm):
    with pytest.raises(InputError, match="cannot be run"):
        bench.fingerprint(None, **vllm.model("base", executable="/no/such/vllm"))


def test_models_on_one_gpu_take_turns_in_batches(bench, vllm):
    async def work(scribe, judge, apart):
        async def evaluate(text):
            facts = await bench.ask(scribe, text)
            note = await bench.ask(scribe, facts.text)
            return await bench.ask(apart, (await bench.ask(judge, note.text)).text)

        assert scribe.slots == judge.slots > apart.slots
        return await asyncio.gather(*map(evaluate, map(str, range(40))))

    declared = {
        "scribe": vllm.model("scribe"),
        "judge": vllm.model("judge", gpus=[0, 1]),
        "apart": vllm.model("apart", gpus=[2]),
    }
    assert run(bench, declared, work)[7].text == "apart: judge: scribe: scribe: 7"
    assert [Path(start["model"]).name for start in vllm.starts()] == list(declared)


def test_a_model_that_is_never_idle_starves_nobody(bench, vllm, monkeypatch):
    monkeypatch.setattr(turns, "SHORTEST_TURN", 0.2)
    monkeypatch.setattr(turns, "TURN_STARTS", 0)

    async def work(busy, other):
        await bench.ask(busy)
        waiting, count = asyncio.create_task(bench.ask(other)), 0
        while not waiting.done():
            assert not isinstance(await bench.ask(busy, str(count := count + 1)), Unscored)
        return waiting.result().text

    declared = {"busy": vllm.model("busy"), "other": vllm.model("other")}
    assert run(bench, declared, work) == "other: a visit"


@pytest.mark.parametrize(
    "flags",
    [
        "--host 0.0.0.0",
        "--hos=0.0.0.0",
        ["--host 0.0.0.0"],
        "--enforce-eager --api_key k",
        "--config more.yaml",
        "--enable-log-requests",
        "--kv-events-config.endpoint x",
        "-n 2",
        "stray",
    ],
)
def test_flags_cannot_open_the_server_up(flags):
    with pytest.raises(ValidationError, match="flags"):
        ModelSection.model_validate({"model": "a/b", "serve": "vllm", "flags": flags})


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"serve": "vllm", "api_base": "http://127.0.0.1:1"}, "chooses the address"),
        ({"gpus": [1], "api_base": "http://127.0.0.1:1"}, "needs `serve: vllm`"),
        ({"serve": "vllm", "adapter": "nowhere"}, "not a folder"),
        ({"serve": "vllm", "gpus": []}, "at least one GPU"),
    ],
)
def test_keys_that_do_not_fit_are_refused(keys, told):
    with pytest.raises(ValidationError, match=told):
        ModelSection.model_validate({"model": "a/b"} | keys)


def test_a_section_survives_an_export_to_another_folder(vllm):
    vllm.adapter("tuned")
    (vllm.folder / "chat.jinja").touch()
    keys = {"model": "openai/gpt-oss-20b", "serve": "vLLM", "adapter": "tuned", "gpus": "1"}
    keys |= {
        "executable": "./vllm",
        "flags": "--chat-template chat.jinja --tokenizer a/b --seed -1",
    }
    section = ModelSection.model_validate(keys, context={"folder": vllm.folder})
    assert (section.model, section.urls) == ("openai/gpt-oss-20b", ())
    assert section.flags[1] == str(vllm.folder / "chat.jinja")
    dumped = section.model_dump(mode="json", exclude_defaults=True)
    assert ModelSection.model_validate(dumped, context={"folder": "/"}) == section
