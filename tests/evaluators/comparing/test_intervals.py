from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from evaluators.comparing.intervals import BAD_SHARE, Patients, Scale


def each_alone(count):
    return Patients([str(number) for number in range(count)])


@pytest.mark.parametrize(("events", "count"), [(0, 1), (1, 1), (0, 20), (3, 20), (20, 20), (7, 90)])
def test_a_share_has_clopper_and_pearsons_interval(events, count):
    found = each_alone(count).mean([100] * events + [0] * (count - events), BAD_SHARE)
    exact = binomtest(events, count).proportion_ci()
    assert found[:3] == pytest.approx((100 * events / count, 100 * exact.low, 100 * exact.high))


def test_repeating_a_patients_visits_narrows_nothing():
    ours, theirs = [1, 0, 0, 0, 1, 0], [1, 1, 0, 1, 1, 0]
    once, often = each_alone(6), Patients(list("abcdef") * 5)
    assert often.mean(ours * 5, Scale(1, 0)) == pytest.approx(once.mean(ours, Scale(1, 0)))
    assert often.relative_risk(ours * 5, theirs * 5) == pytest.approx(
        once.relative_risk(ours, theirs)
    )


def test_zero_events_show_only_what_they_can():
    patients, none, half = each_alone(20), [0] * 20, [1, 0] * 10
    assert patients.relative_risk(none, none) == (None, 0, None, None)
    safer, worse = patients.relative_risk(none, half), patients.relative_risk(half, none)
    assert (safer.value, safer.low) == (0, 0)
    assert 0.2 < safer.high < 0.6
    assert worse == (None, pytest.approx(1 / safer.high), None, None)


def test_an_unscored_note_counts_against_and_the_interval_spans_what_it_could_be():
    patients = each_alone(4)
    found = patients.mean([5, 5, 5, nan], Scale(0, 5))
    assert (found.value, found.scored_only) == (3.75, 5)
    assert found.low == patients.mean([5, 5, 5, 0], Scale(0, 5)).low
    assert found.high == 5
    assert patients.mean([nan] * 4, Scale(0, 5)) is None
    assert patients.relative_risk([1, 0, 0, 0], [1, nan, nan, nan]).value == 1
    assert patients.relative_risk([1, nan, 0, 0], [1, 0, 0, 0]).value == 2
    assert patients.difference([3, 3, 3, 3], [3, 3, 3, nan], Scale(0, 5)).value == -0.5


@pytest.mark.parametrize(("risk", "ratio", "count"), [(0.05, 1, 15), (0.2, 2, 30), (0.4, 0.25, 60)])
def test_intervals_cover_the_truth_when_a_patients_visits_are_alike(risk, ratio, count):
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        whose = np.repeat(np.arange(count), rng.integers(1, 6, count))
        luck = rng.random((2, count))[:, whose]
        luck[0] = np.where(rng.random(count)[whose] < 0.5, luck[1], luck[0])
        ours, theirs, patients = luck[0] < risk * ratio, luck[1] < risk, Patients(whose)
        truths = {
            patients.relative_risk(ours, theirs): ratio,
            patients.mean(5 - 3 * theirs, Scale(0, 5)): 5 - 3 * risk,
            patients.difference(ours, theirs, Scale(1, 0)): risk * (ratio - 1),
        }
        covered.append([f.low <= x and (f.high is None or x <= f.high) for f, x in truths.items()])
    assert np.mean(covered, axis=0).min() >= 0.94


EVENT = st.sampled_from([0, 1, nan])


@given(st.lists(st.tuples(st.sampled_from("abcde"), EVENT, EVENT, st.floats(0, 5)), min_size=1))
def test_every_interval_holds_its_value(rows):
    whose, ours, theirs, ratings = zip(*rows, strict=True)
    patients = Patients(whose)
    for found in (
        patients.mean(ratings, Scale(0, 5)),
        patients.mean(ours, Scale(1, 0)),
        patients.difference(ours, theirs, Scale(1, 0)),
        patients.relative_risk(ours, theirs),
    ):
        if found and found.value is not None:
            assert found.low <= found.value + 1e-9
            assert found.high is None or found.value <= found.high + 1e-9
