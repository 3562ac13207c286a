import logging

import pytest

from engines.providers import HOSTED
from engines.schema import ModelSection
from tests.scripted_server import Reply, ScriptedServer
from visits.errors import RunError

ROUTES = [*HOSTED, "openai", "hosted_vllm", "azure", "ollama", "ollama_chat", "lm_studio"]


@pytest.mark.filterwarnings("ignore:Items? .* `ReadOnly` qualifier")
@pytest.mark.parametrize("provider", ROUTES)
def test_no_route_follows_a_redirect_or_proxy_or_shows_text(
    bench, provider, monkeypatch, capfd, caplog
):
    caplog.set_level(logging.DEBUG)
    with ScriptedServer(str) as elsewhere:
        redirect = Reply("PATIENT", status=307, headers={"Location": elsewhere.url})
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("OPENAI_API_KEY", "OPENAI_ORGANIZATION", f"{provider.upper()}_API_KEY"):
            monkeypatch.setenv(name, "IMPLICIT")
        with ScriptedServer(lambda r: redirect) as server, pytest.raises(RunError, match="307"):
            bench.once(server, "PATIENT", model=f"{provider}/scripted")
    assert len(server.requests) == 1
    assert "PATIENT" in str(server.requests)
    assert not elsewhere.headers
    assert "IMPLICIT" not in str(server.headers)
    assert "PATIENT" not in caplog.text
    assert capfd.readouterr() == ("", "")


def test_the_named_key_is_sent_and_must_be_set(bench, monkeypatch):
    with ScriptedServer(lambda request: "ok") as server:
        with pytest.raises(RunError, match="set the variable WRITER_KEY"):
            bench.once(server, api_key_env="WRITER_KEY")
        monkeypatch.setenv("WRITER_KEY", "k-1\n")
        bench.once(server, api_key_env="WRITER_KEY")
    # The list of models is read before the call and after it.
    assert [headers["authorization"] for headers in server.headers] == ["Bearer k-1"] * 3


@pytest.mark.parametrize("provider", ["ollama", "ollama_chat"])
@pytest.mark.parametrize("path", ["", "/", "/v1"])
def test_ollama_is_called_at_its_openai_compatible_url(bench, provider, path):
    with ScriptedServer(lambda request: "ok") as server:
        keys = {"model": f"{provider}/scripted", "api_base": server.url.removesuffix("/v1") + path}
        assert ModelSection.model_validate(keys).urls == (server.url,)
        assert bench.once(server, **keys).text == "ok"
    [request] = server.requests
    assert request["model"] == "scripted"
    assert request["messages"] == [{"role": "user", "content": "a visit"}]
