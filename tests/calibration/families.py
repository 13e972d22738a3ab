"""Comparisons of many rows under Holm's correction: false alarms, the overall row, and power."""

from itertools import cycle, islice, product

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalstats.stats.heterogeneity import heterogeneity_p
from tests.calibration.rows import LEAST_COVERAGE, exact_pvalues, power_holds, t_pvalues, t_test
from tests.calibration.shapes import SHAPES, true_change
from tests.calibration.simulate import (
    ALPHA,
    CLAIMS,
    alarms_are_rare,
    compare_samples,
    covers,
    markdown,
    percent,
    seeded,
)


def identical(rows, items, samples, *, paired=True, names=tuple(SHAPES)):
    """For identical models, how often a change is claimed and the overall interval holds zero."""
    rng = seeded("family", rows, items, paired)
    shapes = cycle(SHAPES[name] for name in names)
    alarms, covered = 0, []
    for _ in range(samples):
        tasks = [
            (shape, shape.draw(rng, 1, items, paired=paired)) for shape in islice(shapes, rows)
        ]
        result = compare_samples(tasks, paired=paired)
        alarms += result.verdict in CLAIMS
        if result.overall:
            covered.append(covers(result.overall.interval, 0))
    return alarms / samples, np.mean(covered)


def power(name, rows, items, samples):
    """The share of truly better rows that are confirmed: here, and by the reference test."""
    shape, rng = SHAPES[name], seeded("power", name, rows, items)
    shift = shape.shift_for(items, errors=stats.norm.isf(ALPHA / 2 / rows) + 0.3)
    confirmed, expected = [], []
    for _ in range(samples):
        scores = shape.draw(rng, rows, items, shift=shift)
        result = compare_samples([(shape, scores)], paired=True)
        confirmed += [row.verdict == "better" for row in result.rows]
        # The same correction: the overall row is one of the family.
        # Drawn signs cannot resolve a large family's p-values, so the t-test stands in for them.
        exact = name.startswith("Pass/fail")
        reference = exact_pvalues(name, scores) if exact else t_pvalues(scores, paired=True)
        pvalues = [*reference, result.overall.pvalue]
        significant = multipletests(pvalues, ALPHA, method="holm")[0][:-1]
        expected += [*(significant & (t_test(scores, paired=True)[0] > 0))]
    return np.mean(confirmed), np.mean(expected)


def overall_row(name, items, samples, tasks=2):
    """With true changes: the overall row's coverage and power, and the exact test's power."""
    shape, rng = SHAPES[name], seeded("overall row", name, items)
    shift = shape.shift_for(tasks * items)
    truth = 100 * true_change(shape, shift) / np.ptp(shape.bounds)
    scores = shape.draw(rng, samples * tasks, items, shift=shift)
    rows = [
        compare_samples([(shape, pair)], paired=True, correction="none").overall
        for pair in zip(*(np.split(run, samples) for run in scores), strict=True)
    ]
    pooled = [run.reshape(samples, tasks * items, -1) for run in scores]
    exact = (exact_pvalues(name, pooled) < ALPHA) & (t_test(pooled, paired=True)[0] * truth > 0)
    return (
        np.mean([covers(row.interval, truth) for row in rows]),
        np.mean([row.verdict == ("better" if truth > 0 else "worse") for row in rows]),
        exact.mean(),
    )


def slices_differ(name, small, samples, *, paired=True):
    """How often small slices are said to differ from one of 1,000 items that changed alike."""
    shape, rng, sizes = SHAPES[name], seeded("slices", name, small, paired), (1000, *small)
    before, after = shape.draw(rng, samples, sum(sizes), shift=-0.2)
    if not paired:
        before = shape.draw(rng, samples, sum(sizes), shift=-0.2)[0]
    before, after, cuts = before.mean(axis=2), after.mean(axis=2), np.cumsum(sizes)[:-1]
    runs = [after - before] if paired else [-before, after]
    pvalues = [
        heterogeneity_p([np.split(run[sample], cuts) for run in runs], seed=sample)
        for sample in range(samples)
    ]
    return np.mean(np.array(pvalues) < ALPHA)


def slices_table(samples=1000):
    cells = []
    for name, paired in [
        ("Pass/fail", True),
        ("Pass/fail, 90% pass", True),
        ("Likert", True),
        ("Rare drops", True),
        ("Pass/fail", False),
    ]:
        rates = [
            slices_differ(name, small, samples, paired=paired)
            for small in ((5,), (30,), (5, 10, 30))
        ]
        marked = [percent(rate, holds=alarms_are_rare(rate, samples)) for rate in rates]
        cells.append([name if paired else f"{name}, unpaired", *marked])
    return markdown(["Scores", "A slice of 5", "Of 30", "Of 5, 10 and 30"], cells)


def overall_table(samples=300):
    cells = []
    for name, items in product(("Likert", "Continuous", "Rare drops"), (6, 25)):
        coverage, ours, exact = overall_row(name, items, samples)
        cells.append(
            [
                name,
                items,
                percent(coverage, holds=coverage >= LEAST_COVERAGE),
                percent(ours, holds=power_holds(name, ours, exact)),
                percent(exact),
            ]
        )
    return markdown(["Scores", "Items a task", "Covers", "Power", "Exact test's power"], cells)


def alarms_table():
    cells = []
    for rows, items, paired, samples in [
        (2, 10, True, 400),
        (5, 50, True, 300),
        (5, 1000, True, 150),
        (57, 30, True, 100),
        (57, 250, True, 100),
        (9, 50, False, 200),
    ]:
        alarms, coverage = identical(rows, items, samples, paired=paired)
        cells.append(
            [
                "Paired" if paired else "Unpaired",
                rows,
                f"{items:,}",
                samples,
                percent(alarms, holds=alarms_are_rare(alarms, samples)),
                percent(coverage, holds=coverage >= LEAST_COVERAGE),
            ]
        )
    headers = ["Design", "Rows", "Items a row", "Samples", "False alarms", "Overall covers"]
    return markdown(headers, cells)


def power_table():
    cells = []
    for name in ("Pass/fail", "Continuous"):
        for rows, items, samples in [(2, 100, 300), (5, 100, 150), (57, 100, 12)]:
            ours, reference = power(name, rows, items, samples)
            holds = power_holds(name, ours, reference)
            cells.append(
                [name, rows, items, samples, percent(ours, holds=holds), percent(reference)]
            )
    headers = ["Scores", "Rows", "Items a row", "Samples", "Power", "Reference power"]
    return markdown(headers, cells)
