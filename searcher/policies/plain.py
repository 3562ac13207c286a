"""The textbook loop: a random untried move, all of validation, then all of test if it improved."""

from collections.abc import Iterator
from itertools import chain, islice

from knobs.space import Config, Move
from searcher import decisions
from searcher.estimate import Estimate
from searcher.night import Ask, Night
from searcher.policies.drawing import in_random_order, propose_number
from searcher.policies.race.estimating import Estimator
from searcher.states import Outcome, Reason
from searcher.trial import Idea, Trial
from visits.types import Slice

DRAWS = 4
"""How many numbers of a range are tried on one incumbent."""
ATTEMPTS = 10
"""How often TPE, which repeats itself, is asked for a number that is new."""
BLOCK = 256
"""The most evaluations asked for at once, which keeps a checkpoint small."""


class Plain:
    def __init__(self) -> None:
        self._ordered_for: tuple[int | None, Config] | None = None
        self._order: list[Move | int] = []
        self._estimator = Estimator()

    def advance(self, night: Night) -> list[Ask]:
        while night.running or (night.may_open and self._open(night)):
            asks = self._carry_on(night, night.running[0])
            if night.running:
                return asks[:BLOCK] or self._ahead(night)
        return []

    def remaining(self, night: Night) -> int:
        validation, test = night.cohort.validation, night.cohort.test
        wanted = night.wanted([night.incumbent], validation)
        for trial in night.running:
            visits = validation if trial.reached is Slice.VALIDATION else test
            wanted = night.wanted([trial.incumbent, trial.config], visits)
        trials = sum(1 for _ in islice(self._upcoming(night), night.trials_left))
        return len(wanted) + trials * (len(validation) + len(test) // 3)

    def estimates(self, night: Night) -> list[Estimate]:
        return self._estimator.estimates(night)

    def _carry_on(self, night: Night, trial: Trial) -> list[Ask]:
        if trial.reached is Slice.VALIDATION:
            arms, visits = [trial.incumbent, trial.config], night.cohort.validation
            if not night.knows(arms, visits):
                return night.wanted(arms, visits)
            comparison = decisions.on_validation(night, trial)
            if comparison.gain is None or (comparison.gain.mean <= 0 and comparison.unreliable):
                decisions.fail(night, trial)
                return []
            if comparison.gain.mean <= 0:
                decisions.end(night, trial, Reason.NO_GAIN)
                return []
        return decisions.confirm(night, trial)

    def _open(self, night: Night) -> bool:
        for upcoming in self._upcoming(night):
            if isinstance(upcoming, Idea):
                night.open(upcoming.move, upcoming.why)
                return True
            if move := self._draw(night, upcoming):
                night.open(move)
                return True
        return False

    def _ahead(self, night: Night) -> list[Ask]:
        """Keep the server busy with the moves that come next if the running trial is rejected."""
        validation = night.cohort.validation
        spare = night.room
        if spare < night.lookahead + len(validation) + 3 * len(night.cohort.test):
            # The running trial may yet need the test slice and the baseline; it has first call.
            needed = decisions.cost_of_test(night, night.running[0].config)
            spare -= needed if needed <= spare else 0
        for upcoming in islice(self._upcoming(night), night.trials_left):
            if isinstance(upcoming, Idea) and (
                asks := night.wanted([upcoming.move.on(night.incumbent)], validation)
            ):
                return asks[: int(min(night.lookahead - len(night.pending), spare))]
        return []

    def _upcoming(self, night: Night) -> Iterator[Idea | int]:
        """Untried moves in order. A knob's index stands for a number yet to be drawn for it."""
        yield from (ideas := night.untried_ideas())
        history = night.history()
        tried = {night.space.baseline, *(trial.config for trial in history)}
        tried |= {idea.move.on(night.incumbent) for idea in ideas}
        drawn = [trial.move.knob for trial in history if trial.parent == night.parent]
        for entry in self._in_order(night):
            if isinstance(entry, Move):
                if entry.on(night.incumbent) not in tried:
                    yield Idea(entry)
            elif entry in drawn:
                drawn.remove(entry)
            else:
                yield entry

    def _in_order(self, night: Night) -> list[Move | int]:
        if self._ordered_for != (night.parent, night.incumbent):
            knobs = night.space.knobs
            moves = [m for m in night.space.moves(night.incumbent) if not knobs[m.knob].range]
            ranged = [index for index, knob in enumerate(knobs) if knob.range]
            seed = night.seed, sum(trial.outcome is Outcome.ACCEPTED for trial in night.trials)
            self._order = list(in_random_order([*moves, *ranged * DRAWS], seed))
            self._ordered_for = night.parent, night.incumbent
        return self._order

    def _draw(self, night: Night, index: int) -> Move | None:
        knob, history = night.space.knobs[index], night.history()
        assert knob.range is not None
        gains = [(float(knob.values[night.incumbent[index]].name), 0.0)]
        level = 0.0  # The incumbent's gain over the one that each earlier trial ran against.
        for trial in reversed(history):
            if trial.move.knob == index and (evidence := trial.evidence.get("validation")):
                level += evidence["difference"] * (trial.outcome is Outcome.ACCEPTED)
                gains.append(
                    (float(knob.values[trial.move.value].name), evidence["difference"] - level)
                )
        tried = {night.space.baseline, *(trial.config for trial in history)}
        finished = {trial.move for trial in history}
        unfinished = [
            t.move for t in night.trials if t.move.knob == index and t.move not in finished
        ]
        seeds = ((night.seed, len(history), index, attempt) for attempt in range(ATTEMPTS))
        numbers = (propose_number(knob.range, gains, seed) for seed in seeds)
        for move in chain(unfinished, (Move(index, knob.draw(number)) for number in numbers)):
            config = move.on(night.incumbent)
            if config not in tried and night.space.allows(config):
                return move
        return None
