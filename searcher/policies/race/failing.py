"""Find the values under which evaluations fail."""

import numpy as np
from scipy.special import bdtrc

from searcher.policies.race.sample import Flags, Ints, Sample

UNLIKELY = 0.01


def failure_prone(sample: Sample, knobs: Ints, values: Ints) -> Flags:
    """Whether each value has more than its share of the failures. A visit that fails under every
    config says nothing of any."""
    failed = np.isnan(sample.scores)
    prone = np.zeros(len(knobs), dtype=bool)
    if failed.any():
        telling = np.isin(sample.visits, sample.visits[~failed])
        configs, failed = sample.configs[telling], failed[telling]
        for knob in np.unique(knobs) if failed.any() else ():
            own = values[knobs == knob]
            runs = np.bincount(configs[:, knob], minlength=own.max() + 1)[own]
            lost = np.bincount(configs[failed, knob], minlength=own.max() + 1)[own]
            rate = (failed.sum() - lost + 0.5) / (len(failed) - runs + 1)
            prone[knobs == knob] = (lost > 2) & (bdtrc(lost - 1, runs, rate) < UNLIKELY)
    return prone
