import subprocess
import sys

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from scipy.stats import friedmanchisquare
from statsmodels.stats import inter_rater

import evalstats
from evalstats.agreement.estimators import COEFFICIENTS, Distance, Ratio, Squared, Steps, estimator
from evalstats.agreement.label_matrix import LabelMatrix

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
VARIANTS = [
    *((name, {}) for name in COEFFICIENTS),
    *(("krippendorff_alpha", {"level": level}) for level in LEVELS[1:]),
    ("cohen_kappa", {"weights": "linear"}),
    ("gwet_ac2", {"weights": "quadratic"}),
]


def tables(raters, cell=None):
    row = st.lists(st.integers(0, 4) if cell is None else cell, min_size=raters, max_size=raters)
    return st.lists(row, min_size=2, max_size=12)


@pytest.mark.parametrize("level", LEVELS)
@given(ratings=tables(4, st.sampled_from([None, 0, 1, 2.5, 7, 100])))
def test_alpha_matches_the_krippendorff_package(level, ratings):
    ours = evalstats.krippendorff_alpha(ratings, level=level)
    assume(ours is not None)
    theirs = krippendorff.alpha(np.array(ratings, dtype=float).T, level_of_measurement=level)
    assert ours == pytest.approx(theirs, abs=1e-10)


def test_kappas_and_kendall_match_statsmodels_and_scipy():
    ratings = np.random.default_rng(0).integers(5, size=(60, 3))
    crossed = inter_rater.to_table(ratings[:, :2])[0]
    for weights, theirs in [("identity", None), ("linear", "linear"), ("quadratic", "quadratic")]:
        expected = inter_rater.cohens_kappa(crossed, wt=theirs).kappa
        assert evalstats.cohen_kappa(ratings[:, :2], weights=weights) == pytest.approx(expected)
    counts = inter_rater.aggregate_raters(ratings)[0]
    assert evalstats.fleiss_kappa(ratings) == pytest.approx(inter_rater.fleiss_kappa(counts))
    friedman = friedmanchisquare(*ratings).statistic
    assert evalstats.kendall_w(ratings) == pytest.approx(friedman / (3 * 59))


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_a_row_of_weight_two_is_that_row_twice(name, options):
    rng = np.random.default_rng(1)
    ratings, weights = rng.integers(4, size=(15, 2)), rng.integers(3, size=(6, 15))
    table = LabelMatrix.of(ratings.tolist(), range(4))
    weighted = estimator(name, table, **options).statistic(table.codes)(weights * 1.0)
    for times, value in zip(weights, weighted, strict=True):
        repeated = LabelMatrix.of(ratings.repeat(times, axis=0).tolist(), range(4))
        assert value == pytest.approx(estimator(name, repeated, **options).value(repeated.codes))


@given(ratings=tables(2), variant=st.sampled_from(VARIANTS))
def test_the_order_of_items_and_raters_does_not_matter(ratings, variant):
    function, options = getattr(evalstats, variant[0]), variant[1]
    mirrored = [row[::-1] for row in reversed(ratings)]
    assert function(mirrored, **options) == pytest.approx(function(ratings, **options), abs=1e-12)


@pytest.mark.parametrize("make", [Ratio, Squared, lambda values: Steps(len(values) - 1)])
def test_totals_in_linear_time_match_the_sum_over_all_pairs(make):
    rng = np.random.default_rng(2)
    distance = make(np.append(0, np.sort(rng.lognormal(0, 4, 700))))
    first, second = rng.integers(1, 4, size=(2, 3, 701)) * 1.0
    expected = Distance.total(distance, first, second)
    assert distance.total(first, second) == pytest.approx(expected, rel=1e-8)


def test_interval_alpha_survives_a_large_offset_and_scale():
    ratings = np.random.default_rng(3).integers(5, size=(30, 3))
    expected = evalstats.krippendorff_alpha(ratings, level="interval")
    for moved in (ratings + 1e12, ratings * 1e-200):
        assert evalstats.krippendorff_alpha(moved, level="interval") == pytest.approx(expected)


def test_labels_that_differ_in_case_or_type_are_one():
    assert (
        evalstats.percent_agreement([[1, "1", 1.0, " 1.00", True], ["Tie", "TIE"] + [None] * 3])
        == 1
    )


def test_structured_outputs_are_scored_by_field_and_overall():
    ratings = [
        [{"topic": "a", "who": [{"name": "x"}, {"name": "y"}]},
         {"topic": "b", "who": [{"name": "x"}, {"name": "z"}]}],
        [{"topic": "a", "who": [{"name": "x"}]}, {"topic": "a", "who": []}],
        [{"topic": "c", "who": []}, {"topic": "c"}],
    ]  # fmt: skip
    by_field = evalstats.agreement_by_field("percent_agreement", ratings)
    assert by_field == {"topic": pytest.approx(2 / 3), "who": None, "who.name": 0.5}
    assert evalstats.percent_agreement(ratings) == pytest.approx(3 / 5)


@pytest.mark.parametrize("name", COEFFICIENTS)
def test_no_items_give_none(name):
    assert getattr(evalstats, name)([]) is None


@pytest.mark.parametrize(
    ("name", "ratings", "options", "message"),
    [
        ("cohen_kappa", [[1, float("nan")]], {}, "Use None"),
        ("cohen_kappa", [[1, 2], [1]], {}, "with 1 and with 2"),
        ("cohen_kappa", ["ab", "aa"], {}, "a list for each item"),
        ("cohen_kappa", [[1, 9]], {"categories": [1, 2]}, "9 is not among"),
        ("kendall_w", [["low", "high"]], {}, "in order"),
        ("krippendorff_alpha", [["low", "high"]], {"level": "ordinal"}, "in order"),
        ("krippendorff_alpha", [["low", 1]], {"level": "interval"}, "needs numbers"),
        ("krippendorff_alpha", [[-1, 1]], {"level": "ratio"}, "zero or more"),
    ],
)
def test_what_cannot_be_meant_is_refused(name, ratings, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(evalstats, name)(ratings, **options)


def test_the_pure_functions_load_without_pandas():
    code = (
        "import sys, evalstats.agreement; assert not {'pandas', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
