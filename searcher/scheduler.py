"""Drive a night: run what its policy asks for, hand back the results, and keep checkpoints."""

import asyncio
import math
import time
from collections import Counter
from itertools import islice
from typing import Any

from searcher import ceiling, decisions
from searcher.auditing import AUDIT_SLICE, audit, sealed
from searcher.estimate import Estimate
from searcher.figures import counted
from searcher.policies.registry import POLICIES
from searcher.session import Conveyor, Session
from searcher.states import State
from searcher.store.audits import earlier_test_looks, is_audited
from searcher.store.reports import Report, latest_report
from searcher.summary import named, summarise
from searcher.views.trials import list_trials
from searcher.watching import Progress, Watcher
from visits.errors import InputError, RunError
from visits.types import Slice

CHECKPOINT_SECONDS = 1.0
ESTIMATE_SECONDS = 10.0
HOPELESS = 10
"""After this many failures and no success, the fault lies with the set-up and not with a move."""


class Scheduler:
    def __init__(self, session: Session, watcher: Watcher, deadline: float = math.inf) -> None:
        self._session, self._watcher, self._deadline = session, watcher, deadline
        self._policy = POLICIES[session.plan.queue.policy]()
        self.journal = session.new_journal()
        self._estimates: list[Estimate] = []
        self._estimated_at = 0.0
        with session.evaluator.database.reading() as connection:
            self._earlier_looks = earlier_test_looks(connection, session.evaluator.search_id)

    async def search(self) -> None:
        """Until the budget is spent or nothing is left worth trying. If it is cancelled or meets
        a fault, it leaves a checkpoint from which the next run goes on."""
        left_in = self.journal.restore()
        self._began, self._spent_before = time.time(), self.journal.night.spent
        self._saved_at, self._told = 0.0, self.journal.night.decided
        try:
            await self._work_until_deadline(left_in)
            self._check_set_up(enough=1)
            decisions.end_for_budget(self.journal.night)
            await self._audit()
            await self._ceiling()
        except asyncio.CancelledError:
            self._save(State.STOPPED)
            raise
        except (InputError, RunError) as error:
            self._save(State.FAILED, message=str(error))
            raise
        self._save(State.FINISHED)

    async def _audit(self) -> None:
        session, night = self._session, self.journal.night
        evaluator, offered = session.evaluator, session.plan.visits_in(Slice.AUDIT)
        config_id = evaluator.configs.id_of(night.incumbent)
        with evaluator.database.reading() as connection:
            audited = is_audited(connection, evaluator.search_id, config_id)
        if night.incumbent == night.space.baseline or audited:
            return
        if cohort := sealed(session, offered, self._watcher):
            self._save(State.RUNNING, Progress(night.spent, night.spent, None, "auditing"))
            await audit(session, night.incumbent, cohort, AUDIT_SLICE, self._watcher)

    async def _ceiling(self) -> None:
        session, night = self._session, self.journal.night
        name, evaluator = session.plan.queue.name, session.evaluator
        with evaluator.database.reading() as connection:
            earlier = latest_report(connection, name, Report.CEILING, evaluator.search_id)
        stale = not earlier or earlier["config"] != night.space.names(night.incumbent)
        if stale and ceiling.is_wanted(session.plan):
            doing = "the transcription ceiling"
            self._save(State.RUNNING, Progress(night.spent, night.spent, None, doing))
            await ceiling.measure_ceiling(session, night.incumbent, self._watcher)

    async def _work_until_deadline(self, left_in: State) -> None:
        left = self._deadline - time.time()
        try:
            async with asyncio.timeout(left if math.isfinite(left) else None) as clock:
                if left_in is not State.RUNNING:  # After a crash it goes on as it would have.
                    await self._retry_failures()
                self._check_set_up()
                async with self._session.conveyor() as conveyor:
                    await self._drive(conveyor)
        except TimeoutError:
            if not clock.expired():
                raise

    async def _drive(self, conveyor: Conveyor) -> None:
        night = self.journal.night
        if not night.pending:  # With some pending, the checkpoint was taken after this step.
            night.fill(self._policy)
        while night.pending:
            if night.decided > self._told or time.time() > self._saved_at + CHECKPOINT_SECONDS:
                self._save(State.RUNNING, self._progress())
            new = islice(night.pending, len(conveyor), None)
            conveyor.add(self._session.job(ask.config, ask.visit) for ask in new)
            evaluation = await conveyor.next()
            self.journal.note(night.take(evaluation.result), evaluation)
            if evaluation.result.failure:
                self._check_set_up()
            night.fill(self._policy)

    async def _retry_failures(self) -> None:
        """A failure is never cached: try again those that a decision rests on, or may yet."""
        night = self.journal.night
        settled = {t.config for t in night.history() if t.position and not t.held_back}
        settled -= {night.space.baseline, night.incumbent}
        cells = [cell for cell in self.journal.failed if cell[0] not in settled]
        if not cells or (night.room <= 0 and self.journal.scored):
            return
        again = counted(len(cells), "evaluation")
        self._watcher.notify(f"Trying again {again} that could not be scored.")
        async with self._session.conveyor() as conveyor:
            conveyor.add(self._session.job(*cell) for cell in cells)
            retried = {cell: await conveyor.next() for cell in cells}
        if mended := {cell: e for cell, e in retried.items() if not e.result.failure}:
            self.journal.save(State.STOPPED, self._summary(State.STOPPED))
            self.journal.mend(mended)
            self._policy = POLICIES[self._session.plan.queue.policy]()
            self.journal = self._session.new_journal()
            self.journal.restore()

    def _check_set_up(self, enough: int = HOPELESS) -> None:
        journal, night = self.journal, self.journal.night
        baseline = night.evidence.of(night.space.baseline).values()
        enough = min(enough, len(night.cohort.validation))
        if len(baseline) >= enough and all(result.failure for result in baseline):
            what, causes = "The baseline could not", [result.failure for result in baseline]
        elif not journal.scored and len(journal.failed) >= 3 * HOPELESS:
            what, causes = (
                "No config could",
                [night.evidence.of(c)[v].failure for c, v in journal.failed],
            )
        else:
            return
        cause = Counter(causes).most_common(1)[0][0]
        raise RunError(f"{what} be scored in {counted(len(causes), 'attempt')}: {cause}")

    def _summary(self, state: State) -> dict[str, Any]:
        if state is not State.RUNNING or time.time() > self._estimated_at + ESTIMATE_SECONDS:
            self._estimates = self._policy.estimates(self.journal.night)
            self._estimated_at = time.time()
        visits = self._session.plan.visits
        return summarise(self.journal, visits, self._estimates, self._earlier_looks)

    def _progress(self) -> Progress:
        night = self.journal.night
        left = int(len(night.pending) + min(self._policy.remaining(night), max(night.room, 0)))
        done, seconds = night.spent - self._spent_before, None
        if done > night.lookahead:
            now = time.time()
            seconds = min((now - self._began) / done * left, max(self._deadline - now, 0))
        doing = "scouting"
        if night.running:
            trial = night.running[0]
            knob, value = named(night.space, trial.move).values()
            doing = f"trial {trial.number}, {knob} = {value}, on {trial.reached}"
        return Progress(night.spent, night.spent + left, seconds, doing)

    def _save(
        self, state: State, progress: Progress | None = None, message: str | None = None
    ) -> None:
        night, evaluator = self.journal.night, self._session.evaluator
        self.journal.save(
            state, self._summary(state) | {"progress": progress and vars(progress)}, message
        )
        self._saved_at = time.time()
        if night.decided > self._told:
            with evaluator.database.reading() as connection:
                new = night.decided - self._told
                for trial in list_trials(connection, evaluator.search_id, new, self._told):
                    self._watcher.decided(trial)
            self._told = night.decided
        if progress:
            self._watcher.progress(progress)
