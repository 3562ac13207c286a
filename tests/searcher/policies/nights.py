"""Nights with no store: a function stands in for the pipeline."""

import numpy as np

from knobs.space import Knob, Range, Space, Value
from searcher import decisions
from searcher.budget import Budget
from searcher.evidence import Cohort
from searcher.goal import Goal, Result
from searcher.night import Night
from searcher.policies.race.policy import Race
from searcher.states import Outcome


def knob(size):
    return Knob(f"k{size}", [Value(f"v{value}") for value in range(size)])


def ranged(name="x", low=0.0, high=1.0, step=None, log=False):
    return Knob(name, [Value(f"{low:g}")], Range(low, high, step, log, Value))


def night_of(knobs, validation=40, test=40, rails=(), patients=None, excluded=(), **options):
    knobs = [knob(each) if isinstance(each, int) else each for each in knobs]
    count = validation + test
    cohort = Cohort(range(validation), range(validation, count), patients or range(count))
    limits = {name: options.pop(name, None) for name in ("evaluations", "trials")}
    space, goal = Space(knobs, excluded=list(excluded)), Goal({"score": 1}, tuple(rails))
    return Night(space, cohort, goal, Budget(**limits), **options)


def chance(*keys):
    return np.random.default_rng([11, *keys])


def noisy(gain, sd=3.0, seed=0):
    """Scores of a config's gain, the visit's level, and noise that is fixed for the two."""

    def score(config, visit):
        level = chance(seed, 0, visit).normal(50, 6)
        return level + gain(config) + chance(seed, 1, visit, *config).normal(0, sd)

    return score


def run(night, score, new_policy=Race, swap=lambda: False):
    """Returns every evaluation asked for. `score` gives a number, a mapping or a `Result`."""
    policy, asks = new_policy(), []
    night.fill(policy)
    while night.pending:
        ask = night.pending[0]
        result = score(ask.config, ask.visit)
        if isinstance(result, int | float):
            result = {"score": result}
        asks.append(night.take(result if isinstance(result, Result) else night.goal.result(result)))
        assert len(asks) < 30_000, "the search does not end"
        policy = new_policy() if swap() else policy
        night.fill(policy)
    decisions.end_for_budget(night)
    return asks


def accepted(night):
    return [trial for trial in night.trials if trial.outcome is Outcome.ACCEPTED]


def log_of(night):
    return [(t.move, t.outcome, t.reason, t.spent, t.sentence) for t in night.trials]
