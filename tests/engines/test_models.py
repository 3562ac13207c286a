import asyncio
import subprocess
import sys
import threading

import pytest

from engines.models import without_thinking
from tests.scripted_server import Reply, ScriptedServer
from visits.errors import Unscored


def test_identical_calls_are_sent_once_and_priced(bench):
    with ScriptedServer(lambda request: "<think>hm</think>\nA note.") as server:
        first, second = bench.many(server, ["a visit"] * 2, input_price="1e6", output_price="2e6")
        assert bench.run(server, lambda model: bench.ask(model, temperature=0)) == first == second
    assert (first.text, first.model, first.cost) == ("A note.", "writer", 2 + 2 * 3)
    assert len(server.requests) == len(bench.kept) == 1


@pytest.mark.parametrize("provider", ["openai", "hosted_vllm"])
def test_every_setting_is_sent(bench, provider):
    sampling = {"temperature": 0.5, "top_p": 0.9, "max_tokens": 7, "seed": 3}
    sampling |= {"frequency_penalty": 0.0, "presence_penalty": 0.2}
    schema = {"type": "object", "properties": {"a": {"type": "string"}}}
    with ScriptedServer(lambda request: "{}") as server:
        bench.run(
            server,
            lambda model: bench.ask(model, schema=schema, **sampling),
            model=f"{provider}/scripted",
            thinking="no",
        )
    (request,) = server.requests
    assert sampling.items() <= request.items()
    assert request["response_format"]["json_schema"]["schema"] == schema
    assert request["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize("name", ["Qwen/Qwen3-8B", "openai/gpt-oss-20b", "plain"])
def test_a_bare_name_is_sent_whole(bench, name):
    with ScriptedServer(lambda request: "A note.", models=[name]) as server:
        bench.once(server, model=name)
    assert [request["model"] for request in server.requests] == [name]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply("A no", "length"), "cut off"),
        (Reply("no no no", "repetition"), "cut off"),
        (Reply(None), "empty"),
        (Reply("\n<think>never closed"), "empty"),
        (Reply("bad"), "not a note"),
    ],
)
def test_an_unusable_reply_is_logged_but_never_served(bench, reply, reason):
    with ScriptedServer(lambda request: reply) as server:
        for _ in range(2):
            result = bench.run(server, lambda m: bench.ask(m, check={"bad": "not a note"}.get))
            assert reason in result.reason
    assert [call.failure for call in bench.kept] == [result.reason] * 2


def test_a_cached_reply_must_pass_the_callers_check(bench):
    with ScriptedServer(lambda request: "bad") as server:
        bench.once(server)
        assert bench.run(server, lambda m: bench.ask(m, check=lambda _: "no")) == Unscored("no")


@pytest.mark.parametrize(
    "text",
    ["A", " <think>x</think> A", "x</think>A", "A<think>x", "<think></think>A<think>x</think>"],
)
def test_thinking_is_removed(text):
    assert without_thinking(text) == "A"


def test_the_fingerprint_follows_the_weights_and_not_the_address(bench):
    with ScriptedServer(str) as one, ScriptedServer(str) as other:
        plain = bench.fingerprint(one)
        assert bench.fingerprint(other, concurrency="3") == plain
        changed = [bench.fingerprint(one, version="2"), bench.fingerprint(one, thinking="on")]
        other.root, one.max_model_len = "tuned", 4096
        changed += [bench.fingerprint(other), bench.fingerprint(one)]
    assert len({plain, *changed}) == 5
    assert not one.requests


def test_names_that_differ_only_in_owner_are_different_models(bench):
    with ScriptedServer(str, models=[]) as server:
        assert bench.fingerprint(server, model="a/m") != bench.fingerprint(server, model="b/m")


def test_cancelling_one_caller_spares_the_other_and_frees_the_slot(bench):
    release = threading.Event()

    def reply(request):
        text = request["messages"][0]["content"]
        release.wait()
        return Reply(text, delay=600 if text == "hangs" else 0)

    async def work(model):
        asked = [asyncio.create_task(bench.ask(model, t)) for t in ("hangs", "twin", "twin")]
        while not server.requests:
            await asyncio.sleep(0.01)
        asked[0].cancel()
        asked[1].cancel()
        release.set()
        return await asked[2]

    with ScriptedServer(reply) as server:
        assert bench.run(server, work, concurrency="1").text == "twin"


def test_all_slots_are_used_and_no_more(bench):
    together = threading.Barrier(64, timeout=60)
    with ScriptedServer(lambda request: str(together.wait())) as server:
        bench.many(server, map(str, range(128)), concurrency="64")
    assert (server.most_in_flight, len(server.requests)) == (64, 128)


def test_opening_a_model_does_not_import_litellm():
    program = """
import asyncio, sys
from engines.calls import MemoryCache
from engines.models import Models, ModelSection
async def main():
    sections = {"m": ModelSection(model="scripted", api_base=sys.argv[1])}
    async with Models(sections, MemoryCache(), print) as models:
        await models.open("m")
asyncio.run(main())
assert not {"litellm", "ctranslate2"} & set(sys.modules)
"""
    with ScriptedServer(str) as server:
        subprocess.run([sys.executable, "-c", program, server.url], check=True)
