import httpx

from tests.scripted_server import ScriptedServer


def test_a_post_needs_no_content_type_and_a_bad_one_is_refused():
    with ScriptedServer(lambda request: request["model"]) as server:

        def post(content):
            return httpx.post(f"{server.url}/chat/completions", content=content, trust_env=False)

        assert post(b'{"model": "m"}').json()["choices"][0]["message"]["content"] == "m"
        for content in b"", b"not JSON", b"[]":
            assert post(content).status_code == 400
