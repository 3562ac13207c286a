import asyncio
import random
import time
from itertools import count

import pytest

from engines import served
from engines.backend import TOO_LONG
from engines.hangs import Hangs
from engines.truncation import CUT
from tests.scripted_server import Reply, ScriptedServer
from visits.errors import InputError, RunError, Unscored

FAULTS = [
    Reply(status=429),
    Reply(status=500),
    Reply(drop=True),
    Reply(raw='{"choices": [{'),
    Reply(raw="{}"),
    Reply("half", "abort"),
    Reply(delay=600),
]


def echo(request):
    return request["messages"][0]["content"]


@pytest.mark.parametrize("provider", ["openai", "hosted_vllm"])
def test_random_faults_lose_no_call(bench, provider):
    dice, texts = random.Random(0), [f"visit {n}" for n in range(150)]
    with ScriptedServer(
        lambda r: dice.choice(FAULTS) if dice.random() < 0.2 else echo(r)
    ) as server:
        calls = bench.many(server, texts, timeout="1", model=f"{provider}/scripted")
    assert [call.text for call in calls] == texts
    assert len(server.requests) > len(texts)


def test_retry_after_is_honoured(bench):
    arrivals = []

    def reply(request):
        arrivals.append(time.monotonic())
        return "ok" if arrivals[1:] else Reply(status=429, headers={"Retry-After": "0.5"})

    with ScriptedServer(reply) as server:
        bench.once(server)
    assert arrivals[1] - arrivals[0] >= 0.5


@pytest.mark.parametrize("fault", [Reply("SECRET", status=500), Reply("SECRET", status=400)])
def test_a_request_that_alone_keeps_failing_is_unscored(bench, fault):
    with ScriptedServer(lambda r: fault if echo(r) == "poison" else "ok") as server:
        result = bench.once(server, "poison")
    assert f"HTTP {fault.status}" in result.reason
    assert "SECRET" not in result.reason
    assert not bench.lines


def test_a_rate_limit_blames_no_request(bench):
    limits = [Reply(status=429)] * 2 * served.ATTEMPTS
    with ScriptedServer(lambda r: limits.pop() if limits and echo(r) == "long" else "ok") as server:
        assert bench.once(server, "long").text == "ok"


def through_outage(bench, server, root=None):
    async def work(model):
        server.down = True
        calls = asyncio.gather(*(bench.ask(model, str(n)) for n in range(20)))
        while not bench.lines:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.5)
        server.root, server.down = root, False
        return await calls

    return bench.run(server, work)


def test_an_outage_pauses_and_blames_nobody(bench):
    with ScriptedServer(echo) as server:
        assert [call.text for call in through_outage(bench, server)] == list(map(str, range(20)))
    began, ended = bench.lines
    assert "is down" in began
    assert "is back" in ended


def test_other_weights_after_an_outage_stop_the_run(bench):
    with ScriptedServer(echo) as server, pytest.raises(RunError, match="other weights"):
        through_outage(bench, server, root="tuned")
    assert not bench.kept


def test_a_reply_from_weights_swapped_a_moment_ago_is_not_kept(bench):
    async def work(model):
        server.root = "tuned"
        await bench.ask(model)

    with ScriptedServer(echo) as server, pytest.raises(RunError, match="other weights"):
        bench.run(server, work)
    assert not bench.kept


def test_weights_swapped_without_an_outage_are_noticed(bench, monkeypatch):
    monkeypatch.setattr(served, "CARD_SECONDS", 0)

    async def work(model):
        server.root = "tuned"
        await bench.ask(model)

    with ScriptedServer(echo) as server, pytest.raises(RunError, match="other weights"):
        bench.run(server, work)
    assert not server.requests


def test_patience_runs_out(bench):
    with ScriptedServer(lambda r: Reply(status=503)) as server:
        with pytest.raises(RunError, match="has been down"):
            bench.once(server, patience="0.2")
        server.down = True
        with pytest.raises(RunError, match="cannot be reached"):
            bench.fingerprint(server)


@pytest.mark.parametrize(("status", "advice"), [(401, "key"), (404, "name")])
def test_a_wrong_key_or_name_stops_at_once(bench, status, advice):
    with (
        ScriptedServer(lambda r: Reply("SECRET", status=status)) as server,
        pytest.raises(RunError, match=advice) as caught,
    ):
        bench.once(server)
    assert len(server.requests) == 1
    assert "SECRET" not in str(caught.value)
    assert caught.value.__context__ is None


def test_a_misspelt_name_is_found_on_opening(bench):
    with (
        ScriptedServer(lambda r: Reply(status=404)) as server,
        pytest.raises(RunError, match="did you mean 'scripted'"),
    ):
        bench.fingerprint(server, model="hosted_vllm/scriptd")


