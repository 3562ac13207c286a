"""The moves open to a night and what is believed of them, from a fixed length of its log."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from knobs.space import Move
from searcher.night import Night
from searcher.policies.race import ranges, scouting
from searcher.policies.race.beliefs import Beliefs, believe
from searcher.policies.race.effects import Effects, measure
from searcher.policies.race.failing import failure_prone
from searcher.policies.race.judging import bar
from searcher.policies.race.ledger import Ledger
from searcher.policies.race.noise import learn_noise
from searcher.policies.race.pooling import pool
from searcher.policies.race.priors import SMALLEST, infer, shape
from searcher.policies.race.sample import Flags, Floats, Ints
from searcher.policies.race.terms import Terms
from searcher.states import Outcome, Reason
from searcher.trial import Trial

PAIRS = 64
"""The most interactions that get a term of their own."""
WORTH = 0.3
"""A gain is worth having from this share of the test slice's standard error."""
FAINT = 0.4
"""Scouting ends when its prospect is below this share of a gain worth having."""
HARMFUL = 0.999
"""A value this likely to harm a guardrail, on all the evidence, gets no second trial. It is strict
because every value is looked at many times."""
REFUSALS = 3
"""How many incumbents a value may be refused on."""
ARGUABLE = 0.9
"""Below this chance of harm, a vetoed value is worth another trial."""
APPEAL = 1.5
"""A veto is looked at again on the same incumbent once the log has grown by this factor."""
SEEN = 8
"""No value is given up before it has run this often."""
FINE, SEEN_SHARE = 2.5, 0.1
"""A fine look allows for effects down to this many times a gain worth having, and runs each value
on this share of a test slice's visits."""


class Fit:
    """The pooled model."""

    def __init__(self, night: Night, ledger: Ledger, length: int, robust: bool, fine: bool) -> None:
        """`fine` looks for effects as slight as the test slice can show."""
        knobs, self.fine = night.space.knobs, fine
        self._ledger, self._rails = ledger, night.goal.guardrails
        self.sample = ledger.sample(length)
        self.terms = self._singles = Terms.of([len(knob.values) for knob in knobs])
        self.noise = self.posterior = None
        self.worth = WORTH * float(np.sqrt(2 / max(len(night.cohort.test), 1)))
        """The least gain worth having, in units of noise."""
        if self.terms.singles and len(scored := self.sample.scored) > 1:
            noise = learn_noise(scored, self.terms, robust)
            if noise.spread:
                self.terms = self.terms.with_pairs(scored.configs, PAIRS)
                places = {i: ranges.positions(knob) for i, knob in enumerate(knobs) if knob.range}
                information, form = pool(scored, self.terms, noise), shape(self.terms, places)
                self.noise = noise
                smallest = min(SMALLEST, FINE * self.worth) if fine else SMALLEST
                self.posterior = infer(information, form, noise.spread, smallest)

    @cached_property
    def harms(self) -> dict[str, Effects]:
        """By guardrail metric."""
        return {
            rail.metric: effects
            for index, rail in enumerate(self._rails)
            if (effects := measure(self._ledger.sample(len(self.sample), index), self._singles))
        }

    def harmful(self, move: Move, held: int) -> bool:
        """Against the value that the incumbent holds, or the baseline's."""
        return any(
            (harm := effects.between(move.knob, move.value, reference))
            and harm.chance_above() >= HARMFUL
            for effects in self.harms.values()
            for reference in {0, held} - {move.value}
        )


