"""Draws through Optuna. Each study is a throwaway, rebuilt in memory from the search's own log."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from knobs.space import Range

if TYPE_CHECKING:
    import optuna

T = TypeVar("T")


def _study(seed: Sequence[int], *, learning: bool) -> "optuna.Study":
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    number = int(np.random.SeedSequence(list(seed)).generate_state(1)[0])
    sampler = (
        optuna.samplers.TPESampler(seed=number, n_startup_trials=3)
        if learning
        else optuna.samplers.RandomSampler(seed=number)
    )
    return optuna.create_study(direction="maximize", sampler=sampler)


def in_random_order(items: Iterable[T], seed: Sequence[int]) -> Iterator[T]:
    from optuna.distributions import IntDistribution

    study, left = _study(seed, learning=False), list(items)
    while left:
        yield left.pop(study.ask({"index": IntDistribution(0, len(left) - 1)}).params["index"])


def propose_number(
    span: Range, history: Iterable[tuple[float, float]], seed: Sequence[int]
) -> float:
    """TPE's next number, given each earlier (number, gain)."""
    import optuna

    space: dict[str, optuna.distributions.BaseDistribution] = {
        "number": optuna.distributions.FloatDistribution(span.low, span.high, log=span.log)
    }
    study = _study(seed, learning=True)
    study.add_trials(
        optuna.trial.create_trial(params={"number": number}, distributions=space, value=gain)
        for number, gain in history
        if span.low <= number <= span.high
    )
    return float(study.ask(space).params["number"])
