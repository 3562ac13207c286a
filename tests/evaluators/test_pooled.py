import numpy as np
import pytest
from scipy import stats

from evaluators.pooled import Estimate, pooled_difference, pooled_rate
from evaluators.rate import Rate


@pytest.mark.parametrize("count", [2, 3, 4, 5, 6, 20, 300])
def test_with_equal_totals_a_difference_has_the_paired_t_interval(count):
    errors = np.random.default_rng(count).integers(0, 40, (2, count))
    found = pooled_difference(*([Rate(e, 100) for e in row] for row in errors), range(count))
    assert found[1:] == pytest.approx(stats.ttest_rel(*errors).confidence_interval(), abs=0.01)


@pytest.mark.parametrize(("rate", "words"), [(0.1, 1500), (0.02, 4)])
def test_intervals_cover_the_true_rate(rate, words):
    random, covered = np.random.default_rng(0), 0
    for _ in range(500):
        totals = random.integers(1, 2 * words, 30)
        errors = random.binomial(totals, rate * random.gamma(8, 1 / 8, 30))
        _, low, high = pooled_rate(list(map(Rate, errors, totals)), range(30), counted=True)
        covered += low <= 100 * rate <= high
    assert 0.92 < covered / 500 < 0.995


def test_no_errors_seen_is_not_no_errors_possible():
    wilson = stats.binomtest(0, 20).proportion_ci(method="wilson")
    found = pooled_rate([Rate(0, 10)] * 2, "ab", counted=True)
    assert found == pytest.approx((0, 0, 100 * wilson.high))


def test_a_patients_visits_count_once():
    rates = [Rate(1, 10), Rate(9, 30), Rate(2, 10)]
    assert pooled_rate(rates, "aaa", counted=True) == Estimate(24)
    twice = pooled_rate(rates * 2, "abcabc", counted=False)
    assert twice == pytest.approx(pooled_rate(rates, "abc", counted=False))
