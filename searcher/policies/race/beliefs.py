"""What the pooled model believes that each move would gain on the incumbent."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, softmax, stdtr

from searcher.policies.race.noise import Noise
from searcher.policies.race.priors import Posterior
from searcher.policies.race.sample import Floats, Ints
from searcher.policies.race.terms import Terms

DRAWS = 256
IDLE = np.array([0.01, 0.5, 0.85])
"""The shares of moves that may do nothing at all, and the log prior of each."""
IDLE_PRIOR = np.log([0.9, 0.03, 0.07])


@dataclass(frozen=True)
class Beliefs:
    """One entry a move, in the objective's units. All but `real` suppose that it does something."""

    mean: Floats
    error: Floats
    real: Floats
    """The chance that it does anything."""
    draws: Floats
    """Joint draws of the part of each gain that scouting can learn, one draw a row."""
    freedom: float

    def above(self, gain: float) -> Floats:
        return np.asarray(stdtr(self.freedom, (self.mean - gain) / self.error))


def believe(
    posterior: Posterior,
    terms: Terms,
    noise: Noise,
    incumbent: Ints,
    candidates: Ints,
    rng: np.random.Generator,
) -> Beliefs:
    contrasts = np.subtract(terms.held(candidates), terms.held(incumbent[None]), dtype=float)
    moved = candidates != incumbent
    others = ((incumbent > 0) & ~moved).sum(axis=1)
    met = others * ((candidates > 0) * moved + 1 * (incumbent > 0) * moved).sum(axis=1)
    unseen = posterior.interaction * (met - np.abs(contrasts[:, terms.singles :]).sum(axis=1))

    sparse = csr_array(contrasts)
    mean, roots = sparse @ posterior.mean, sparse @ posterior.root
    variance = np.sum(roots**2, axis=1) + unseen
    before = np.sum(sparse @ posterior.prior * contrasts, axis=1) + unseen
    # Savage and Dickey: the log Bayes factor for an effect is how far the density at zero fell.
    support = (mean**2 / variance + np.log(variance / before)) / 2
    idle = IDLE[:, None]
    odds = support + np.log((1 - idle) / idle)
    weights = softmax(np.sum(np.logaddexp(0, odds) + np.log(idle), axis=1) + IDLE_PRIOR)
    shocks = rng.standard_normal((DRAWS // 2, roots.shape[1])) @ roots.T
    return Beliefs(
        mean=mean * noise.scale,
        error=np.sqrt(variance) * noise.scale,
        real=posterior.matters * (weights @ expit(odds)),
        draws=(mean + np.vstack([shocks, -shocks])) * noise.scale,
        freedom=max(noise.freedom, 1.0),
    )
