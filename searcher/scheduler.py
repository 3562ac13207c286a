"""Drive a night: run what its policy asks for, hand back the results, and keep checkpoints."""

import asyncio
import math
import time
from itertools import islice

from searcher import decisions
from searcher.closing import audit_once, ceiling_once
from searcher.estimate import Estimate
from searcher.faults import check_set_up, retry_failures
from searcher.limits import Limits
from searcher.policies.registry import POLICIES
from searcher.proposing.proposer import propose
from searcher.session import Conveyor, Session
from searcher.states import State
from searcher.store.audits import earlier_test_looks
from searcher.summary import named, summarise
from searcher.views.trials import list_trials
from searcher.watching import Progress, Watcher
from visits.errors import InputError, RunError
from visits.types import Slice

CHECKPOINT_SECONDS = 1.0
ESTIMATE_SECONDS = 10.0
TICK_SECONDS = 0.2


class Scheduler:
    def __init__(self, session: Session, watcher: Watcher, began: float) -> None:
        self._session, self._watcher = session, watcher
        self._left_in = self._restore()
        audit, kept = 2 * len(session.plan.visits_in(Slice.AUDIT)), self._journal.notes
        self._limits = Limits(
            self._night.budget, kept.get("clock", {}), self._left_in, began, audit
        )
        self._estimates: list[Estimate] = []
        self._saved_at = self._estimated_at = 0.0
        self._told = self._night.decided
        with session.evaluator.database.reading() as connection:
            self._earlier_looks = earlier_test_looks(connection, session.evaluator.search_id)
        self.grace = 0.0
        """Seconds that the evaluations in flight get to finish if the search is cancelled."""

    async def search(self) -> None:
        """Until the budget is spent or nothing is left worth trying. If it is cancelled or meets
        a fault, it leaves a checkpoint from which the next run goes on."""
        try:
            await self._work_until_deadline()
            check_set_up(self._journal, enough=1)
            decisions.end_for_budget(self._night)
            spent = self._night.spent
            self._save(State.RUNNING, Progress(spent, spent, None, "finishing"))
            await audit_once(self._session, self._night.incumbent, self._watcher)
            if self._limits.seconds_left() > 0 and self._money_left() > 0:
                await ceiling_once(self._session, self._night.incumbent, self._watcher)
        except asyncio.CancelledError:
            self._save(State.STOPPED)
            raise
        except (InputError, RunError) as error:
            self._save(State.FAILED, message=str(error))
            raise
        self._save(State.FINISHED)

    def _restore(self) -> State:
        self._policy = POLICIES[self._session.plan.queue.policy]()
        self._journal = self._session.new_journal()
        self._night = self._journal.night
        return self._journal.restore()

    async def _work_until_deadline(self) -> None:
        """The wall clock is polled, since a timer would sleep through a suspended machine."""
        work = asyncio.create_task(self._work())
        try:
            while not work.done() and self._limits.seconds_left() > 0:
                await asyncio.wait([work], timeout=TICK_SECONDS)
        finally:
            work.cancel()
            await asyncio.wait([work])
        if not work.cancelled():
            work.result()

    async def _work(self) -> None:
        if self._money_left() <= 0:
            return
        # After a crash it goes on as it would have.
        if self._left_in is not State.RUNNING and (
            mended := await retry_failures(self._session, self._journal, self._watcher.notify)
        ):
            self._save(State.STOPPED)
            self._journal.mend(mended)
            self._restore()
        check_set_up(self._journal)
        async with self._session.conveyor() as conveyor:
            try:
                await self._drive(conveyor)
            except asyncio.CancelledError:
                await conveyor.finish(self.grace)
                raise

    async def _drive(self, conveyor: Conveyor) -> None:
        night = self._night
        if not night.pending:  # With some pending, the checkpoint was taken after this step.
            night.fill(self._policy)
        if (proposer := self._session.plan.queue.proposer) and not (night.pending or night.seen):
            # With no move to try yet, the proposer still needs notes to learn from.
            count = int(min(4 * proposer.notes, night.room))
            for ask in night.wanted([night.incumbent], night.cohort.validation[:count]):
                night.ask(ask)
        while self._money_left(min(len(night.pending), conveyor.width)) > 0:
            if self._proposals_are_due():
                await self._propose()
                continue
            if not night.pending:
                return
            if night.decided > self._told or time.time() > self._saved_at + CHECKPOINT_SECONDS:
                self._save(State.RUNNING, self._progress())
            new = islice(night.pending, len(conveyor), None)
            conveyor.add(self._session.job(ask.config, ask.visit) for ask in new)
            evaluation, spent = await conveyor.next(), night.spent
            self._journal.note(night.take(evaluation.result), evaluation)
            if night.spent > spent:
                self._limits.count()
            if evaluation.result.failure:
                check_set_up(self._journal)
            night.fill(self._policy)

    def _money_left(self, in_flight: int = 0) -> float:
        calls = self._session.calls
        if self._night.budget.cost and calls.unpriced:
            cause = f"the server of {calls.unpriced} reports no token counts"
            raise RunError(f"`budget.cost` cannot be kept: {cause}")
        each = calls.cost_at_worst / max(self._night.spent, 1)
        return self._limits.money_left(calls.cost, each, in_flight)

    def _proposals_are_due(self) -> bool:
        """When nothing else is left to try, and at even steps through the budget."""
        night, section = self._night, self._session.plan.queue.proposer
        rounds = self._journal.notes.get("proposals", ())
        if not section or len(rounds) >= section.rounds or not night.may_open:
            return False
        if sum(len(one["prompts"]) for one in rounds) >= section.proposals:
            return False
        if not night.evidence.validation_log:
            return False
        used = max(
            night.spent / (night.budget.evaluations or math.inf),
            night.decided / (night.budget.trials or math.inf),
            self._limits.share_used(self._session.calls.cost),
        )
        return not night.pending or used >= (len(rounds) + 1) / (section.rounds + 2)

    async def _propose(self) -> None:
        session, night = self._session, self._night
        rounds = self._journal.notes.setdefault("proposals", [])
        estimates = self._policy.estimates(night)
        rounds.append(await propose(session, night, estimates, rounds, self._watcher.notify))
        if rounds[-1]["prompts"]:
            session.plan.add_prompts(rounds[-1]["prompts"])
            self._policy, night.memory = POLICIES[session.plan.queue.policy](), {}
            night.fill(self._policy)

    def _progress(self) -> Progress:
        night, pace = self._night, self._limits.pace
        left = int(len(night.pending) + min(self._policy.remaining(night), max(night.room, 0)))
        seconds = pace and min(pace * left, max(self._limits.deadline - time.time(), 0))
        doing = "scouting"
        if night.running:
            trial = night.running[0]
            knob, value = named(night.space, trial.move).values()
            doing = f"trial {trial.number}, {knob} = {value}, on {trial.reached}"
        return Progress(night.spent, night.spent + left, seconds, doing)

    def _save(
        self, state: State, progress: Progress | None = None, message: str | None = None
    ) -> None:
        night, journal, evaluator = self._night, self._journal, self._session.evaluator
        if state is not State.RUNNING or time.time() > self._estimated_at + ESTIMATE_SECONDS:
            self._estimates, self._estimated_at = self._policy.estimates(night), time.time()
        summary = summarise(
            journal, self._session.plan.visits, self._estimates, self._earlier_looks
        )
        journal.notes["clock"] = self._limits.record()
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
