"""Simulated nights through the product's own policy code, for `search.py` to score."""

import importlib.util
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from evaluators.metric import Better
from knobs.space import Knob, Space, Value
from searcher import decisions
from searcher.budget import Budget
from searcher.evidence import Cohort, Evidence
from searcher.goal import Goal, Guardrail
from searcher.night import Night
from searcher.policies.registry import POLICIES
from searcher.states import Outcome
from searcher.verdict import audit_verdict
from visits.errors import Unscored


@dataclass(frozen=True)
class Twist:
    """A change to how a world's scores are reported."""

    scale: float = 1.0
    broken: float = 0.0
    """The share of visits that fail under every config."""
    flaky: float = 0.0
    """The chance that any one evaluation fails."""


@dataclass
class Record:
    night: Night
    steps: list[tuple[int, float]]
    """Evaluations spent and true gain, at the start and at each acceptance."""
    uses: list[str]
    """What each evaluation was for."""
    full: float
    """The mean share of the look-ahead that was in use."""
    seconds: float
    clock: list[tuple[int, float]]
    """The CPU time after 2,000 evaluations and after 20,000."""


def load_worlds(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("worlds", path)
    if spec is None or spec.loader is None or not path.is_file():
        sys.exit(f"{path} is not the simulator, worlds.py")
    sys.modules["worlds"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def result_of(world: Any, twist: Twist, goal: Goal, config: tuple[int, ...], visit: int) -> Any:
    if twist.broken or twist.flaky:
        broken = np.random.default_rng([world.seed, 7, visit]).random() < twist.broken
        if broken or np.random.default_rng([world.seed, 8, visit, *config]).random() < twist.flaky:
            return goal.result(Unscored("simulated failure"))
    scores = {name: float(values[visit]) for name, values in world.metrics(config).items()}
    return goal.result(scores | {"score": scores["score"] * twist.scale})


def simulate(
    world: Any, budget: int | None, twist: Twist, lookahead: int = 1, policy: str = "race"
) -> Record:
    shape, start = world.shape, time.process_time()
    knobs = [
        Knob(f"k{knob}", [Value(f"v{value}") for value in range(count)])
        for knob, count in enumerate(shape.levels)
    ]
    test = range(shape.validation, shape.validation + shape.test)
    cohort = Cohort(range(shape.validation), test, range(world.size))
    rails = (Guardrail("misattributions", Better.LOWER),) if shape.trap else ()
    goal = Goal({"score": 1.0}, rails)
    night = Night(Space(knobs), cohort, goal, Budget(evaluations=budget), (), world.seed, lookahead)
    racer, uses, full = POLICIES[policy](), [], 0
    clock = []
    night.fill(racer)
    while night.pending:
        ask = night.pending[0]
        uses.append("test" if ask.visit in test else ask.purpose.value)
        full += min(len(night.pending), lookahead)
        night.take(result_of(world, twist, goal, ask.config, ask.visit))
        night.fill(racer)
        if len(uses) in (2_000, 20_000):
            clock.append((len(uses), time.process_time() - start))
    decisions.end_for_budget(night)
    accepted = [trial for trial in night.trials if trial.outcome is Outcome.ACCEPTED]
    steps = [(0, 0.0), *((t.spent or 0, world.true_gain(t.config)) for t in accepted)]
    busy = full / lookahead / max(len(uses), 1)
    return Record(night, steps, uses, busy, time.process_time() - start, clock)


def audit(world: Any, config: tuple[int, ...]) -> dict[str, Any]:
    goal, baseline = Goal({"score": 1.0}), (0,) * len(config)
    evidence = Evidence(Cohort((), (), range(world.size)))
    visits = range(world.size - world.shape.audit, world.size)
    for arm in (config, baseline):
        for visit in visits:
            evidence.add(arm, visit, result_of(world, Twist(), goal, arm, visit))
    return audit_verdict(evidence, goal, config, baseline, visits)