@pytest.mark.parametrize("listed", [[], ["other"]])
def test_a_model_that_is_listed_once_used_is_not_taken_for_new_weights(bench, monkeypatch, listed):
    monkeypatch.setattr(served, "CARD_SECONDS", 0)

    async def work(model):
        return [(await bench.ask(model, text)).text for text in "ab"]

    with ScriptedServer(lambda r: server.models.append("scripted") or echo(r), listed) as server:
        assert bench.run(server, work) == ["a", "b"]


def test_a_server_need_not_list_its_models(bench):
    with ScriptedServer(echo) as server:
        server.listing = Reply(status=404)
        assert bench.once(server).text == "a visit"


def test_replicas_share_the_work_and_cover_for_each_other(bench):
    async def work(model):
        assert model.slots == 4
        await asyncio.gather(*(bench.ask(model, f"a{n}") for n in range(8)))
        assert one.requests
        assert other.requests
        one.down = True
        return await asyncio.gather(*(bench.ask(model, f"b{n}") for n in range(20)))

    with ScriptedServer(echo) as one, ScriptedServer(echo) as other:
        urls = [one.url, other.url]
        calls = bench.run(one, work, api_base=urls, concurrency="2")
        assert not any(isinstance(call, Unscored) for call in calls)
        one.down, one.root = False, "tuned"
        with pytest.raises(InputError, match="same weights"):
            bench.fingerprint(one, api_base=urls)


def test_a_replica_that_is_down_at_the_start_joins_when_it_is_back(bench):
    async def work(model):
        assert not isinstance(await bench.ask(model, "first"), Unscored)
        one.down = False
        for number in count():
            await asyncio.gather(*(bench.ask(model, f"{number} {n}") for n in range(4)))
            if any(echo(request)[0].isdigit() for request in one.requests):
                return

    with ScriptedServer(echo) as one, ScriptedServer(echo) as other:
        one.down = True
        bench.run(
            one, lambda model: asyncio.wait_for(work(model), 60), api_base=[one.url, other.url]
        )


@pytest.mark.parametrize("stated", [None, 100])
def test_max_tokens_shrinks_to_fit_and_a_prompt_is_never_cut(bench, stated):
    def reply(request):
        if len(echo(request).split()) + request["max_tokens"] > 100:
            return Reply("This model's maximum context length is 100 tokens.", status=400)
        return str(request["max_tokens"])

    with ScriptedServer(reply, max_model_len=stated) as server:
        fits, too_long = bench.many(server, ["word " * 60, "word " * 120])
    assert (fits.text, too_long) == ("40", TOO_LONG)


def test_a_declared_context_protects_from_a_server_that_would_cut(bench):
    with ScriptedServer(echo) as server:
        assert bench.once(server, "word " * 120, context="100") == TOO_LONG
    assert not server.requests


def test_a_request_that_always_hangs_is_given_up_early(bench):
    with ScriptedServer(lambda r: Reply("ok", delay=600 * (echo(r) == "poison"))) as server:
        assert "keeps hanging" in bench.once(server, "poison", timeout="0.5").reason
    assert [echo(request) for request in server.requests].count("poison") == 5


@pytest.mark.parametrize("rate", [0.01, 0.04, 0.2])
def test_chance_time_outs_convict_nobody(rate):
    dice, hangs = random.Random(0), Hangs()
    for answers in range(200_000):
        time_outs = 0
        while dice.random() < rate:
            time_outs += 1
            assert not hangs.convict(time_outs, answers)
        hangs.strays += time_outs


@pytest.mark.parametrize(
    ("words", "usage", "cut"),
    [
        (300, lambda words: min(words, 100), True),
        (1800, lambda words: min(words * 4 // 3, 2048), True),
        (1536, lambda words: words * 4 // 3, False),
        (300, lambda words: 10, False),
        (300, lambda words: words // 2 + 1, False),
    ],
)
def test_a_silently_cut_prompt_is_caught_by_its_usage(bench, words, usage, cut):
    with ScriptedServer(lambda r: Reply("ok", prompt_tokens=usage(len(echo(r).split())))) as server:
        assert (bench.once(server, "word " * words) == CUT) == cut
    assert bool(bench.kept) != cut


def test_a_request_that_a_live_server_always_drops_is_unscored(bench):
    with ScriptedServer(lambda r: Reply(drop=True) if echo(r) == "poison" else "ok") as server:
        result = bench.once(server, "poison")
    assert "this request alone (a lost connection)" in result.reason
    assert sum(echo(request) == "poison" for request in server.requests) == served.ATTEMPTS
    assert not bench.lines
