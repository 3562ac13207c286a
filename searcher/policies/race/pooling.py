"""Pool all evaluations by generalised least squares, with each patient's as one block."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from engines.cores import cores
from searcher.policies.race.noise import Noise
from searcher.policies.race.sample import Flags, Floats, Ints, Sample, runs
from searcher.policies.race.terms import Terms

WIDTHS = np.array([2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128])
"""Blocks are padded to one of these, so that many are solved at once. A longer one is cut."""
BATCH = 1024
"""Rows at a time, which bounds the memory."""
THREADS = 2
"""Each holds a batch."""
SPARSE = 128
"""From this many terms on, a sparse product is the faster."""


@dataclass(frozen=True)
class Information:
    """The log-likelihood of effects b is `pull @ b - b @ precision @ b / 2`, in units of noise."""

    precision: Floats
    pull: Floats


def pool(sample: Sample, terms: Terms, noise: Noise) -> Information:
    patients = runs(sample.patients)
    place = np.arange(len(sample)) - np.searchsorted(patients, patients)
    starts = np.flatnonzero(place % WIDTHS[-1] == 0)
    sizes = np.diff(starts, append=len(sample))
    widths = WIDTHS[np.searchsorted(WIDTHS, sizes)]
    count = terms.singles + terms.pairs.shape[1]

    def weigh(batch: Ints) -> tuple[Floats, Floats]:
        width = widths[batch[0]]
        real = np.arange(width) < sizes[batch, None]
        rows = starts[batch, None] + np.arange(width) * real
        covariance = _covariance(sample, rows, noise) * (real[:, :, None] & real[:, None, :])
        weights = np.asarray(np.linalg.inv(covariance + np.eye(width) * ~real[:, :, None]))
        held = terms.held(sample.configs[rows.ravel()] * real.reshape(-1, 1))
        across, weighted_terms = _products(held, weights)
        ends = np.stack([noise.scores[rows] * real, real], axis=2)
        weighted = (weights @ ends).reshape(-1, 2)
        pulls = np.vstack([across @ weighted, ends.reshape(-1, 2).T @ weighted])
        return across @ weighted_terms, pulls

    batches = []
    for width in np.unique(widths):
        blocks = np.flatnonzero(widths == width)
        batches += np.array_split(blocks, 1 + len(blocks) * width // BATCH)
    precision, pulls = np.zeros((count, count)), np.zeros((count + 2, 2))
    # Calls wait for a fit, so a long one is shared out. The sums keep their order.
    with ThreadPoolExecutor(min(cores(), THREADS)) as threads:
        each = threads.map if len(sample) > 2 * THREADS * BATCH else map
        for more, more_pulls in each(weigh, batches):
            precision += more
            pulls += more_pulls
    # The grand mean is of no interest.
    (pull, level), (total, weight) = pulls[:count].T, pulls[-1]
    precision = (precision + precision.T) / 2 - np.outer(level, level) / weight
    return Information(precision, pull - level * total / weight)


def _products(held: Flags, weights: Floats) -> tuple[Floats | csc_array, Floats]:
    """The design matrix transposed, and the design matrix times each block's weights."""
    (blocks, width, _), (length, count) = weights.shape, held.shape
    if count <= SPARSE:
        design = held.astype(float)
        return design.T, (weights @ design.reshape(blocks, width, count)).reshape(length, count)
    rows, columns = np.divmod(np.flatnonzero(held), count)
    ones, ends = np.ones(len(rows)), np.searchsorted(rows, np.arange(length + 1))
    stacked = csc_array((ones, columns + rows // width * count, ends), (blocks * count, length))
    weighted = (stacked @ weights.reshape(length, width)).reshape(blocks, count, width)
    across = csc_array((ones, columns, ends), (count, length))
    return across, weighted.transpose(0, 2, 1).reshape(length, count)


def _covariance(sample: Sample, rows: Ints, noise: Noise) -> Floats:
    def same(labels: Ints) -> Floats:
        held = labels[rows]
        return np.asarray(held[:, :, None] == held[:, None, :])

    shared = np.zeros((*rows.shape, rows.shape[1]), dtype=np.int16)
    for values in sample.configs.T:
        shared += same(values)
    visit = same(sample.visits)
    scatter = noise.own * same(sample.kinds) + noise.fit * shared
    return np.asarray(scatter * np.where(visit, 1.0, noise.kinship) + noise.level * visit)
