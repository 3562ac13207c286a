"""Learn how large effects and interactions are, and whether anything matters at all."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, cho_solve, solve_triangular
from scipy.special import expit, logsumexp, softmax

from searcher.policies.race.pooling import Information
from searcher.policies.race.sample import Floats
from searcher.policies.race.terms import Terms

SMALLEST = 0.1
"""Effects below this share of the noise are as good as none. Cohen calls twice as much small."""
INTERACTIONS = np.geomspace(0.005, 2.0, 16)
"""The sizes that interactions may have, as a share of the values' own effects."""
HIERARCHY = -0.5 * np.log(INTERACTIONS / 0.25) ** 2
"""Their log prior. In factorial experiments interactions are mostly a fraction of main effects."""
SHARED, SIBLING = 0.25, 0.1
"""The variance that all values have in common, and those of one knob, beside 1 of their own."""


@dataclass(frozen=True)
class Posterior:
    """Of the terms, in units of noise, given that some knob matters."""

    mean: Floats
    root: Floats
    """Its covariance is `root @ root.T`."""
    prior: Floats
    """The prior covariance."""
    interaction: float
    """The prior variance of each pair's term, also of those that have no column."""
    matters: float
    """The chance that some knob matters."""


def shape(terms: Terms, positions: Mapping[int, Floats]) -> Floats:
    """The prior covariance of the values' effects, up to a factor. `positions` places each value
    of a numeric knob, the baseline first, on 0 to 1: near numbers have like effects."""
    covariance = np.eye(terms.singles) + SIBLING * (terms.knobs[:, None] == terms.knobs) + SHARED
    for knob, places in positions.items():
        gaps = np.abs(places[:, None] - places) / 0.25
        curve = (1 + gaps) * np.exp(-gaps) + 0.005 * np.eye(len(places))  # Matérn 3/2
        own = np.flatnonzero(terms.knobs == knob)
        covariance[own, :] = covariance[:, own] = 0
        covariance[np.ix_(own, own)] = curve[1:, 1:] - curve[1:, :1] - curve[:1, 1:] + curve[0, 0]
    return np.asarray(covariance)


def infer(information: Information, form: Floats, spread: float, smallest: float) -> Posterior:
    """The size of effects, and then of interactions, each by its marginal likelihood."""
    singles, precision, pull = len(form), information.precision, information.pull
    root = np.linalg.cholesky(form)
    whitened = root.T @ precision[:singles, :singles] @ root
    strengths, axes = np.linalg.eigh(whitened)
    strengths, axes = np.maximum(strengths, 0), root @ axes
    pulls = axes.T @ pull[:singles]
    sizes = np.geomspace(smallest, 2 * max(spread, 1.0), 24)
    support = _support(strengths, pulls, sizes)
    size = float(np.exp(softmax(support) @ np.log(sizes)))
    matters = float(expit(logsumexp(support) - np.log(len(sizes))))

    links, slack = axes.T @ precision[:singles, singles:], 1 / (strengths + size**-2)
    left, turns = np.linalg.eigh(precision[singles:, singles:] - links.T * slack @ links)
    left_pulls = turns.T @ (pull[singles:] - links.T @ (slack * pulls))
    support = _support(np.maximum(left, 0), left_pulls, size * INTERACTIONS) + HIERARCHY
    interaction = float(size * np.exp(softmax(support) @ np.log(INTERACTIONS))) ** 2

    pairs, across = (
        np.eye(len(left)),
        size * interaction**0.5 * (root.T @ precision[:singles, singles:]),
    )
    whiten = block_diag(size * root, interaction**0.5 * pairs)
    gained = [[size**2 * whitened, across], [across.T, interaction * precision[singles:, singles:]]]
    lower = np.linalg.cholesky(np.block(gained) + np.eye(len(pull)))
    return Posterior(
        mean=whiten @ cho_solve((lower, True), whiten.T @ pull, check_finite=False),
        root=solve_triangular(lower, whiten.T, lower=True, check_finite=False).T,
        prior=block_diag(size**2 * form, interaction * pairs),
        interaction=interaction,
        matters=matters,
    )


def _support(strengths: Floats, pulls: Floats, sizes: Floats) -> Floats:
    """The log Bayes factor of each prior standard deviation against zero."""
    variances = sizes[:, None] ** 2
    gained = variances * strengths
    return np.asarray(np.sum(pulls**2 * variances / (1 + gained) - np.log1p(gained), axis=1) / 2)
