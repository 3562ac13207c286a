"""Learn how scores scatter about an additive model, and pull in the outliers."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from searcher.policies.race.sample import Floats, Ints, Sample, runs
from searcher.policies.race.terms import ROWS, Terms

CLIP = 2.5
"""Beyond this many standard deviations, a residual counts for less the larger it is."""
ROUNDS = 8
QUIETEST = 1e-3
"""Noise is taken to be at least this share of the spread, which keeps exact scores solvable."""


@dataclass(frozen=True)
class Noise:
    """Variances are in units of `scale` squared."""

    scores: Floats
    """Centred, with outliers pulled in if that was asked for, in units of `scale`."""
    scale: float
    """The standard deviation of one evaluation among others of its visit."""
    spread: float
    """The same before the knobs' effects are taken out, in units of `scale`. 0 if all are equal."""
    own: float
    """The variance that is new with each config on each visit."""
    fit: float
    """The variance of how well a value suits a visit, which returns whenever the two meet."""
    level: float
    """The variance of the visits' own levels."""
    kinship: float
    """How alike `own` and `fit` are between two visits of one patient."""
    freedom: float
    """The degrees of freedom behind `scale`."""
    clipped: float
    """The share of the residual variance that pulling in the outliers removed."""


def learn_noise(sample: Sample, terms: Terms, robust: bool) -> Noise:
    """A ridge fit with each visit's level removed. MacKay's updates set the penalty."""
    visits = runs(sample.visits)
    sizes = np.bincount(visits)

    def within(values: Floats) -> Floats:
        return values - (np.bincount(visits, values) / sizes)[visits]

    scores, contrasts = sample.scores - sample.scores.mean(), len(sample) - len(sizes)
    spread = float(np.sqrt(np.sum(within(scores) ** 2) / max(contrasts, 1)))
    if spread <= 1e-12 * np.abs(sample.scores).max():
        return Noise(np.zeros(len(sample)), 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, max(contrasts, 1), 0.0)
    scores = scores / spread
    design = terms.sparse(sample.configs)
    across = design.T
    strengths, axes = np.linalg.eigh(_within_visits(design, visits))
    strengths = np.where(strengths > 1e-9, strengths, np.inf)
    penalty, limit, tamed = 4.0, math.inf, scores
    for _ in range(ROUNDS):
        effects = axes @ (axes.T @ (across @ within(tamed)) / (strengths + penalty))
        used = float(np.sum(1 / (1 + penalty / strengths)))
        freedom = max(contrasts - used, 0.5)
        explained = design @ effects
        rest = tamed - explained
        residuals = within(rest)
        variance = max(float(residuals @ residuals) / freedom, QUIETEST**2)
        penalty = min(variance * (used + 1) / (float(effects @ effects) + variance / 4), 100.0)
        raw = residuals + scores - tamed
        if robust:
            # The floor stops the threshold from collapsing when most scores are equal.
            usual = math.sqrt(
                max(float(residuals @ residuals), float(raw @ raw) / 16) / len(sample)
            )
            limit = max(CLIP * usual, QUIETEST)
        weights = np.maximum(np.abs(raw) / limit, 1) ** -2
        pulled = weights * raw
        tamed = scores - raw + pulled
    # Huber's correction: pulling in shrinks the signal along with the noise.
    kept = max(float(np.mean(np.where(weights < 1, -weights, 1))), 0.5)
    tamed = tamed + pulled * (1 / kept - 1)
    variance = max(float(pulled @ pulled) / freedom / kept**2, QUIETEST**2)
    scale = float(np.sqrt(variance))
    own, fit = _split(sample, visits, pulled)
    means = np.bincount(visits, tamed - explained) / sizes / scale
    level = means.var() - np.mean(1 / sizes) - fit * sample.configs.shape[1] / 2
    return Noise(
        scores=tamed / scale,
        scale=scale * spread,
        spread=1 / scale,
        own=own,
        fit=fit,
        level=float(np.clip(level if len(sizes) > 4 else np.inf, 0.25, 1e8)),
        kinship=_kinship(sample, pulled),
        freedom=freedom,
        clipped=float(1 - variance * freedom / max(float(raw @ raw), variance * freedom)),
    )


def _within_visits(design: csr_array, visits: Ints) -> Floats:
    """`design.T @ design` with each visit's mean taken out of its rows."""
    total = np.zeros((design.shape[1], design.shape[1]))
    firsts = np.searchsorted(visits, np.unique(visits[::ROWS]))
    for start, end in pairwise([*firsts, len(visits)]):
        part, own = design[start:end], visits[start:end] - visits[start]
        means = csr_array((np.bincount(own)[own] ** -0.5, (own, np.arange(len(own)))))
        sums = means @ part
        total += (part.T @ part - sums.T @ sums).toarray()
    return total


def _split(sample: Sample, visits: Ints, residuals: Floats) -> tuple[float, float]:
    """Two configs on one visit differ by `own` each, and by `fit` for each knob that differs.
    The share of the latter is a regression slope, drawn toward a third while data are few."""
    first = np.flatnonzero(visits[1:] == visits[:-1])
    apart = (sample.configs[first] != sample.configs[first + 1]).sum(axis=1)
    gaps = (residuals[first] - residuals[first + 1]) ** 2
    usual, share = max(float(apart.mean()), 1.0), 1 / 3
    if gaps.mean() > 0:
        distance, gaps = apart / usual - 1, gaps / gaps.mean()
        scatter, belief = max(float(gaps.var()), 2.0), 16.0
        share = (distance @ gaps / scatter + belief / 3) / (distance @ distance / scatter + belief)
    share = float(np.clip(share, 0.05, 0.95))
    return 1 - share, share / usual


def _kinship(sample: Sample, residuals: Floats) -> float:
    """The correlation between one config's residuals on visits of one patient. Until they show
    otherwise, a patient's visits are taken to be alike."""
    order = np.lexsort((sample.kinds, sample.patients))
    kinds, patients, ordered = sample.kinds[order], sample.patients[order], residuals[order]
    first = np.flatnonzero((kinds[1:] == kinds[:-1]) & (patients[1:] == patients[:-1]))
    doubt = 4 * float(np.mean(residuals**2)) + 1e-30
    ours, theirs = ordered[first], ordered[first + 1]
    alike = (ours @ theirs + doubt) / ((ours @ ours + theirs @ theirs) / 2 + doubt)
    return float(np.clip(alike, 0.0, 0.98))
