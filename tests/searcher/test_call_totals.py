from contextlib import closing

from sqlalchemy import insert

from searcher.store.call_totals import add_up, totals
from searcher.store.database import Database
from searcher.store.tables import calls
from searcher.views.searches import Log
from tests.driving import Project


def test_the_totals_are_the_same_whenever_they_were_last_added_up(tmp_path, database_url):
    project = Project(tmp_path)
    project.with_harness("return 1", knobs={"k": ["a", "b"]}, database=database_url).json("run")
    call = {"key": "k", "model": "m", "seconds": 0.5, "created_at": 0, "text": "", "search_id": 1}
    made = [
        call | {"stage": "note", "input_tokens": 2_000_000_000, "cost": 0.25},
        call | {"stage": "judge", "failure": "timed out"},
        call | {"stage": "note", "search_id": None},
    ]
    with closing(Database(Log(project.queue).address.database)) as database:
        for round in range(1, 6):
            with database.writing() as connection:
                for row in made:
                    connection.execute(insert(calls), row)
                if round % 2 == 0:
                    add_up(connection, 1)
                judge, note = totals(connection, 1)
            assert (judge["calls"], judge["failed"], judge["cost"]) == (round, round, None)
            assert (note["calls"], note["failed"], note["cost"]) == (round, 0, round / 4)
            assert (note["input_tokens"], note["seconds"]) == (2_000_000_000 * round, round / 2)
    assert [row["calls"] for row in project.json("status")["calls"]] == [5, 5]
