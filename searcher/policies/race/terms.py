"""The pooled model's terms: each value's effect against its knob's baseline value, and what two
changed values add when they meet."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from searcher.policies.race.sample import Flags, Ints

ROWS = 16_384
"""Products take about this many rows at a time, which bounds the memory."""


@dataclass(frozen=True)
class Terms:
    """Columns are the values other than baselines, knob by knob, and then the pairs."""

    knobs: Ints
    values: Ints
    """The knob and the value of each value's column."""
    starts: Ints
    """Each knob's first column."""
    pairs: Ints = field(default_factory=lambda: np.empty((2, 0), dtype=np.intp))
    """The columns of the two values of each pair that has a term."""

    @classmethod
    def of(cls, sizes: Sequence[int]) -> "Terms":
        counts = np.asarray(sizes, dtype=np.intp) - 1
        knobs, starts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
        return cls(knobs, np.arange(len(knobs)) - starts[knobs] + 1, starts)

    @property
    def singles(self) -> int:
        return len(self.knobs)

    def column(self, knob: int, value: int) -> int:
        return int(self.starts[knob]) + value - 1

    def with_pairs(self, configs: Ints, limit: int) -> "Terms":
        """Give terms to the pairs that ran together most. The others are left to the noise."""
        parts = map(self.sparse, np.array_split(configs, 1 + len(configs) // ROWS))
        together = np.triu(sum((part.T @ part).toarray() for part in parts), 1)
        met = np.array(np.nonzero(together > 1))
        commonest = np.argsort(-together[met[0], met[1]], kind="stable")[:limit]
        return replace(self, pairs=met[:, commonest])

    def sparse(self, configs: Ints) -> csr_array:
        """The values' columns of the design matrix."""
        changed = configs > 0
        columns = np.add(configs, self.starts - 1, dtype=np.int32)[changed]
        ends = np.concatenate([[0], np.cumsum(changed.sum(axis=1))], dtype=np.int32)
        return csr_array((np.ones(len(columns)), columns, ends), (len(configs), self.singles))

    def held(self, configs: Ints) -> Flags:
        """The whole design matrix."""
        columns, (rows, knobs) = self.starts - 1, np.nonzero(configs)
        held = np.zeros((len(configs), self.singles + self.pairs.shape[1]), dtype=bool)
        held[rows, columns[knobs] + configs[rows, knobs]] = True
        held[:, self.singles :] = held[:, self.pairs[0]] & held[:, self.pairs[1]]
        return held
