"""Copies a night's validation log into arrays as it grows."""

import numpy as np

from searcher.night import Night
from searcher.policies.race.sample import Sample


class Ledger:
    def __init__(self, night: Night) -> None:
        self._log = night.evidence.validation_log
        self._patients = np.asarray(night.cohort.patients, dtype=np.intp)
        self._configs = np.empty((0, len(night.space.knobs)), dtype=np.int16)
        self._cells = np.empty((0, 2), dtype=np.intp)
        self._scores = np.empty((0, 1 + len(night.goal.guardrails)))

    def sample(self, length: int, rail: int | None = None) -> Sample:
        """The first results' objective, or their harm to one guardrail."""
        if new := self._log[len(self._cells) : length]:
            unknown = (None,) * (self._scores.shape[1] - 1)
            configs = np.array([config for config, _, _ in new], dtype=np.int16)
            cells = [(hash(config), visit) for config, visit, _ in new]
            scores = [(result.objective, *(result.harms or unknown)) for _, _, result in new]
            self._configs = np.vstack([self._configs, configs])
            self._cells = np.vstack([self._cells, cells])
            self._scores = np.vstack([self._scores, np.array(scores, dtype=float)])
        (kinds, visits), column = self._cells[:length].T, 0 if rail is None else rail + 1
        scores_of = self._scores[:length, column]
        return Sample(self._configs[:length], kinds, visits, self._patients[visits], scores_of)
