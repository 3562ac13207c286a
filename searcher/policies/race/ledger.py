"""Copies a night's validation log into arrays as it grows."""

import numpy as np

from knobs.space import Config
from searcher.night import Night
from searcher.policies.race.sample import Sample


class Ledger:
    def __init__(self, night: Night) -> None:
        self._log = night.evidence.validation_log
        self._patients = np.asarray(night.cohort.patients, dtype=np.intp)
        self._kinds: dict[Config, int] = {}
        self._cells = np.empty((0, 2 + len(night.space.knobs)), dtype=np.intp)
        self._scores = np.empty((0, 1 + len(night.goal.guardrails)))

    def sample(self, length: int, rail: int | None = None) -> Sample:
        """The first results' objective, or their harm to one guardrail."""
        if new := self._log[len(self._cells) : length]:
            kinds, unknown = self._kinds, (None,) * (self._scores.shape[1] - 1)
            cells = [(kinds.setdefault(c, len(kinds)), visit, *c) for c, visit, _ in new]
            scores = [(result.objective, *(result.harms or unknown)) for _, _, result in new]
            self._cells = np.vstack([self._cells, cells])
            self._scores = np.vstack([self._scores, np.array(scores, dtype=float)])
        known, column = self._cells[:length], 0 if rail is None else rail + 1
        visits = known[:, 1]
        return Sample(
            known[:, 2:], known[:, 0], visits, self._patients[visits], self._scores[:length, column]
        )
