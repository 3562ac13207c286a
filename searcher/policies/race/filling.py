"""What a wide server runs while a decision waits for its last results: first what the next
decisions are sure to need, then what they may need."""

from collections.abc import Callable, Sequence

import numpy as np

from knobs.space import Config, Move
from searcher.decisions import cost_of_test
from searcher.night import Ask, Night
from searcher.policies.race import pacing
from searcher.policies.race.judging import AMPLE, FEWEST, HOPELESS, SLACK
from searcher.policies.race.outlook import Outlook
from searcher.policies.race.sample import Flags
from searcher.policies.race.scouting import BLOCK
from searcher.policies.race.trying import next_visits
from searcher.states import Purpose
from searcher.trial import Trial
from visits.types import Slice


def meanwhile(
    night: Night,
    outlook: Outlook,
    trial: Trial | None,
    order: Sequence[int],
    scout: Callable[[Night, Outlook], list[Ask]],
) -> list[Ask]:
    """`order` is that in which trials take their visits."""
    testing = trial is not None and trial.reached is Slice.TEST
    incumbent = trial.config if trial and testing else night.incumbent
    move = trial and _next_on_test(night, outlook, trial)
    if move and (needed := _ahead(night, incumbent, move, order)):
        return needed
    if (spare := pacing.spare(night, outlook, trial)) <= 0:
        return []
    own = trial if trial and not testing else None
    asks = (
        (pacing.worth_scouting(night, outlook) and scout(night, outlook))
        or (own and as_scouts(next_visits(night, own, order, FEWEST)))
        or _in_line(night, outlook, incumbent, order)
        or scout(night, outlook)
    )
    return asks[: int(min(spare, len(asks)))]


def next_pairs(
    night: Night, outlook: Outlook, trial: Trial | None, order: Sequence[int]
) -> list[Ask]:
    """The pairs of the trial that is likely to come next, on this incumbent or on the candidate of
    `trial`. They are in by the time that it opens, so that a wide server never waits for them."""
    visits = min(night.lookahead // 5, AMPLE // 2)
    if visits < FEWEST or pacing.spare(night, outlook, trial) < 2 * visits:
        return []
    incumbent = trial.config if trial else night.incumbent
    near = outlook.open & (outlook.chance >= outlook.bar - 2 * SLACK)
    move = outlook.best(near & _still_open(night, outlook, incumbent))
    return _pairs(night, incumbent, move, order[:visits]) if move else []


def as_scouts(asks: list[Ask]) -> list[Ask]:
    return [Ask(ask.config, ask.visit, Purpose.SCOUT) for ask in asks]


def _next_on_test(night: Night, outlook: Outlook, trial: Trial) -> Move | None:
    """The move that will likely want the test slice next, if the budget can pay for a mistake."""
    if night.room < cost_of_test(night, trial.config) + len(night.cohort.test) + 2 * FEWEST:
        return None
    if trial.reached is Slice.TEST:
        return pacing.next_up(night, outlook, trial.move)
    return trial.move if outlook.chance[outlook.index[trial.move]] >= outlook.bar else None


def _ahead(night: Night, incumbent: Config, move: Move, order: Sequence[int]) -> list[Ask]:
    """What a move that leads is sure to need. Nothing reads a test result until its trial has
    led on validation."""
    if not night.space.allows(config := move.on(incumbent)):
        return []
    needed = _pairs(night, incumbent, move, order if night.guarded else order[:FEWEST])
    needed = needed or night.wanted([incumbent, config], night.cohort.test)
    return needed[: max(BLOCK, night.lookahead // 8)]


def _in_line(night: Night, outlook: Outlook, incumbent: Config, order: Sequence[int]) -> list[Ask]:
    """Pairs for the moves that trials will have to settle once scouting ends."""
    doubtful = outlook.untried & (outlook.hope >= HOPELESS)
    among = np.flatnonzero(doubtful & _still_open(night, outlook, incumbent))
    for index in among[np.argsort(-outlook.hope[among], kind="stable")]:
        if asks := _pairs(night, incumbent, outlook.moves[index], order):
            return asks[:BLOCK]
    return []


def _still_open(night: Night, outlook: Outlook, incumbent: Config) -> Flags:
    """The moves of the knobs on which the incumbent to be agrees with today's."""
    return np.asarray(np.equal(incumbent, night.incumbent)[outlook.knobs])


def _pairs(night: Night, incumbent: Config, move: Move, visits: Sequence[int]) -> list[Ask]:
    if not night.space.allows(config := move.on(incumbent)):
        return []
    return as_scouts(night.wanted([incumbent, config], visits))
