import math

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from evaluators.agreement import Level, auroc, cohen_kappa, krippendorff_alpha
from evaluators.wilson import wilson

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::krippendorff")

LABELS = st.sampled_from(["none", "minor", "major"])
RATINGS = st.sampled_from([None, 0, 1, 2, 2.5, 7, -3])
TABLES = st.integers(1, 12).flatmap(
    lambda items: st.lists(
        st.lists(RATINGS, min_size=items, max_size=items), min_size=2, max_size=5
    )
)


def same(ours, theirs):
    return ours is None if math.isnan(theirs) else ours == pytest.approx(theirs, abs=1e-9)


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=30))
def test_kappa_equals_scikit_learns(pairs):
    a, b = zip(*pairs, strict=True)
    assert same(cohen_kappa(a, b), cohen_kappa_score(a, b))


def test_kappa_leaves_out_what_either_judge_did_not_rate():
    # Of the four shared items three agree, and chance gives two.
    assert cohen_kappa([1, 1, 0, 0, None, 1], [1, 0, 0, 0, 1, math.nan]) == 0.5


@pytest.mark.parametrize("level", Level)
@given(table=TABLES)
def test_alpha_equals_the_krippendorff_packages(table, level):
    try:
        theirs = krippendorff.alpha(np.array(table, dtype=float), level_of_measurement=level.value)
    except ValueError:
        theirs = math.nan
    assert same(krippendorff_alpha(table, level), theirs)


def test_nominal_alpha_takes_labels_of_any_type():
    assert krippendorff_alpha([["a", "b", "a"], ["a", "b", None]], "nominal") == 1


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=30))
def test_auroc_equals_scikit_learns(rows):
    scores, labels = zip(*rows, strict=True)
    assert same(auroc(scores, labels), roc_auc_score(labels, scores))


@given(st.integers(0, 300), st.integers(0, 300), st.sampled_from([0.8, 0.95]))
def test_wilson_equals_scipys(hits, misses, confidence):
    if n := hits + misses:
        theirs = binomtest(hits, n).proportion_ci(confidence, method="wilson")
        assert wilson(hits, n, confidence) == pytest.approx(tuple(theirs))


def test_nothing_to_go_on_is_undefined():
    assert cohen_kappa([], []) is cohen_kappa([1, None], [None, 1]) is None
    assert auroc([], []) is wilson(0, 0) is None
    for level in Level:
        for table in ([], [[]], [[1, 2]], [[0.1, 0.1, 0.1], [0.1, 0.1, 0.1]]):
            assert krippendorff_alpha(table, level) is None


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (cohen_kappa, ([1, 0], [1])),
        (krippendorff_alpha, ([[1, 0], [1, 0]], "ordinal")),
        (auroc, ([1.0, math.nan], [True, False])),
        (auroc, ([1.0], [True, False])),
        (wilson, (3, 2)),
    ],
)
def test_mismatched_input_is_refused(function, arguments):
    with pytest.raises(ValueError):
        function(*arguments)
