from itertools import combinations

import numpy as np
import pytest
from scipy.stats import ttest_rel

from evaluators.metric import Better
from evaluators.paired import Difference
from searcher.evidence import Cohort, Evidence
from searcher.goal import Guardrail, Result
from searcher.guarding import check_guardrails
from searcher.policies.race import scouting
from searcher.policies.race.effects import measure
from searcher.policies.race.judging import Standing, judge
from searcher.policies.race.noise import learn_noise
from searcher.policies.race.pooling import pool
from searcher.policies.race.sample import Sample
from searcher.policies.race.terms import Terms

SIZES = [3, 2, 2, 2]


def scouted(rng, visits=30, each=8, fit=0.0, patient=1):
    """Knob 1 gains 2. `fit` is how much each value's worth differs from patient to patient."""
    seen = np.repeat(np.arange(visits), each)
    configs = np.vstack(
        [
            np.column_stack(np.unravel_index(rng.choice(24, each, replace=False), SIZES))
            for _ in range(visits)
        ]
    )
    suits = rng.normal(0, fit, (len(SIZES), 3, visits))
    scores = 2.0 * configs[:, 1] + rng.normal(50, 9, visits)[seen] + rng.normal(0, 1, len(seen))
    scores += sum(suits[knob, configs[:, knob], seen // patient] for knob in range(len(SIZES)))
    return Sample(configs, np.ravel_multi_index(configs.T, SIZES), seen, seen // patient, scores)


@pytest.mark.parametrize(("fit", "patient"), [(0, 1), (2, 1), (2, 3)])
def test_intervals_hold_the_true_effect_when_fit_repeats_within_visits_and_patients(fit, patient):
    rng, held = np.random.default_rng(0), 0
    for _ in range(100):
        effects = measure(scouted(rng, fit=fit, patient=patient), Terms.of(SIZES))
        low, high = effects.between(1, 1, 0).interval()
        held += low < 2 < high
    assert held >= 88


def test_one_pair_of_configs_gives_the_paired_t_interval():
    rng = np.random.default_rng(1)
    scores = rng.normal(50, 9, (25, 1)) + rng.normal([0, 2], 3, (25, 2))
    kinds, visits = np.tile([0, 1], 25), np.repeat(np.arange(25), 2)
    effects = measure(Sample(kinds[:, None], kinds, visits, visits, scores.ravel()), Terms.of([2]))
    expected = ttest_rel(scores[:, 1], scores[:, 0]).confidence_interval()
    assert effects.between(0, 1, 0).interval() == pytest.approx(tuple(expected), abs=0.05)


@pytest.mark.parametrize("values", [4, 60])
def test_pooling_in_blocks_is_generalised_least_squares(values):
    rng = np.random.default_rng(values)
    cells = np.column_stack([rng.geometric(0.1, 300), rng.integers(values, size=(300, 3))])
    visits, configs = (cells := np.unique(cells, axis=0))[:, 0], cells[:, 1:]
    kinds = np.ravel_multi_index(configs.T, [values] * 3)
    sample = Sample(configs, kinds, visits, visits // 2, rng.normal(configs[:, 0], 3))
    noise = learn_noise(sample, Terms.of([values] * 3), robust=False)
    terms = Terms.of([values] * 3).with_pairs(configs, 5)

    def same(labels):
        return np.equal.outer(labels, labels)

    scatter = noise.own * same(kinds) + noise.fit * sum(map(same, configs.T))
    alike = np.where(same(visits), 1, noise.kinship * same(visits // 2))
    weights = np.linalg.inv(scatter * alike + noise.level * same(visits))
    weights -= np.outer(weights.sum(0), weights.sum(0)) / weights.sum()
    singles = configs[:, terms.knobs] == terms.values
    design = np.hstack([singles, singles[:, terms.pairs].all(axis=1)])
    found = pool(sample, terms, noise)
    assert np.allclose(found.precision, design.T @ weights @ design)
    assert np.allclose(found.pull, design.T @ weights @ noise.scores)


def test_a_value_that_never_ran_has_no_estimate():
    effects = measure(scouted(np.random.default_rng(2)), Terms.of([4, 2, 2, 2]))
    assert effects.between(0, 3, 0) is None


def test_outliers_hardly_move_the_noise():
    sample = scouted(np.random.default_rng(3), visits=60)
    sample.scores[::40] -= 15
    assert learn_noise(sample, Terms.of(SIZES), robust=True).scale == pytest.approx(1, abs=0.2)
    assert learn_noise(sample, Terms.of(SIZES), robust=False).scale > 2


def test_two_valued_knobs_are_dealt_orthogonally_and_rare_values_evenly():
    rng, shares = np.random.default_rng(4), [np.full(40, 1 / 40), *[np.full(2, 0.5)] * 7]
    blocks = [scouting.deal(shares, turn, rng) for turn in range(50)]
    for ours, theirs in combinations(blocks[0][1:], 2):
        assert list(np.bincount(2 * ours + theirs)) == [2, 2, 2, 2]
    counts = np.bincount(np.concatenate([block[0] for block in blocks]))
    assert 8 <= counts.min() <= counts.max() <= 12


def test_a_paired_result_outranks_a_model_that_it_belies():
    slight = Difference(0.1, 0.5, 40, 40)
    assert judge(slight, 0.8, 0.99, 0.99, 0.8, last=False) is Standing.LEADS
    assert judge(slight, 3.0, 0.99, 0.99, 0.8, last=False) is Standing.OPEN


@pytest.mark.parametrize(
    ("events", "scouts", "passed"),
    [
        ([0, 50], None, False),
        ([0, 50], {"harm": -0.01, "error": 0.01, "visits": 400}, True),
        ([0, 50], {"harm": 0.03, "error": 0.01, "visits": 400}, False),
        ([0, 50], {"harm": -0.05, "error": 0.03, "visits": 40}, False),
        ([0, 1, 2, 3, 4, 50], {"harm": -0.01, "error": 0.01, "visits": 400}, False),
    ],
    ids=["no scouts", "cleared", "confirmed", "scouts add nothing", "shown in pairs"],
)
def test_scouts_lift_only_a_slight_doubt_about_a_guardrail(events, scouts, passed):
    evidence = Evidence(Cohort(range(40), range(40, 80), range(80)))
    for visit in range(80):
        evidence.add((0,), visit, Result(1.0, (0.0,)))
        evidence.add((1,), visit, Result(2.0, (float(visit in events),)))
    rails, scouted = [Guardrail("harm", Better.LOWER)], scouts and {"harm": scouts}
    [check] = check_guardrails(evidence, rails, [((1,), (0,))], range(80), "incumbent", scouted)
    assert check.passed is passed
