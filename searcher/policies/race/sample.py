"""Validation results as arrays: all that the statistics ever see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    """One row an evaluation."""

    configs: Ints
    """For each row and knob, the index of its value."""
    kinds: Ints
    """A number that rows of one config share."""
    visits: Ints
    patients: Ints
    scores: Floats
    """NaN where there is none."""

    def __len__(self) -> int:
        return len(self.scores)

    def rows(self, chosen: Ints | Flags) -> "Sample":
        columns = self.configs, self.kinds, self.visits, self.patients
        configs, kinds, visits, patients = (column[chosen] for column in columns)
        return Sample(configs, kinds, visits, patients, self.scores[chosen])

    @cached_property
    def scored(self) -> "Sample":
        """The rows that have a score, with those of one patient and of one visit together."""
        order = np.lexsort((self.visits, self.patients))
        return self.rows(order[np.isfinite(self.scores[order])])


def runs(labels: Ints) -> Ints:
    """Number the runs of equal labels from zero."""
    return np.concatenate([[0], np.cumsum(labels[1:] != labels[:-1])])
