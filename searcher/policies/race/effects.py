"""Each value's effect with no prior and no clipping: for people to read, and for guardrails."""

from dataclasses import dataclass

import numpy as np

from evaluators.paired import Difference
from knobs.space import Config
from searcher.policies.race.noise import learn_noise
from searcher.policies.race.pooling import pool
from searcher.policies.race.sample import Floats, Ints, Sample
from searcher.policies.race.terms import Terms

VAGUE = 1e6
"""The prior variance, in units of the scores' spread. It only keeps the equations solvable."""


@dataclass(frozen=True)
class Effects:
    terms: Terms
    mean: Floats
    covariance: Floats
    visits: Ints
    """How many visits each value was scored on."""
    unknown: float
    """A variance this large is the prior's: the data do not tell the two values apart."""
    freedom: int
    pair: float
    """The variance of one paired difference."""

    def between(self, knob: int, value: int, reference: int) -> Difference | None:
        return self._contrast([(knob, value, reference)])

    def apart(self, config: Config, reference: Config) -> Difference | None:
        pairs = enumerate(zip(config, reference, strict=True))
        return self._contrast([(knob, new, old) for knob, (new, old) in pairs if new != old])

    def _contrast(self, changes: list[tuple[int, int, int]]) -> Difference | None:
        signs = {self.terms.column(knob, new): 1.0 for knob, new, _ in changes if new}
        signs |= {self.terms.column(knob, old): -1.0 for knob, _, old in changes if old}
        columns, weights = list(signs), np.array([*signs.values()])
        variance = weights @ self.covariance[np.ix_(columns, columns)] @ weights
        if variance >= self.unknown:
            return None
        error = float(np.sqrt(max(variance, 0))) if self.freedom else np.inf
        mean, visits = float(weights @ self.mean[columns]), int(self.visits[columns].min())
        return Difference(mean, error, visits, self.freedom + 1)


def measure(sample: Sample, terms: Terms) -> Effects | None:
    """None until two configs have been scored on one visit."""
    sample = sample.scored
    if len(np.unique(sample.visits)) == len(sample):
        return None
    noise = learn_noise(sample, terms, robust=False)
    information, vague = pool(sample, terms, noise), VAGUE * max(noise.spread, 1.0) ** 2
    strengths, axes = np.linalg.eigh(information.precision)
    known = strengths > 1e-6
    covariance = axes / np.where(known, strengths, 1 / vague) @ axes.T
    mean = axes[:, known] @ (axes[:, known].T @ information.pull / strengths[known])
    met = np.zeros((sample.visits.max() + 1, terms.singles), dtype=bool)
    for start, values in zip(terms.starts, sample.configs.T, strict=True):
        met[sample.visits[values > 0], start + values[values > 0] - 1] = True
    patients = len(np.unique(sample.patients))
    unit = noise.scale**2 if noise.spread else 1e-30
    return Effects(
        terms,
        mean * noise.scale,
        covariance * unit,
        met.sum(axis=0),
        unknown=vague / 1e4 * unit,
        freedom=min(round(noise.freedom), patients - 1),
        pair=2 * (noise.own + noise.fit) * unit,
    )
