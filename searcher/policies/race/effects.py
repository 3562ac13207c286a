"""Each value's effect with no prior and no clipping: for people to read, and for guardrails."""

from dataclasses import dataclass

import numpy as np

from evaluators.paired import Difference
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

    def between(self, knob: int, value: int, reference: int) -> Difference | None:
        signs = {v: sign for v, sign in ((value, 1.0), (reference, -1.0)) if v}
        columns, weights = [self.terms.column(knob, v) for v in signs], np.array([*signs.values()])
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
    rows, columns = terms.sparse(sample.configs).nonzero()
    met = np.unique(sample.visits[rows] * terms.singles + columns) % terms.singles
    patients = len(np.unique(sample.patients))
    return Effects(
        terms,
        mean * noise.scale,
        covariance * (noise.scale**2 if noise.spread else 1e-30),
        np.bincount(met, minlength=terms.singles),
        unknown=vague / 1e4 * (noise.scale**2 if noise.spread else 1e-30),
        freedom=min(round(noise.freedom), patients - 1),
    )
