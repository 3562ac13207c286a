import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.postgres_server import PostgresServer, server_programs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which never enter the repository."""
    folder = os.environ.get("SCRIBE_SEARCH_DATA")
    if not folder:
        pytest.skip("SCRIBE_SEARCH_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def postgres():
    """A throwaway PostgreSQL server. Each pytest worker that asks gets its own."""
    programs = server_programs()
    if not (programs and importlib.util.find_spec("psycopg")):
        give_up = pytest.fail if os.environ.get("SCRIBE_SEARCH_REQUIRE_POSTGRES") else pytest.skip
        give_up("this needs PostgreSQL's server programs and the `postgres` extra")
    with PostgresServer(programs) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind, as a queue's `database` names it."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/trials.db"
    return request.getfixturevalue("postgres").new_database()
