"""When to scout, when to open a trial, and what the budget must be kept for."""

from knobs.space import Move
from searcher.decisions import cost_of_test
from searcher.night import Night
from searcher.policies.race.judging import AMPLE, SLACK
from searcher.policies.race.outlook import Outlook
from searcher.policies.race.sample import Flags
from searcher.policies.race.scouting import BLOCK
from searcher.states import Reason
from searcher.trial import Trial

PATIENCE = 1.5
"""How much the risk of not taking the best move first weighs against scouting on."""
RIVALRY = 4.0
"""The same for the risk that another value of its knob is better: that costs a second test."""
PASSES = 1.5
"""Scouting ends at this multiple of the cost of running every move on all of validation."""


def ready(night: Night, outlook: Outlook) -> Move | None:
    return outlook.best(_ripe(night, outlook, outlook.prospect))


def next_up(night: Night, outlook: Outlook, taken: Move) -> Move | None:
    """The move that will be ready once this one is accepted."""
    others = outlook.knobs != taken.knob
    return outlook.best(others & _ripe(night, outlook, outlook.prospect_among(others)))


def _ripe(night: Night, outlook: Outlook, prospect: float) -> Flags:
    """Each acceptance costs a test slice, so it pays to wait until the best move is known."""
    likely = (
        outlook.open & (outlook.chance >= outlook.bar) & (outlook.beliefs.mean >= outlook.worth)
    )
    if not night.may_open:
        likely &= [any(t.move == move for t in night.running) for move in outlook.moves]
    test, gains = len(night.cohort.test), outlook.beliefs.mean
    if likely.any() and night.room > 4 * test:
        regret = PATIENCE * (prospect - gains) + RIVALRY * outlook.rivalry
        scouted = len(night.evidence.validation_log) + 3 * (night.lookahead - 1)
        likely &= test * regret <= gains * scouted
    return likely


def worth_scouting(night: Night, outlook: Outlook) -> bool:
    if night.memory.get("dry") == outlook.stamp:
        return False
    if _last_call(night):
        # It waits for the scouts between rounds, but each round may fill the look-ahead.
        waiting = night.pending and night.memory.get("round") != night.seen
        undecided = waiting and night.room >= cost_of_test(night, None)
        if undecided or hopeful(outlook):
            return False
    length, visits = len(outlook.fit.sample), len(night.cohort.validation)
    if length >= PASSES * (len(outlook.moves) + 1) * max(visits, AMPLE):
        return bool(outlook.unseen.any() and length < AMPLE * visits * len(outlook.moves))
    early = length < 2 * min(visits, AMPLE)
    return early or bool(outlook.unseen.any()) or outlook.promising


def may_wait(night: Night, move: Move, outlook: Outlook) -> bool:
    """Scouts, who inform every knob at once, are the cheaper way to settle a doubtful move."""
    return (
        outlook.chance[outlook.index[move]] < outlook.bar - SLACK
        and all(idea.move != move for idea in night.ideas)
        and worth_scouting(night, outlook)
    )


def out_of_reach(night: Night) -> bool:
    """The budget stopped a trial, and still cannot pay for its test run."""
    last = max(night.trials[-8:], key=lambda trial: trial.position or 0, default=None)
    return (
        last is not None
        and last.reason == Reason.BUDGET
        and night.room < cost_of_test(night, last.config)
    )


def hopeful(outlook: Outlook) -> Move | None:
    return outlook.best(outlook.untried & _hoped(outlook))


def _hoped(outlook: Outlook) -> Flags:
    return (outlook.chance >= 0.5) & (outlook.beliefs.mean >= outlook.worth)


def _last_call(night: Night) -> bool:
    """More scouts would leave too little for a trial and its test run."""
    test, validation = len(night.cohort.test), len(night.cohort.validation)
    if night.room > 3 * (test + validation) + BLOCK:
        return False
    return night.room < cost_of_test(night, None) + 2 * _trial_visits(night) + BLOCK


def _trial_visits(night: Night) -> int:
    """The validation visits that the budget allows for one trial."""
    validation = len(night.cohort.validation)
    return validation if night.guarded else min(validation, AMPLE // 2)


def spare(night: Night, outlook: Outlook, trial: Trial | None) -> float:
    """How much of the budget may go on keeping a server busy. The running trial has first call on
    it, and then a trial for each other knob that is hoped to gain."""
    validation, test = night.cohort.validation, len(night.cohort.test)
    if (left := night.room) > 4 * (len(validation) + test):
        return left
    knobs = set(outlook.knobs[outlook.open & _hoped(outlook)].tolist())
    if trial:
        if (left := left - cost_of_test(night, trial.config)) < 0:
            return night.room
        if night.guarded:
            left -= len(night.wanted([trial.incumbent, trial.config], validation))
        knobs.discard(trial.move.knob)
    return left - (test + _trial_visits(night)) * len(knobs) if left >= test else left
