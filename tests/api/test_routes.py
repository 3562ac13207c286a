import json
from urllib.parse import quote

import pytest
import schemathesis
import yaml
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from api import routes
from searcher.views.searches import Log
from searcher.views.visits import trial_visit
from tests.nights_to_review import MARKED_VISIT, client_of, reviewed_night, ticket


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return reviewed_night(tmp_path_factory.mktemp("night"))


@pytest.fixture(scope="module")
def client(project):
    return client_of(project)


def test_every_route_fits_its_declared_type(project, client):
    for route in routes.router(Log(project.queue)).routes:
        id = "a1" if "audit" in route.path else "v1"
        answer = client.get(route.path_format.format(number=2, audit=1, id=id)).raise_for_status()
        assert answer.json(), route.path
        TypeAdapter(route.response_model).validate_json(answer.content, strict=True)


def test_no_key_of_a_view_is_dropped(project, client):
    status = project.json("status")
    assert client.get("/api/status").json() == status
    assert client.get("/api/values").json() == status["values"]
    assert client.get("/api/trials/3").json() == project.json("show", 3)
    with Log(project.queue).latest() as (connection, search):
        visit = json.loads(json.dumps(trial_visit(connection, search, 3, MARKED_VISIT)))
    assert client.get(f"/api/trials/3/visits/{quote(MARKED_VISIT, safe='')}").json() == visit


def test_an_audit_visit_has_scores_and_no_text(client):
    answer = client.get("/api/audits/1/visits/a1")
    assert answer.json()["sealed"] and answer.json()["notes"][1]["objective"] > 0
    assert ticket("a1") not in answer.text
    assert ticket("v1") in client.get("/api/trials/2/visits/v1").text


@pytest.mark.parametrize("format", ["yaml", "json", "csv", "jsonl", "notes"])
def test_a_download_is_the_file_that_the_command_writes(project, client, format):
    answer = client.get(f"/api/export?format={format}")
    assert answer.headers["content-disposition"].startswith("attachment")
    assert answer.text == project.cli("export", "--format", format).out != ""


def test_a_study_and_another_trials_config_can_be_downloaded(client):
    assert client.get("/api/export?format=optuna").content.startswith(b"SQLite format 3")
    config = yaml.safe_load(client.get("/api/export?format=yaml&trial=1").text)["config"]
    assert config["prompt"] == "lucky"


def test_schemathesis_finds_no_server_error(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) >= 8
    codes = set()

    @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.data())
    def ask(operation, mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        query = dict(case.query or {})
        if data.draw(st.booleans()):  # Most ids name no search, and would hide all that follows.
            query.pop("search", None)
        answer = client.get(case.formatted_path, params=query)
        assert answer.status_code in (200, 404, 422), answer.url
        codes.add(answer.status_code)

    for operation in operations:
        for mode in schemathesis.GenerationMode:
            ask(operation, mode)
    assert codes == {200, 404, 422}
