"""Keep a night in the store, and rebuild it from there."""

import time
from collections import Counter
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from knobs.space import Config, Move
from searcher import decisions
from searcher.evaluating import SCORES, Evaluation, Evaluator
from searcher.goal import Result
from searcher.night import Ask, Night
from searcher.states import Outcome, Purpose, Reason, State
from searcher.store.tables import configs, evaluations, results, searches, trials
from searcher.trial import Trial
from visits.types import Slice


class Journal:
    """Evaluations are stored as they arrive. All else is stored at checkpoints, each in one
    transaction: after a crash, the search redoes the steps since the last from stored results."""

    def __init__(self, evaluator: Evaluator, night: Night, visit_ids: list[int]) -> None:
        self._evaluator, self.night, self._visit_ids = evaluator, night, visit_ids
        self._database, self._id = evaluator.database, evaluator.search_id
        self._visits = {id: index for index, id in enumerate(visit_ids)}
        self._unsaved: list[dict[str, Any]] = []
        self._unsettled: list[Trial] = []
        self._trials_saved = 0
        self._standing: tuple[str, int, int] | None = None
        self.notes: dict[str, Any] = {}
        """The scheduler's own JSON, kept with each checkpoint."""
        self.purposes: Counter[str] = Counter()
        self.failed: dict[tuple[Config, int], int] = {}
        """The position of each result that could not be scored in full."""
        self.scored: set[int] = set()
        """The visits that some config could be scored on."""

    def restore(self) -> State:
        """Fill the night from the store, and return the state that the search was left in."""
        night = self.night
        with self._database.writing() as connection:
            search = connection.execute(select(searches).where(searches.c.id == self._id)).one()
            known = self._evaluator.configs.known(connection)
            night.incumbent, night.parent = known[search.incumbent_id], search.parent
            night.spent, self.purposes = search.spent, Counter(search.summary.get("purposes"))
            self._restore_results(connection, known)
            self._restore_trials(connection, known)
            checkpoint = search.checkpoint
            self.notes = checkpoint.get("notes", {})
            for config_id, visit_id, purpose in checkpoint.get("pending", ()):
                config = known.get(config_id)
                if config is not None and night.space.allows(config) and night.room > 0:
                    night.ask(Ask(config, self._visits[visit_id], Purpose(purpose)))
            if checkpoint.get("values") == self._value_names():
                night.memory = checkpoint["memory"]
            self._standing = search.state, night.seen, night.decided
            self._carry_over(connection, known)
        for trial in list(night.running):
            if not night.space.allows(trial.config):
                decisions.end(night, trial, Reason.SUPERSEDED)
        return State(search.state)

    def note(self, ask: Ask, evaluation: Evaluation) -> None:
        """Log the result that the night has just taken in."""
        position, result = self.night.seen - 1, evaluation.result
        purpose = Purpose.CARRIED if result.carried else ask.purpose
        self.purposes[purpose] += 1
        self._tally(ask.config, ask.visit, result, position)
        self._unsaved.append(
            {
                "search_id": self._id,
                "position": position,
                "config_id": self._evaluator.configs.id_of(ask.config),
                "evaluation_id": evaluation.id,
                "purpose": purpose,
                "objective": result.objective,
            }
        )

    def mend(self, mended: dict[tuple[Config, int], Evaluation]) -> None:
        """Replace failures by the results that a later attempt gave, and reopen the trials that
        they had failed. The night must then be restored anew."""
        mine = results.c.search_id == self._id
        touched = {config for config, _ in mended}
        # By move, since a guardrail is also checked over all trials of a value.
        moves = {t.move for t in self.night.trials if touched & {t.config, t.incumbent}}
        with self._database.writing() as connection:
            for cell, evaluation in mended.items():
                connection.execute(
                    update(results).where(mine, results.c.position == self.failed[cell]),
                    {"evaluation_id": evaluation.id, "objective": evaluation.result.objective},
                )
            for trial in self.night.trials:
                if trial.held_back and trial.move in moves:
                    this = trials.c.search_id == self._id, trials.c.number == trial.number
                    connection.execute(update(trials).where(*this), {"reopened": True})

    def save(self, state: State, summary: dict[str, Any], message: str | None = None) -> None:
        night, id_of = self.night, self._evaluator.configs.id_of
        changed = self._unsettled + night.trials[self._trials_saved :]
        trial_rows = [self._trial_row(trial, state) for trial in changed]
        pending = [(id_of(a.config), self._visit_ids[a.visit], a.purpose) for a in night.pending]
        search: dict[str, Any] = {
            "state": state,
            "message": message,
            "incumbent_id": id_of(night.incumbent),
            "parent": night.parent,
            "spent": night.spent,
            "checkpoint": {
                "pending": pending,
                "memory": night.memory,
                "notes": self.notes,
                "values": self._value_names(),
            },
            "summary": summary | {"purposes": self.purposes},
        }
        if (standing := (state, night.seen, night.decided)) != self._standing:
            search["updated_at"], self._standing = time.time(), standing
        with self._database.writing() as connection:
            if self._unsaved:
                connection.execute(insert(results), self._unsaved)
            if changed:
                numbers = trials.c.number.in_([trial.number for trial in changed])
                connection.execute(delete(trials).where(trials.c.search_id == self._id, numbers))
                connection.execute(insert(trials), trial_rows)
            connection.execute(update(searches).where(searches.c.id == self._id), search)
        self._unsaved, self._unsettled = [], list(night.running)
        self._trials_saved = len(night.trials)

    def _tally(self, config: Config, visit: int, result: Result, position: int) -> None:
        if result.failure:
            self.failed[config, visit] = position
        else:
            self.scored.add(visit)

    def _value_names(self) -> dict[str, list[str]]:
        return {knob.name: [v.name for v in knob.values] for knob in self.night.space.knobs}

    def _restore_results(self, connection: Connection, known: dict[int, Config]) -> None:
        taken = (
            select(results.c.position, *SCORES)
            .join(evaluations, evaluations.c.id == results.c.evaluation_id)
            .where(results.c.search_id == self._id)
            .order_by(results.c.position)
        )
        for row in connection.execute(taken):
            self.night.seen = row.position + 1
            if (config := known.get(row.config_id)) is not None:
                visit, result = self._visits[row.visit_id], self._evaluator.stored(row).result
                self.night.learn(config, visit, result)
                self._tally(config, visit, result, row.position)

    def _restore_trials(self, connection: Connection, known: dict[int, Config]) -> None:
        night, mine = self.night, trials.c.search_id == self._id
        knobs = [knob.name for knob in night.space.knobs]
        counts = select(func.count(), func.count(trials.c.position)).where(mine)
        night.opened, night.decided = connection.execute(counts).one()
        for row in connection.execute(select(trials).where(mine).order_by(trials.c.number)).all():
            if row.config_id in known and row.incumbent_id in known and row.knob in knobs:
                knob = knobs.index(row.knob)
                move = Move(knob, known[row.config_id][knob])
                night.trials.append(_trial(row, move, known[row.incumbent_id]))
            elif row.position is None:
                night.decided += 1
                orphan = {
                    "outcome": Outcome.INCONCLUSIVE,
                    "reason": Reason.SUPERSEDED,
                    "sentence": "Its value was edited or removed while it ran.",
                    "position": night.decided,
                    "spent": night.spent,
                    "seen": night.seen,
                }
                connection.execute(
                    update(trials).where(mine, trials.c.number == row.number), orphan
                )
        night.running = [trial for trial in night.trials if trial.position is None]
        self._unsettled, self._trials_saved = list(night.running), len(night.trials)

    def _carry_over(self, connection: Connection, known: dict[int, Config]) -> None:
        """Take in what other searches learned of these configs on the validation visits."""
        night = self.night
        validation = set(night.cohort.validation)
        theirs = (
            select(*SCORES)
            .join(configs, configs.c.id == evaluations.c.config_id)
            .where(configs.c.context == self._evaluator.configs.context)
            .where(evaluations.c.search_id != self._id)
            .order_by(evaluations.c.id)
        )
        for row in connection.execute(theirs):
            config, visit = known.get(row.config_id), self._visits.get(row.visit_id, -1)
            if config is not None and visit in validation and night.wanted([config], [visit]):
                evaluation = self._evaluator.stored(row)
                if evaluation.result.failure is None:
                    night.learn(config, visit, evaluation.result)
                    night.seen += 1
                    self.note(Ask(config, visit), evaluation)

    def _trial_row(self, trial: Trial, state: State) -> dict[str, Any]:
        waits = trial.position is None and state is not State.RUNNING
        knob, id_of = self.night.space.knobs[trial.move.knob], self._evaluator.configs.id_of
        return {name: getattr(trial, name) for name in _PLAIN_COLUMNS} | {
            "search_id": self._id,
            "knob": knob.name,
            "value": knob.values[trial.move.value].name,
            "config_id": id_of(trial.config),
            "incumbent_id": id_of(trial.incumbent),
            "reached": trial.reached,
            "outcome": Outcome.QUEUED if waits else trial.outcome,
            "difference": (trial.evidence.get("validation") or {}).get("difference"),
            "updated_at": time.time(),
        }


_PLAIN_COLUMNS = "number parent why reason sentence evidence position spent seen reopened".split()


def _trial(row: Row[Any], move: Move, incumbent: Config) -> Trial:
    plain = {name: getattr(row, name) for name in _PLAIN_COLUMNS}
    reached = Slice(row.reached)
    outcome = Outcome.RUNNING if row.position is None else Outcome(row.outcome)
    return Trial(move=move, incumbent=incumbent, reached=reached, outcome=outcome, **plain)
