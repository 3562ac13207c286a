"""Save a night with the summary that `status` and the pages read, and tell of its decisions."""

import time

from searcher.estimate import Estimate
from searcher.journal import Journal
from searcher.night import Policy
from searcher.session import Session
from searcher.states import State
from searcher.store.audits import earlier_test_looks
from searcher.summary import summarise
from searcher.views.trials import list_trials
from searcher.watching import Progress, Watcher

CHECKPOINT_SECONDS = 1.0
ESTIMATE_SECONDS = 10.0
ESTIMATE_SHARE = 0.01
"""Of the night, at most. Estimates cost more as results gather, and hold up calls meanwhile."""


class Checkpoints:
    def __init__(self, session: Session, journal: Journal, watcher: Watcher) -> None:
        self._session, self._journal, self._watcher = session, journal, watcher
        self._estimates: list[Estimate] = []
        self._estimated_under, self._told = journal.night.parent, journal.night.decided
        self._saved_at = self._estimate_at = 0.0
        with session.evaluator.database.reading() as connection:
            self._earlier_looks = earlier_test_looks(connection, session.evaluator.search_id)

    def is_due(self) -> bool:
        late = time.time() > self._saved_at + CHECKPOINT_SECONDS
        return late or self._journal.night.decided > self._told

    def save(
        self, policy: Policy, state: State, progress: Progress | None, message: str | None
    ) -> None:
        night, journal, evaluator = self._journal.night, self._journal, self._session.evaluator
        stale = time.time() > self._estimate_at or night.parent != self._estimated_under
        if state is not State.RUNNING or stale:
            began, self._estimated_under = time.monotonic(), night.parent
            self._estimates = policy.estimates(night)
            pause = max(ESTIMATE_SECONDS, (time.monotonic() - began) / ESTIMATE_SHARE)
            self._estimate_at = time.time() + pause
        summary = summarise(
            journal, self._session.plan.visits, self._estimates, self._earlier_looks
        )
        journal.save(state, summary | {"progress": progress and vars(progress)}, message)
        self._saved_at = time.time()
        if night.decided > self._told:
            with evaluator.database.reading() as connection:
                new = night.decided - self._told
                for trial in list_trials(connection, evaluator.search_id, new, self._told):
                    self._watcher.decided(trial)
            self._told = night.decided
        if progress:
            self._watcher.progress(progress)
