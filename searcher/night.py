"""The whole state of a search, with no database or clock in it.

Results are taken in the order in which they were asked for, and the policy is consulted at fixed
points of that order. So decisions do not depend on timing, and a search rebuilt from its last
checkpoint goes on exactly as it would have.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from knobs.space import Config, Move, Space
from searcher.budget import Budget
from searcher.estimate import Estimate
from searcher.evidence import Cohort, Evidence
from searcher.goal import Goal, Result
from searcher.states import Outcome, Purpose, Reason
from searcher.trial import Idea, Trial


@dataclass(frozen=True, slots=True)
class Ask:
    config: Config
    visit: int
    purpose: Purpose = Purpose.TRIAL


class Policy(Protocol):
    def advance(self, night: "Night") -> list[Ask]:
        """Decide what the results so far allow, and return the next evaluations wanted.

        It is called whenever fewer than `night.lookahead` are pending, again and again until it
        returns none. The search ends when it returns none and none are pending. What it does may
        depend on `night` alone: anything that it keeps itself must be a mere cache.
        """

    def remaining(self, night: "Night") -> int:
        """A guess at how many more evaluations it will want, for the progress display."""

    def estimates(self, night: "Night") -> list[Estimate]:
        """One for each value other than the baselines, from validation results alone."""


@dataclass
class Night:
    space: Space
    cohort: Cohort
    goal: Goal
    budget: Budget = field(default_factory=Budget)
    ideas: Sequence[Idea] = ()
    seed: int = 0
    lookahead: int = 1

    def __post_init__(self) -> None:
        self.evidence = Evidence(self.cohort)
        self.incumbent = self.space.baseline
        self.parent: int | None = None
        """The trial that made the incumbent."""
        self.trials: list[Trial] = []
        self.running: list[Trial] = []
        self.pending: deque[Ask] = deque()
        self.memory: dict[str, Any] = {}
        """The policy's notes: JSON, kept with each checkpoint, cleared if the space is edited."""
        self.opened = self.decided = self.seen = self.spent = 0
        self._asked: set[tuple[Config, int]] = set()
        self._signatures: set[tuple[int, str]] = set()

    @property
    def room(self) -> float:
        """How many more evaluations the budget allows."""
        return (self.budget.evaluations or float("inf")) - self.spent - len(self.pending)

    @property
    def trials_left(self) -> int | None:
        """How many more trials the budget allows. One that was reopened has its place back."""
        if self.budget.trials is None:
            return None
        return max(self.budget.trials - self.opened + sum(t.reopened for t in self.trials), 0)

    @property
    def may_open(self) -> bool:
        return self.room > 0 and self.trials_left != 0

    @property
    def guarded(self) -> bool:
        """Some guardrail applies: an optional one does only once the pipeline reports it."""
        return any(
            harm is not None
            for _, _, result in self.evidence.validation_log[:64]
            for harm in result.harms
        )

    def fill(self, policy: Policy) -> None:
        while len(self.pending) < self.lookahead and (self.running or self.may_open):
            before = len(self.pending)
            for ask in policy.advance(self):
                if self.room > 0 and (self.running or self.may_open):
                    self.ask(ask)
            if len(self.pending) == before:
                return

    def ask(self, ask: Ask) -> None:
        cell = ask.config, ask.visit
        if cell not in self._asked and ask.visit not in self.evidence.of(ask.config):
            assert self.space.allows(ask.config)
            self._asked.add(cell)
            self.pending.append(ask)

    def take(self, result: Result) -> Ask:
        """Take in the result of the oldest pending evaluation."""
        ask = self.pending.popleft()
        self._asked.remove((ask.config, ask.visit))
        self.seen += 1
        self.spent += self.learn(ask.config, ask.visit, result) and not result.carried
        return ask

    def learn(self, config: Config, visit: int, result: Result) -> bool:
        """Add a result to the evidence. False if another config had done the very same work."""
        self.evidence.add(config, visit, result)
        if result.signature is None:
            return True
        new = (visit, result.signature) not in self._signatures
        self._signatures.add((visit, result.signature))
        return new

    def abandon_pending(self) -> None:
        self.pending.clear()
        self._asked.clear()

    def wanted(self, configs: Sequence[Config], visits: Iterable[int]) -> list[Ask]:
        """The evaluations of these configs on these visits that are neither known nor pending."""
        known = [(config, self.evidence.of(config)) for config in dict.fromkeys(configs)]
        return [
            Ask(config, visit)
            for visit in visits
            for config, results in known
            if visit not in results and (config, visit) not in self._asked
        ]

    def knows(self, configs: Sequence[Config], visits: Sequence[int]) -> bool:
        return all(all(map(self.evidence.of(config).__contains__, visits)) for config in configs)

    def open(self, move: Move, why: str | None = None) -> Trial:
        self.opened += 1
        trial = Trial(self.opened, move, self.incumbent, self.parent, why)
        self.trials.append(trial)
        self.running.append(trial)
        return trial

    def history(self) -> list[Trial]:
        """The trials that count as tried."""
        return [trial for trial in self.trials if not trial.reopened]

    def untried_ideas(self) -> list[Idea]:
        """The user's ideas that have had no trial, and that can be tried on the incumbent."""
        tried = {trial.move for trial in self.history() if trial.reason != Reason.SUPERSEDED}
        return [
            idea
            for idea in self.ideas
            if idea.move not in tried
            and (config := idea.move.on(self.incumbent)) != self.incumbent
            and self.space.allows(config)
        ]

    def close(self, trial: Trial, outcome: Outcome, reason: str | None) -> None:
        """Policies go through `decisions`, which also records why."""
        self.running.remove(trial)
        self.decided += 1
        trial.outcome, trial.reason = outcome, reason
        trial.position, trial.spent, trial.seen = self.decided, self.spent, self.seen
        if outcome is Outcome.ACCEPTED:
            self.incumbent, self.parent = trial.config, trial.number
