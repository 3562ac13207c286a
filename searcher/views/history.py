"""Earlier nights, and the other searches in the same database."""

from sqlalchemy import func, select

from searcher.states import State
from searcher.store.tables import searches
from searcher.views.searches import Json, Log, config_names, moment
from searcher.views.status import state_of
from searcher.views.verdict import verdict_on


def list_searches(log: Log, limit: int, offset: int = 0) -> tuple[list[Json], int]:
    """The latest first, and how many there are in all."""
    with log.reading() as connection:
        if connection is None:
            return [], 0
        page = select(searches).order_by(searches.c.run_at.desc()).limit(limit).offset(offset)
        found = []
        for search in connection.execute(page).all():
            state = state_of(log, connection, search)
            verdict = verdict_on(connection, search, search.incumbent_id)
            undecided = state is State.RUNNING and not verdict["audits"]
            found.append(
                {
                    "id": search.id,
                    "name": search.name,
                    "state": state,
                    "policy": search.definition["policy"],
                    "evaluations": search.spent,
                    "verdict": None if undecided else verdict["verdict"],
                    "gain": verdict["gain"],
                    "config": config_names(connection, search, search.incumbent_id),
                    "baseline": config_names(connection, search, search.baseline_id),
                    "started_at": moment(search.created_at),
                }
            )
        return found, connection.execute(select(func.count(searches.c.id))).scalar_one()
