from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import binom, bootstrap
from statsmodels.regression.linear_model import OLS

import evalstats
from evalstats import (
    agreement_ci,
    agreement_permutation_test,
    corrected_change,
    paired_difference_ci,
)
from tests.benchmarks.agreement import peak_memory, scores
from tests.calibration import judges


def test_the_grouped_jackknife_matches_scipy_on_skewed_ratings():
    rng = np.random.default_rng(0)
    ratings = rng.lognormal(0, 1, (300, 1)) + rng.normal(0, 1, (300, 2))

    def alpha(first, second, axis):
        pooled = np.concatenate([first, second], axis=axis)
        return 1 - ((first - second) ** 2).mean(axis) / (2 * pooled.var(axis, ddof=1))

    theirs = bootstrap(ratings.T, alpha, paired=True, rng=rng)
    ours = agreement_ci("krippendorff_alpha", ratings, resamples=9999, level="interval")
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.012)
    assert ours.standard_error == pytest.approx(theirs.standard_error, rel=0.05)


def test_copies_within_an_item_or_cluster_add_no_evidence():
    rows = judges.labels(np.random.default_rng(1), 40, 2).tolist()
    plain = agreement_ci("cohen_kappa", rows)
    objects = [[dict.fromkeys("abc", label) for label in row] for row in rows]
    assert agreement_ci(evalstats.cohen_kappa, objects) == plain
    assert agreement_ci("cohen_kappa", rows * 3, clusters=list(range(40)) * 3) == plain
    assert agreement_ci("cohen_kappa", rows[::-1]) == plain
    tested = [agreement_permutation_test("cohen_kappa", both[:6]) for both in (rows, objects)]
    assert tested[0] == tested[1]


def test_an_absent_interval_has_its_reason():
    assert agreement_ci("cohen_kappa", [[1, 1]] * 9) is None
    assert "at least 5" in agreement_ci("cohen_kappa", [[1, 1], [0, 0], [1, 0]]).caveat
    perfect = agreement_ci("cohen_kappa", [[1, 1], [0, 0]] * 20)
    assert (perfect.low, perfect.high) == (None, None)
    assert "unknown" in perfect.caveat


def test_memory_does_not_grow_with_the_square_of_continuous_ratings():
    # A matrix of these 9,000 values would take 650 MB.
    assert peak_memory(scores(3000, rounded=False), "ratio", 10) < 50e6


@pytest.mark.parametrize(
    ("name", "options", "blank"),
    [
        ("kendall_w", {}, 1),
        ("gwet_ac2", {}, 1),
        ("masi", {}, None),
        ("percent_agreement", {}, None),
        ("krippendorff_alpha", {"level": "ordinal"}, None),
        ("krippendorff_alpha", {"level": "ratio"}, None),
    ],
)
def test_shuffling_matches_recomputing_the_coefficient_for_every_order(name, options, blank):
    first, second, third = [1, 2, 5, 5], [2, 1, 5, 3], [5, 2, 3]
    function = getattr(evalstats, name)

    def table(b, c):
        return [list(row) for row in zip(first, b, [*c, blank][:4], strict=True)]

    thirds = permutations(third if blank is None else [*third, blank])
    null = np.array(
        [function(table(*bc), **options) for bc in product(permutations(second), thirds)]
    )
    result = agreement_permutation_test(name, table(second, third), **options)
    far = np.abs(null - null.mean()) >= abs(null[0] - null.mean()) - 1e-12
    assert (result.pvalue, result.arrangements) == (pytest.approx(far.mean()), len(null))


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("other", [None, [[0, 1], [0, 0], [1, 0], [1, 0], [0, 1], [1, 1]]])
def test_sampling_approaches_the_exact_pvalue(alternative, other):
    args = ("cohen_kappa", [[0, 0]] * 3 + [[1, 1]] * 3, other, alternative)
    exact, sampled = (agreement_permutation_test(*args, how) for how in ("auto", "monte_carlo"))
    assert (exact.method, sampled.arrangements) == ("exact", 10_000)
    assert sampled.pvalue == pytest.approx(exact.pvalue, abs=0.012)


def test_an_undefined_statistic_has_no_pvalue_and_enumeration_has_a_limit():
    assert agreement_permutation_test("cohen_kappa", [[1, 1]] * 4).pvalue is None
    with pytest.raises(ValueError, match="too many"):
        agreement_permutation_test("cohen_kappa", [[1, 1], [0, 0]] * 20, method="exact")


def test_labelling_every_item_gives_peoples_own_change():
    people = dict(enumerate([1, 0, 0, -1, 1] * 40))
    result = corrected_change(dict.fromkeys(people, 1), people)
    plain = paired_difference_ci(people.values())
    assert result.corrected.estimate == pytest.approx(0.2)
    assert (result.corrected.low, result.corrected.high) == pytest.approx(
        (plain.low, plain.high), abs=0.004
    )
    assert result.outcome == "holds"


def test_the_correction_covers_when_labels_may_show_no_mistake_at_all():
    # The hardest case: nothing changed, and all the uncertainty is in the judge's rare mistakes.
    n, items = 60, 5000
    for wrong in range(100, 700, 25):
        judged = {item: float(item < wrong) for item in range(items)}
        coverage = 0
        for seen in range(20):
            labelled = dict.fromkeys([*range(seen), *range(items - n + seen, items)], 0.0)
            interval = corrected_change(judged, labelled).corrected
            coverage += binom.pmf(seen, n, wrong / items) * (interval.low <= 0 <= interval.high)
        assert coverage >= 0.93


def test_the_correction_needs_five_of_the_judged_items():
    assert corrected_change(dict.fromkeys("abcdef", 1), dict.fromkeys("abcd", 1)) is None
    with pytest.raises(ValueError, match="'z' is not among"):
        corrected_change({"a": 1}, {"z": 1})


def test_the_correction_removes_a_biased_judges_false_win():
    cell, (judged, corrected) = judges.correction("Biased judge, no real change", 100, 400)
    assert (cell.rate >= 0.93, judged > 0.95, corrected <= 0.05) == (True, True, True)


def test_intervals_cover_and_tests_keep_their_level():
    # The limits are three standard errors from 95% and 5%.
    assert judges.coverage("Ordinal alpha, 1 to 5", 50, 120, population=10_000).rate > 0.89
    for null in judges.NULLS:
        assert judges.false_alarms(null, 20, 120).rate < 0.11


def test_with_every_item_labelled_the_clustered_correction_is_a_cluster_robust_mean():
    rng, cluster = np.random.default_rng(0), np.repeat(np.arange(12), np.arange(2, 14))
    people = rng.normal(size=12)[cluster] + rng.normal(0, 0.2, len(cluster))
    judged = people + rng.normal(0.5, 0.5, len(cluster))
    result = corrected_change(
        dict(enumerate(judged)), dict(enumerate(people)), clusters=dict(enumerate(cluster))
    ).corrected
    fit = OLS(people, np.ones(len(people))).fit("pinv", "cluster", {"groups": cluster}, use_t=True)
    assert (result.low, result.high) == pytest.approx(tuple(fit.conf_int()[0]))
