"""Pool all evaluations by generalised least squares, with each patient's as one block."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from searcher.policies.race.noise import Noise
from searcher.policies.race.sample import Flags, Floats, Ints, Sample, runs
from searcher.policies.race.terms import Terms

WIDTHS = np.array([2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128])
"""Blocks are padded to one of these, so that many are solved at once. A longer one is cut."""
BATCH = 2048
"""Rows at a time, which bounds the memory."""
SPARSE = 256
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
    total = np.zeros((count + 2, count + 2))
    for width in np.unique(widths):
        blocks = np.flatnonzero(widths == width)
        for batch in np.array_split(blocks, 1 + len(blocks) * width // BATCH):
            real = np.arange(width) < sizes[batch, None]
            rows = starts[batch, None] + np.arange(width) * real
            flat = rows.ravel()
            held = terms.held(sample.configs[flat] * real.reshape(-1, 1))
            ends = np.column_stack([noise.scores[flat], np.ones(len(flat))]) * real.reshape(-1, 1)
            design = np.hstack([held, ends])
            covariance = _covariance(sample, rows, noise) * (real[:, :, None] & real[:, None, :])
            covariance += np.eye(width) * ~real[:, :, None]
            weighted = np.linalg.inv(covariance) @ design.reshape(*rows.shape, -1)
            weighted = weighted.reshape(design.shape)
            total[:count] += (_sparse(held) if count > SPARSE else design[:, :count]).T @ weighted
            total[count:] += ends.T @ weighted
    total = (total + total.T) / 2
    total -= np.outer(total[-1], total[-1]) / total[-1, -1]  # The grand mean is of no interest.
    return Information(total[:count, :count], total[:count, count])


def _sparse(held: Flags) -> csr_array:
    cells = np.flatnonzero(held)  # Five times as fast as SciPy's own search.
    return csr_array((np.ones(len(cells)), np.divmod(cells, held.shape[1])), held.shape)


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