class Outlook:
    """Arrays have one entry for each of `moves`."""

    def __init__(self, night: Night, fit: Fit) -> None:
        self.fit, self._incumbent = fit, night.incumbent
        self.moves = list(night.space.moves(night.incumbent))
        self.index = {move: index for index, move in enumerate(self.moves)}
        self.stamp = [len(fit.sample), night.parent, len(self.moves)]
        """Scouting that has run dry is taken up again once this differs."""
        self.knobs = np.array([move.knob for move in self.moves], dtype=np.intp)
        self.values = np.array([move.value for move in self.moves], dtype=np.intp)
        self.runs = np.zeros(len(self.moves), dtype=np.intp)
        for index, knob in enumerate(night.space.knobs):
            counts = np.bincount(fit.sample.configs[:, index], minlength=len(knob.values))
            self.runs[self.knobs == index] = counts[self.values[self.knobs == index]]
        self.prone = failure_prone(fit.sample, self.knobs, self.values)
        self.beliefs = self._believe(night)
        self.chance = self.beliefs.real * self.beliefs.above(0.0)
        """The chance that a move gains."""
        self.worth = fit.worth * (fit.noise.scale if fit.noise else 1.0)
        self.hope = self.beliefs.real * self.beliefs.above(self.worth)
        """The chance that a move's gain is worth having."""
        self.bar = bar(len(fit.sample), len(night.cohort.test), night.parent is None, night.guarded)
        self.open, self.untried, self._scouted = np.ones((3, len(self.moves)), dtype=bool)
        """Whether a move may have a trial, and whether it has had none on this incumbent."""
        self._limit(night)
        seen = max(SEEN, fit.fine * SEEN_SHARE * len(night.cohort.test))
        self.unseen = self._scouted & (self.runs < min(seen, len(night.cohort.validation)))

    @cached_property
    def prospect(self) -> float:
        return self.prospect_among(self._scouted)

    def prospect_among(self, moves: Flags) -> float:
        """What the best move would be expected to gain, if scouting could tell which it is."""
        moves = moves & self._scouted
        draws = self.beliefs.draws[:, moves]
        best = np.argmax(draws, axis=1) if draws.size else None
        if best is None:
            return 0.0
        gains = np.maximum(draws[np.arange(len(draws)), best], 0)
        return float(np.mean(gains * self.beliefs.real[moves][best]))

    @cached_property
    def rivalry(self) -> Floats:
        """How much more than each move the best value of its knob is expected to gain."""
        draws = self.beliefs.draws
        best = np.zeros(len(self.moves))
        for knob in np.unique(self.knobs[self._scouted]):
            own = self.knobs == knob
            best[own] = draws[:, own & self._scouted].max(axis=1).mean()
        return np.maximum(best - self.beliefs.mean, 0)

    @property
    def promising(self) -> bool:
        return self.prospect >= FAINT * self.worth

    @cached_property
    def doubted(self) -> Move | None:
        """The best move that only a veto holds back, and that more evidence may yet clear."""
        gains = (self.chance >= self.bar) & (self.beliefs.mean >= self.worth)
        return self.best(gains & self._scouted & ~self.open)

    @cached_property
    def shares(self) -> dict[int, tuple[Ints, Floats]]:
        """For each knob worth scouting, its values and how often to run each."""
        found = {}
        neglected = self.unseen & ((self.runs < 1) | (not self.promising))
        for knob in np.unique(self.knobs[self._scouted]).tolist():
            own = self._scouted & (self.knobs == knob)
            share = scouting.shares(self.beliefs.draws[:, own])
            even = np.concatenate([[True], neglected[own]])
            if self.fit.posterior is None:
                share = np.ones(len(share))
            elif even[1:].any():
                share = share + even / even.sum()
            values = np.concatenate([[self._incumbent[knob]], self.values[own]])
            found[knob] = values, share / share.sum()
        return found

    def best(self, among: Flags) -> Move | None:
        expected = np.where(among, self.beliefs.mean * self.beliefs.real, -np.inf)
        return self.moves[int(np.argmax(expected))] if among.any() else None

    def _believe(self, night: Night) -> Beliefs:
        fit, count = self.fit, len(self.moves)
        if fit.posterior is None or fit.noise is None or not count:
            zeros = np.zeros(count)
            return Beliefs(zeros, np.ones(count), zeros, zeros[None], 1.0)
        candidates = np.tile(night.incumbent, (count, 1))
        candidates[np.arange(count), self.knobs] = self.values
        rng = np.random.default_rng([night.seed, len(fit.sample)])
        incumbent = np.array(night.incumbent)
        return believe(fit.posterior, fit.terms, fit.noise, incumbent, candidates, rng)

    def _limit(self, night: Night) -> None:
        """Close the moves that earlier trials have settled."""
        past: defaultdict[Move, list[Trial]] = defaultdict(list)
        been = {night.space.baseline}
        for trial in night.history():
            if trial.outcome is Outcome.ACCEPTED:
                been.add(trial.config)
            elif trial.position is not None and trial.move in self.index:
                past[trial.move].append(trial)
        for move, trials in past.items():
            index = self.index[move]
            here = [trial.reason for trial in trials if trial.incumbent == night.incumbent]
            refused = [trial for trial in trials if _refused(trial)]
            vetoes = [trial for trial in refused if trial.reason == Reason.GUARDRAIL]
            self.untried[index] = not here
            self._scouted[index] = (
                (here == [Reason.TOO_FEW_VISITS] or set(here) <= {Reason.GUARDRAIL})
                and len({trial.incumbent for trial in refused}) < REFUSALS
                and not (refused and self.prone[index])
                and not (vetoes and self.fit.harmful(move, night.incumbent[move.knob]))
            )
            self.open[index] = self._scouted[index] and (
                not vetoes or self._cleared(night, vetoes[-1])
            )
        for config in been:  # Going back would let a search circle for ever.
            differing = [k for k, value in enumerate(config) if value != night.incumbent[k]]
            back = Move(differing[0], config[differing[0]]) if len(differing) == 1 else None
            if back in self.index:
                self.open[self.index[back]] = self._scouted[self.index[back]] = False
        self.untried &= self.open
        self._scouted &= ~self.prone

    def _cleared(self, night: Night, vetoed: Trial) -> bool:
        """There is new evidence since a veto, and the whole of it may well lift the doubt."""
        then = vetoed.evidence.get("pooled", {}).get("evaluations", 0)
        same = vetoed.incumbent == night.incumbent
        if same and len(self.fit.sample) < APPEAL * (then or np.inf):
            return False
        config = vetoed.move.on(night.incumbent)
        for effects in self.fit.harms.values():
            for reference in {night.incumbent, night.space.baseline} - {config}:
                harm = effects.apart(config, reference)
                if not harm or harm.chance_above() >= ARGUABLE:
                    return False
                # The pairs are the same as before, so scouts must have added to them.
                most = effects.pair / (APPEAL * len(night.cohort.validation))
                if same and reference == night.incumbent and harm.error**2 > most:
                    return False
        return True


def _refused(trial: Trial) -> bool:
    vetoes = Reason.TEST_REGRESSED, Reason.GUARDRAIL
    return trial.outcome is Outcome.FAILED or trial.reason in vetoes
