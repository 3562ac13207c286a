"""Drive a night: run what its policy asks for, hand back the results, and keep checkpoints."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import islice
from typing import Any

from engines.models import freely
from searcher import decisions
from searcher.auditing import NothingScored
from searcher.checkpoints import Checkpoints
from searcher.closing import audit_once, ceiling_once
from searcher.faults import check_set_up, retry_failures
from searcher.limits import Limits
from searcher.owed_audit import AUDIT_OWED, ending_key
from searcher.policies.registry import POLICIES
from searcher.proposing.proposer import propose, try_key
from searcher.purse import Purse, Spent
from searcher.session import Conveyor, Session
from searcher.stalling import Stall
from searcher.states import State
from searcher.summary import named
from searcher.watching import Progress, Watcher
from visits.errors import InputError, RunError
from visits.types import Slice

TICK_SECONDS = 0.2


async def _as_long_as(condition: Callable[[], bool], work: Coroutine[Any, Any, None]) -> bool:
    """Whether it finished. The condition is polled, since a timer would sleep through a suspended
    machine."""
    task = asyncio.create_task(work)
    try:
        while not task.done() and condition():
            await asyncio.wait([task], timeout=TICK_SECONDS)
    finally:
        task.cancel()
        await asyncio.wait([task])
    if not task.cancelled():
        task.result()
    return not task.cancelled()


class Scheduler:
    def __init__(
        self, session: Session, watcher: Watcher, began: float, clock: dict[str, Any] | None
    ) -> None:
        """`clock` is that of the scheduler before an edit: the night is still the same one."""
        self._session, self._watcher = session, watcher
        self._left_in = self._restore()
        audit, left_in = 2 * len(session.plan.visits_in(Slice.AUDIT)), State.RUNNING
        self._edited = clock is not None
        if clock is None:
            clock, left_in = self._journal.notes.get("clock", {}), self._left_in
        notes, self._ending = self._journal.notes, ending_key(session.plan.file.data)
        if self._left_in is State.FINISHED or notes.get(AUDIT_OWED) != self._ending:
            notes.pop(AUDIT_OWED, None)
        self._ended = AUDIT_OWED in notes
        self._limits = Limits(self._night.budget, clock, left_in, began, audit, self._ended)
        self._has_saved = False
        self.grace = 0.0
        """Seconds that the evaluations in flight get to finish if the search is cancelled."""

    def clock(self) -> dict[str, Any]:
        return self._limits.record()

    async def search(self, remark: str | None) -> None:
        """Until the budget is spent or nothing is left worth trying. If it is cancelled or meets
        a fault, it leaves a checkpoint from which the next run goes on. `remark` is for the
        morning."""
        try:
            if not self._ended:
                if not await _as_long_as(
                    lambda: self._limits.seconds_left() > 0, self._work_within_money()
                ):
                    remark = self._limits.why_lost() or remark
                check_set_up(self._journal, enough=1)
                decisions.end_for_budget(self._night)
            elif not self._edited:
                self._watcher.notify(
                    "The search has ended, so this run only finishes its audit."
                    " Another `run` begins a new night."
                )
            await self._audit()
            await _as_long_as(
                lambda: not self._limits.spent(self._session.calls.cost),
                ceiling_once(self._session, self._night.incumbent, self._watcher),
            )
        except asyncio.CancelledError:
            self._save(State.STOPPED)
            raise
        except (InputError, RunError) as error:
            self._save(State.FAILED, message=str(error))
            raise
        self._save(State.FINISHED, message=remark)

    async def _audit(self) -> None:
        self._journal.notes[AUDIT_OWED] = self._ending
        if self._left_in is not State.FINISHED or self._has_saved:
            spent = self._night.spent
            self._save(State.RUNNING, Progress(spent, spent, None, "finishing"))
        stall = Stall(self._session)
        # A run that is there only for the audit waits as `audit` does, or it might never finish.
        deadline = math.inf if self._ended and not self._edited else self._limits.deadline
        try:
            finished = await _as_long_as(
                lambda: time.time() < deadline or not stall.has_come(),
                audit_once(self._session, self._night.incumbent, self._watcher),
            )
        except NothingScored:
            del self._journal.notes[AUDIT_OWED]
            raise
        if not finished:
            raise RunError(
                "the night's time is up and the audit gets no answers, so it was put off. Nothing"
                " is lost: once the models answer, `run` or `audit` finishes it and gives the"
                " verdict, without searching further"
            )
        del self._journal.notes[AUDIT_OWED]

    def _restore(self) -> State:
        self._policy = POLICIES[self._session.plan.queue.policy]()
        self._journal = self._session.new_journal()
        self._night = self._journal.night
        state = self._journal.restore()
        self._checkpoints = Checkpoints(self._session, self._journal, self._watcher)
        return state

    async def _work_within_money(self) -> None:
        models = self._session.started.models
        if self._night.budget.cost:
            models.paying = Purse(self._session.calls, self._money_left).paying
        try:
            with suppress(Spent):
                await self._work()
        finally:
            models.paying = freely

    async def _work(self) -> None:
        # After a crash it goes on as it would have.
        if self._left_in is not State.RUNNING and (
            mended := await retry_failures(self._session, self._journal, self._watcher.notify)
        ):
            self._save(State.STOPPED)
            self._journal.mend(mended)
            self._restore()
        check_set_up(self._journal)
        if (proposer := self._session.plan.queue.proposer) and self._may_propose():
            await try_key(self._session, proposer.model)
        async with self._session.conveyor() as conveyor:
            try:
                await self._drive(conveyor)
            except asyncio.CancelledError:
                await _as_long_as(lambda: self.grace > 0, conveyor.finish(self.grace))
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
        while True:
            if self._proposals_are_due():
                await self._propose()
                continue
            if not night.pending:
                return
            if self._checkpoints.is_due():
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

    def _money_left(self) -> float:
        calls = self._session.calls
        if calls.unpriced:
            cause = f"the server of {calls.unpriced} reports no token counts"
            raise RunError(f"`budget.cost` cannot be kept: {cause}")
        return self._limits.money_left(calls.cost, calls.worst_evaluation(self._night.spent))

    def _may_propose(self) -> bool:
        night, section = self._night, self._session.plan.queue.proposer
        rounds = self._journal.notes.get("proposals", ())
        if not section or len(rounds) >= section.rounds or not night.may_open:
            return False
        return sum(len(one["prompts"]) for one in rounds) < section.proposals

    def _proposals_are_due(self) -> bool:
        """When nothing else is left to try, and at even steps through the budget."""
        night, section = self._night, self._session.plan.queue.proposer
        if not (section and self._may_propose() and night.evidence.validation_log):
            return False
        rounds = self._journal.notes.get("proposals", ())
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
        self._journal.notes["clock"], self._has_saved = self._limits.record(), True
        self._checkpoints.save(self._policy, state, progress, message)
