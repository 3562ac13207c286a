"""The race's steps: the user's ideas, then scouts, and a trial whenever a move looks ready."""

from collections import Counter

import numpy as np

from knobs.space import Config, Move
from searcher.estimate import Estimate
from searcher.night import Ask, Night
from searcher.policies.race import pacing, ranges, scouting
from searcher.policies.race.estimating import Estimator
from searcher.policies.race.filling import as_scouts, meanwhile, next_pairs
from searcher.policies.race.judging import FEWEST
from searcher.policies.race.ledger import Ledger
from searcher.policies.race.outlook import Fit, Outlook
from searcher.policies.race.sample import Ints
from searcher.policies.race.scouting import BLOCK
from searcher.policies.race.trying import carry_on
from searcher.states import Purpose
from searcher.trial import Trial
from visits.types import Slice

GROWTH, TRIAL_GROWTH = 1.12, 1.015
"""The model is fitted again when the log has grown by this factor, or by the smaller one for a
trial's sake. So the work for each evaluation does not grow with the log."""
CONTRAST = 3
"""One block of scouts in this many looks into a veto, while one holds back a gain."""


class Race:
    """Its notes in `night.memory`:

    `fitted`: the length of log that the model has seen. `turn`: the blocks of scouts dealt.
    `focus`: the trial being run. `dry`: the outlook for which no new scout could be found.
    `drawn`: for each range, the proposals made and the log's length at the last.
    `round`: the results seen when scouts were last dealt with none pending.
    `raw`: outliers are no longer clipped. `fine`: slight effects are looked for too.
    `settled`: nothing was left worth trying.
    """

    def __init__(self) -> None:
        self._night: Night | None = None

    def advance(self, night: Night) -> list[Ask]:
        self._bind(night)
        while (asks := self._step(night)) is None:
            pass
        return asks

    def remaining(self, night: Night) -> int:
        moves = sum(
            len(knob.values) - 1 + (ranges.SPREAD if knob.range else 0)
            for knob in night.space.knobs
        )
        validation, test = len(night.cohort.validation), len(night.cohort.test)
        scouts = (moves + 1) * validation - len(night.evidence.validation_log)
        tests = min(1 + len(night.space.knobs) // 2, night.trials_left or moves) + 1
        return 0 if night.memory.get("settled") else max(scouts, validation) + tests * test

    def estimates(self, night: Night) -> list[Estimate]:
        self._bind(night)
        return self._estimator.estimates(night)

    def _bind(self, night: Night) -> None:
        if night is self._night:
            return
        self._night, self._ledger, self._estimator = night, Ledger(night), Estimator()
        self._fit: tuple[object, Fit] | None = None
        self._seen: tuple[object, Outlook] | None = None
        # A patient's second visit tells less than a new patient's first.
        shuffled = np.random.default_rng(night.seed).permutation(night.cohort.validation).tolist()
        met: Counter[int] = Counter()
        rank = {}
        for visit in shuffled:
            rank[visit] = met[night.cohort.patients[visit]]
            met[night.cohort.patients[visit]] += 1
        self._order: list[int] = sorted(shuffled, key=rank.__getitem__)
        self._pairing = self._order[::-1]  # Trials begin with the visits that scouts reach last.

    def _outlook(self, night: Night, growth: float = GROWTH) -> Outlook:
        memory, length = night.memory, len(night.evidence.validation_log)
        fitted = memory.setdefault("fitted", length)
        # A fit's own cost grows with the cube of the number of values, so large spaces wait.
        values = sum(len(knob.values) for knob in night.space.knobs)
        gap = min(values**3 // 250_000, values)
        due = length >= fitted * growth and length >= fitted + gap
        if due or length < fitted:
            memory["fitted"] = fitted = length
        robust, fine = "raw" not in memory, "fine" in memory
        key = fitted, robust, fine, [len(knob.values) for knob in night.space.knobs]
        if self._fit is None or self._fit[0] != key:
            self._fit = key, Fit(night, self._ledger, fitted, robust, fine)
        if self._seen is None or self._seen[0] != (key, night.decided):
            self._seen = (key, night.decided), Outlook(night, self._fit[1])
        return self._seen[1]

    def _step(self, night: Night) -> list[Ask] | None:
        """None if something was decided, so that there may be more to do."""
        if not (night.running or night.may_open):
            return []
        memory = night.memory
        trial, validation = self._focus(night), night.evidence.validation
        testing = trial is not None and trial.reached is Slice.TEST
        arms = (trial.config, trial.incumbent, night.space.baseline) if trial else ()
        if any(
            ask.purpose is Purpose.TRIAL
            and (ask.config in arms if testing else ask.visit in validation)
            for ask in reversed(night.pending)
        ):
            return meanwhile(night, self._outlook(night), trial, self._pairing, self._scout)
        if trial:
            outlook = self._outlook(night, GROWTH if testing else TRIAL_GROWTH)
            asks = carry_on(night, trial, outlook, self._pairing)
            if trial not in night.running:
                return None
            if trial.reached is Slice.TEST and not testing:
                return next_pairs(night, outlook, trial, self._pairing) + asks
            if testing or not pacing.may_wait(night, trial.move, outlook):
                return asks
            del memory["focus"]
        if pacing.out_of_reach(night):
            return []
        if night.may_open and (ideas := night.untried_ideas()):
            return self._try(night, ideas[0].move, ideas[0].why)
        outlook = self._outlook(night)
        if move := pacing.ready(night, outlook):
            faded = pacing.may_wait(night, move, self._outlook(night, TRIAL_GROWTH))
            return None if faded else self._try(night, move)
        if asks := self._draw(night, outlook):
            return asks
        if pacing.worth_scouting(night, outlook):
            if not night.pending:
                memory["round"] = night.seen
            asks = self._scout(night, outlook)
            return next_pairs(night, outlook, None, self._pairing) + asks if asks else None
        return self._wind_up(night, outlook)

    def _focus(self, night: Night) -> Trial | None:
        for trial in night.running:
            if trial.number == night.memory.get("focus") or trial.reached is Slice.TEST:
                return trial
        return None

    def _try(self, night: Night, move: Move, why: str | None = None) -> list[Ask] | None:
        waiting = next((trial for trial in night.running if trial.move == move), None)
        night.memory["focus"] = (waiting or night.open(move, why)).number
        night.memory.pop("settled", None)
        return None

    def _draw(self, night: Night, outlook: Outlook) -> list[Ask]:
        """New numbers for the ranges. Each is run at once, as only what has run is stored."""
        length, configs = len(night.evidence.validation_log), []
        for index, knob in enumerate(night.space.knobs):
            if knob.range is None:
                continue
            drawn, known = night.memory.setdefault("drawn", {}), len(knob.values)
            if knob.name not in drawn:
                ranges.spread_out(knob)
                drawn[knob.name] = [0, length + 2 * BLOCK]
            count, last = drawn[knob.name]
            idle = not night.pending and not pacing.worth_scouting(night, outlook)
            while len(knob.values) == known and count < ranges.PROPOSALS:
                if length < ranges.PACE * last and not idle:
                    break
                own = np.flatnonzero(outlook.knobs == index)
                gains = {int(outlook.values[i]): float(outlook.beliefs.mean[i]) for i in own}
                gains[night.incumbent[index]] = 0.0
                ranges.propose(knob, gains, (night.seed, index, count))
                count += 1
                drawn[knob.name] = [count, length]
                last = length
            configs += [Move(index, v).on(night.incumbent) for v in range(known, len(knob.values))]
        if not configs:
            return []
        visit = self._order[night.memory.get("turn", 0) % len(self._order)]
        return as_scouts(night.wanted([*configs, night.incumbent], [visit]))

    def _scout(self, night: Night, outlook: Outlook) -> list[Ask]:
        memory = night.memory
        if memory.get("dry") == outlook.stamp:
            return []
        for _ in self._order if outlook.shares else ():
            turn = memory.get("turn", 0)
            memory["turn"] = turn + 1
            rng = np.random.default_rng([night.seed, 1, turn])
            table = np.tile(night.incumbent, (BLOCK, 1))
            dealt = scouting.deal([share for _, share in outlook.shares.values()], turn, rng)
            for (knob, (values, _)), picks in zip(outlook.shares.items(), dealt, strict=True):
                table[:, knob] = values[picks]
            if outlook.doubted and turn % CONTRAST == 0:
                _contrast(table, night, outlook.doubted, rng)
            configs = [_allowed(night, tuple(row), rng) for row in table.tolist()]
            if asks := night.wanted(configs, [self._order[turn % len(self._order)]]):
                return as_scouts(asks)
        memory["dry"] = outlook.stamp
        return []

    def _wind_up(self, night: Night, outlook: Outlook) -> list[Ask] | None:
        """Scouts have no more to give: settle by trials what is still open."""
        memory = night.memory
        if self._outlook(night, TRIAL_GROWTH) is not outlook:
            return None
        if night.running:
            return self._try(night, night.running[0].move)
        if not night.may_open:
            return []
        if move := pacing.hopeful(outlook):
            return self._try(night, move)
        if night.pending:
            return []
        if "fine" not in memory:
            memory["fine"] = True  # Many visits can show gains that are slight beside the noise.
            return None
        if "raw" not in memory and outlook.fit.noise and outlook.fit.noise.clipped > 0.25:
            memory["raw"] = True  # A value may gain by making the rare disasters rarer.
            return None
        owed = outlook.prone | np.array([_paid_for(night, move) for move in outlook.moves], bool)
        if move := outlook.best(outlook.untried & (owed | (night.budget.trials is not None))):
            return self._try(night, move)
        memory["settled"] = True
        return []


def _paid_for(night: Night, move: Move) -> bool:
    """Scouts have run this move's trial in all but name."""
    ours, theirs = night.evidence.of(move.on(night.incumbent)), night.evidence.of(night.incumbent)
    return len(ours.keys() & theirs.keys()) >= min(FEWEST, len(night.cohort.validation))


def _contrast(table: Ints, night: Night, move: Move, rng: np.random.Generator) -> None:
    """Make a block of scouts compare a vetoed candidate with the incumbent and the baseline. The
    knobs on which the three agree stay as they were dealt."""
    candidate = move.on(night.incumbent)
    arms = np.array([candidate, night.incumbent, candidate, night.space.baseline])
    differing = (arms != arms[0]).any(axis=0)
    table[:, differing] = arms[rng.permutation(BLOCK) % len(arms)][:, differing]


def _allowed(night: Night, config: Config, rng: np.random.Generator) -> Config:
    """Give up changes at random until the config is not an excluded one."""
    while not night.space.allows(config):
        changed = [knob for knob, value in enumerate(config) if value != night.incumbent[knob]]
        knob = changed[rng.integers(len(changed))]
        config = Move(knob, night.incumbent[knob]).on(config)
    return config
