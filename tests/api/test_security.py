"""Addresses off loopback are tried in process only: nothing here listens on one."""

import re
import signal
import socket

import httpx
import pytest
from fastapi.testclient import TestClient

from api.app import create_app
from api.security import TOKEN_VARIABLE, access_for
from api.server import announcement
from searcher.views.searches import Log
from tests.driving import Project
from visits.errors import InputError

TOKEN = "a-long-enough-token"
BEARER = {"authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    return Project(tmp_path).with_harness("return 1", knobs={"k": ["a", "b"]})


@pytest.fixture
def local(project):
    return TestClient(create_app(Log(project.queue)), base_url="http://127.0.0.1")


@pytest.fixture
def remote(project, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    app = create_app(Log(project.queue), access_for("0.0.0.0", "0.0.0.0", ["Box.example:80"]))
    return TestClient(app, base_url="http://192.0.2.7:8765", follow_redirects=False)


@pytest.mark.parametrize(
    "host",
    ["other.invalid", "localhost.other.invalid", "localhost:1@other.invalid", "192.0.2.8", ""],
)
def test_a_foreign_host_is_refused_even_with_the_token(local, remote, host):
    for path in "/", "/api/status", "/static/style.css":
        assert local.get(path, headers={"host": host}).status_code == 400
        assert remote.get(path, headers=BEARER | {"host": host}).status_code == 400


def test_the_machines_own_names_are_taken(local, remote):
    for host in "LOCALHOST:9000", "[::1]:8765", "127.0.0.1":
        assert local.get("/api/status", headers={"host": host}).status_code == 200
    for host in "192.0.2.7:8765", "box.example", socket.gethostname():
        assert remote.get("/api/status", headers=BEARER | {"host": host}).status_code == 200


@pytest.mark.parametrize("path", ["/", "/api/status", "/openapi.json", "/static/style.css", "/x"])
def test_off_loopback_everything_needs_the_token(remote, path):
    assert remote.get(path).status_code == 401
    for wrong in "", TOKEN[:-1], TOKEN + "x", "é":
        assert remote.get(path, params={"token": wrong}).status_code == 401
        assert remote.get(path, headers={"authorization": f"Bearer {wrong}".encode()}).is_error
    assert remote.get(path, headers=BEARER).status_code == (404 if path == "/x" else 200)


def test_a_token_in_the_address_is_traded_for_a_cookie(remote):
    answer = remote.get(f"/api/trials?limit=5&token={TOKEN}")
    assert (answer.status_code, answer.headers["location"]) == (303, "/api/trials?limit=5")
    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
    assert remote.get("/api/trials").status_code == 200
    remote.cookies = {cookie.partition("=")[0]: "guessed"}
    assert remote.get("/api/trials").status_code == 401


@pytest.mark.parametrize("path", ["//other.invalid/", "/%2Fother.invalid", "/%5Cother.invalid"])
def test_no_redirect_leaves_the_host(remote, path):
    location = remote.get(f"http://192.0.2.7:8765{path}?token={TOKEN}").headers["location"]
    assert re.fullmatch(r"/(%5C)?other\.invalid/?", location)


def test_the_service_only_reads_and_confines_every_answer(local):
    answers = [local.request(method, "/api/trials") for method in ("POST", "PUT", "DELETE")]
    assert {answer.status_code for answer in answers} == {405}
    for answer in *answers, local.get("/"), local.get("/x"), local.get("/", headers={"host": "x"}):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"


def test_only_plain_loopback_goes_without_a_token(project):
    assert access_for("localhost", "127.0.0.1").token is access_for("::1", "::1").token is None
    made = [access_for(address, address).token for address in ("0.0.0.0", "::", "192.0.2.7")]
    made.append(access_for("127.0.0.1", "127.0.0.1", ["proxy.example"]).token)
    assert len(set(made)) == 4 and min(map(len, made)) > 40


def test_only_a_generated_token_is_printed(project, monkeypatch):
    access = access_for("192.0.2.7", "192.0.2.7")
    assert str(announcement("192.0.2.7", 80, access)).count(access.token) == 1
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    access = access_for("192.0.2.7", "192.0.2.7")
    assert access.token == TOKEN and TOKEN not in f"{announcement('192.0.2.7', 80, access)}{access}"


@pytest.mark.parametrize("held", ["", "short"])
def test_a_named_variable_must_hold_a_good_token(monkeypatch, held):
    monkeypatch.setenv("MINE", held)
    with pytest.raises(InputError, match="16 or more"):
        access_for("127.0.0.1", "127.0.0.1", variable="MINE")


@pytest.mark.parametrize(
    ("ending", "words"), [(signal.SIGINT, ()), (signal.SIGTERM, ("--token-env", "MINE"))]
)
def test_serve_listens_on_loopback_logs_no_token_and_ends_cleanly(
    project, monkeypatch, ending, words
):
    monkeypatch.setenv("MINE", TOKEN)
    with project.spawn("serve", "--port", "0", *words) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert client.get("/api/status").status_code == (401 if words else 200)
                answer = client.get(f"/api/status?token={TOKEN}", follow_redirects=True)
            assert answer.json() == project.json("status")
        finally:
            process.send_signal(ending)
        said = process.stderr.read() + process.stdout.read()
    assert process.returncode == 0 and "Traceback" not in said and TOKEN not in said


def test_a_port_in_use_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = project.cli("serve", "--port", taken.getsockname()[1])
    assert ran.code == 1
    assert "try --port" in ran.err
