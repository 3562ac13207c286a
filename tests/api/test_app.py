import re
import signal
import socket

import httpx
import pytest
from fastapi.testclient import TestClient

from api.app import create_app
from searcher.views.searches import Log
from tests.driving import Project

MARKUP = "<script>alert(1)</script>{{ 7 * 7 }}"


def project_in(folder, **sections):
    sections = {"knobs": {"k": [0, 1, 2, 3, 4, MARKUP]}, "policy": "plain"} | sections
    return Project(folder).with_harness("return int(config['k'] == 3)", name=MARKUP, **sections)


def client_of(project):
    return TestClient(create_app(Log(project.queue)), base_url="http://127.0.0.1")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = project_in(tmp_path_factory.mktemp("night"))
    project.json("run")
    return project


@pytest.fixture(scope="module")
def client(project):
    return client_of(project)


@pytest.mark.parametrize(
    ("route", "words"),
    [("status", "status"), ("trials", "trials"), ("trials/2", "show 2"), ("export", "export")],
)
def test_a_route_gives_what_its_command_prints(project, client, route, words):
    assert client.get(f"/api/{route}").json() == project.json(*words.split())


def pages(client, limit):
    found, url = [], f"/api/trials?limit={limit}"
    while url:
        response = client.get(url)
        found.append([trial["number"] for trial in response.json()])
        url = response.links.get("next", {}).get("url")
    return found


def test_link_headers_lead_through_every_trial_once(client):
    assert pages(client, 2) == [[1, 2], [3, 4], [5]]
    assert pages(client, 5) == [[1, 2, 3, 4, 5]]
    assert client.get("/api/trials?offset=5").json() == []


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("trials/6", 404),
        (f"trials/{10**30}", 404),
        ("export?trial=0", 404),
        ("trials/x", 422),
        ("trials?limit=0", 422),
        ("trials?offset=-1", 422),
    ],
)
def test_a_wrong_request_gets_a_sentence(client, path, status):
    response = client.get(f"/api/{path}")
    assert response.status_code == status
    assert isinstance(response.json()["detail"], str)


def test_markup_stays_text(client):
    page = client.get("/")
    assert "<script" not in page.text
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 * 7 }}" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_the_service_only_reads_and_only_for_its_own_host_name(client):
    assert client.post("/api/trials").status_code == 405
    assert client.get("/api/status", headers={"host": "other.invalid"}).status_code == 400


def test_the_service_follows_a_database_that_comes_and_goes(tmp_path):
    project = project_in(tmp_path, budget={"trials": 2})
    client = client_of(project)
    assert client.get("/").status_code == 200
    assert client.get("/api/export").status_code == 404
    assert pages(client, 9) == [[]]
    project.json("run")
    assert pages(client, 9) == [[1, 2]]
    project.database.unlink()
    project.edit(budget={"trials": 1}).json("run")
    assert pages(client, 9) == [[1]]


def test_serve_listens_on_loopback(project):
    with project.spawn("serve", "--port", "0") as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())[0]
            response = httpx.get(f"{url}api/status", timeout=60, trust_env=False)
            assert response.json() == project.json("status")
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def test_a_port_in_use_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = project.cli("serve", "--port", taken.getsockname()[1])
    assert ran.code == 1
    assert "try --port" in ran.err
