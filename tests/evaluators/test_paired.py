import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from evaluators.objective import objective_value
from evaluators.paired import paired_difference
from visits.errors import Unscored

differences = st.lists(st.integers(-9999, 9999).map(lambda n: n / 100), min_size=2, max_size=40)


@given(differences, st.sampled_from([0.8, 0.95, 0.999]))
def test_with_one_visit_a_patient_it_is_the_paired_t_test(values, level):
    assume(len(set(values)) > 1)
    ours = paired_difference(values)
    interval = stats.ttest_1samp(values, 0).confidence_interval(level)
    assert ours.interval(level) == pytest.approx(tuple(interval), abs=1e-9)
    assert ours.chance_above(1) == pytest.approx(
        stats.ttest_1samp(values, 1, alternative="less").pvalue
    )


@given(differences, st.integers(2, 4))
def test_repeating_a_patients_visit_adds_no_certainty(values, times):
    repeated = paired_difference(values * times, list(range(len(values))) * times)
    assert repeated.interval() == pytest.approx(paired_difference(values).interval(), abs=1e-9)
    assert (repeated.visits, repeated.patients) == (len(values) * times, len(values))


def test_the_interval_covers_the_truth_when_patients_have_unequal_visits():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(12), rng.integers(1, 8, 12))
    covered = []
    for _ in range(2000):
        values = rng.normal(0, 2, 12)[patients] + rng.normal(size=patients.size)
        low, high = paired_difference(values, patients).interval()
        covered.append(low < 0 < high)
    assert 0.93 < np.mean(covered) < 0.97


def test_too_little_data_gives_no_interval():
    assert paired_difference([]) is None
    one = paired_difference([1, 3], ["p", "p"]).document()
    assert one == {"difference": 2, "low": None, "high": None, "visits": 2, "patients": 1}


@given(differences)
def test_differences_that_cancel_are_exactly_zero(values):
    assert paired_difference([*values, *(-value for value in sorted(values))]).mean == 0


def test_the_objective_skips_an_undefined_part_but_not_a_failed_one():
    weights, undefined = {"a": 2, "b": -1}, Unscored("nothing to recall", undefined=True)
    assert objective_value(weights, {"a": 3, "b": 1, "c": Unscored("unused")}) == 5
    assert objective_value(weights, {"a": 3, "b": undefined}) == 6
    assert objective_value(weights, {"a": 3, "b": Unscored("cut off")}) == Unscored("b: cut off")
    assert objective_value(weights, {"a": 3}) == Unscored("b: not reported")
    assert isinstance(objective_value(weights, {"a": undefined, "b": undefined}), Unscored)
