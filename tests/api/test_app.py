import time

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
    assert "<script>alert" not in page.text
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 * 7 }}" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("path", "kind"),
    [("/nowhere", "text/html"), ("/static/x.js", "text/html"), ("/api/x", "application/json")],
)
def test_what_is_not_found_is_explained_in_the_readers_format(client, path, kind):
    response = client.get(path)
    assert response.status_code == 404 and response.headers["content-type"].startswith(kind)
    assert "nothing at this address" in response.text


def test_links_keep_the_filters(client):
    first = client.get("/api/trials?outcome=rejected&sort=number&descending=1&limit=3&search=1")
    second = client.get(first.links["next"]["url"])
    rejected = [t["number"] for t in client.get("/api/trials").json() if t["outcome"] == "rejected"]
    assert [t["number"] for t in first.json() + second.json()] == sorted(rejected, reverse=True)
    assert first.headers["x-total-count"] == "4" and "next" not in second.links
    assert client.get(second.links["prev"]["url"]).json() == first.json()


@pytest.mark.parametrize("route", ["status", "values", "trials", "trials/1", "audits", "export"])
def test_a_route_reads_the_search_that_is_named(client, route):
    assert client.get(f"/api/{route}?search=1").json() == client.get(f"/api/{route}").json()
    assert client.get(f"/api/{route}?search=2").status_code == 404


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


def test_routes_answer_while_the_search_writes(tmp_path):
    project = Project(tmp_path).with_harness(
        "while len(open('requests.jsonl').readlines()) > 10 * len(os.listdir('read')):\n"
        "    time.sleep(0.01)\n"
        "return config['k']",
        knobs={"k": list(range(6))},
        policy="plain",
    )
    (read := tmp_path / "read").mkdir()  # The harness answers ten requests for each round of reads.
    client, states, decided = client_of(project), set(), []
    with project.spawn("run") as process:
        try:
            while process.poll() is None:
                if not project.requests():
                    time.sleep(0.05)
                    continue
                states.add(client.get("/api/status").raise_for_status().json()["state"])
                client.get("/api/export?format=csv").raise_for_status()
                trials = client.get("/api/trials").raise_for_status().json()
                assert trials[: len(decided)] == decided
                decided = [trial for trial in trials if trial["spent"] is not None]
                if trials:
                    client.get(f"/api/trials/{trials[-1]['number']}").raise_for_status()
                (read / str(time.time_ns())).touch()
                time.sleep(0.05)
        finally:
            process.kill()
        assert process.returncode == 0, process.stderr.read()
    assert "running" in states and decided


def test_an_earlier_search_is_listed_and_can_be_read(tmp_path):
    project = project_in(tmp_path, budget={"trials": 1})
    client = client_of(project)
    assert client.get("/api/searches").json() == []
    project.json("run")
    project.edit(objective={"score": 2}).json("run")
    assert [search["id"] for search in client.get("/api/searches").json()] == [2, 1]
    assert client.get("/api/status?search=1").json()["objective"] == {"score": 1}
