"""Coverage, false alarms and power of a single row, beside the t interval and the bootstrap."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import stats

from evalstats.analysis.evidence import estimate_change
from tests.calibration.shapes import SHAPES, clusters, true_change
from tests.calibration.simulate import (
    ALPHA,
    CLAIMS,
    alarms_are_rare,
    covers,
    is_warned,
    markdown,
    percent,
    seeded,
    separate_rows,
)

LEAST_COVERAGE = 0.93
MOST_POWER_LOST = 0.03
SIZES = {True: (10, 30, 50, 100, 1000), False: (10, 50, 1000)}
_SIGN_DRAWS = 2**13


@dataclass(frozen=True)
class Changed:
    """Shares of the samples drawn with a true change."""

    coverage: float
    """Among the samples that get an interval."""
    missed_unwarned: float
    bootstrap_coverage: float
    t_coverage: float
    power: float
    exact_power: float
    """NaN when unpaired."""
    t_power: float


def t_test(scores, paired):
    """The paired t-test, or Welch's, on item means. It knows nothing of clusters."""
    before, after = (side.mean(axis=2) for side in scores)
    if paired:
        changes = after - before
        return changes.mean(axis=1), stats.sem(changes, axis=1), before.shape[1] - 1
    parts = [stats.sem(side, axis=1) ** 2 for side in (before, after)]
    spread = parts[0] ** 2 / (before.shape[1] - 1) + parts[1] ** 2 / (after.shape[1] - 1)
    freedom = np.divide(sum(parts) ** 2, spread, out=np.ones(len(spread)), where=spread > 0)
    return after.mean(axis=1) - before.mean(axis=1), np.sqrt(sum(parts)), freedom


def sign_flip_pvalues(changes):
    """For each row of independent changes, by brute force: every sign pattern, or many of them."""
    units = changes.shape[1]
    if 2**units <= _SIGN_DRAWS:
        signs = np.array([*product((-1.0, 1.0), repeat=units)])
    else:
        signs = seeded("signs", units).choice([-1.0, 1.0], (_SIGN_DRAWS, units))
    return (np.abs(changes @ signs.T) >= np.abs(changes.sum(axis=1))[:, None] - 1e-9).mean(axis=1)


def exact_pvalues(name, scores):
    """The sign test on paired passes and fails; else the sign-flip test on items or clusters."""
    changes = scores[1].mean(axis=2) - scores[0].mean(axis=2)
    if name.startswith("Pass/fail"):
        up, down = (changes > 0).sum(axis=1), (changes < 0).sum(axis=1)
        return np.minimum(1, 2 * stats.binom.cdf(np.minimum(up, down), up + down, 0.5))
    if SHAPES[name].clustered:
        starts = np.unique(clusters(changes.shape[1]), return_index=True)[1]
        changes = np.add.reduceat(changes, starts, axis=1)
    return sign_flip_pvalues(changes)


def t_pvalues(scores, paired):
    change, error, freedom = t_test(scores, paired)
    return 2 * stats.t.sf(np.abs(change) / np.maximum(error, 1e-300), freedom)


def with_change(name, items, samples, *, paired=True):
    shape = SHAPES[name]
    shift = shape.shift_for(items, paired=paired)
    truth = true_change(shape, shift)
    scores = shape.draw(seeded(name, items, paired), samples, items, shift=shift, paired=paired)
    rows = separate_rows(shape, scores, paired=paired, resamples=2000)
    given = [row for row in rows if row.interval]
    change, error, freedom = t_test(scores, paired)
    right_way = change * truth > 0
    # A bootstrap without width is withheld; the plain one would be a point, and miss.
    resampled = [covers(row.bootstrap, truth) for row in rows if row.prob_positive is not None]
    return Changed(
        coverage=np.mean([covers(row.interval, truth) for row in given]) if given else math.nan,
        missed_unwarned=sum(not (covers(r.interval, truth) or is_warned(r)) for r in given)
        / samples,
        bootstrap_coverage=np.mean(resampled) if resampled else math.nan,
        t_coverage=np.mean(np.abs(change - truth) <= stats.t.isf(ALPHA / 2, freedom) * error),
        power=np.mean([row.verdict == ("better" if truth > 0 else "worse") for row in rows]),
        exact_power=np.mean(right_way & (exact_pvalues(name, scores) < ALPHA))
        if paired
        else math.nan,
        t_power=np.mean(right_way & (t_pvalues(scores, paired) < ALPHA)),
    )


def false_alarms(name, items, samples, *, paired=True):
    """How often identical models are called better or worse."""
    shape = SHAPES[name]
    scores = shape.draw(seeded("same", name, items, paired), samples, items, paired=paired)
    return np.mean([row.verdict in CLAIMS for row in separate_rows(shape, scores, paired=paired)])


def power_holds(name, power, exact):
    """The sign test's own on pass/fail scores, and near the sign-flip test's on others."""
    return power == exact if name.startswith("Pass/fail") else power >= exact - MOST_POWER_LOST


def table(*, paired, samples=600, null_samples=400):
    lines = []
    for name, items in product(SHAPES, SIZES[paired]):
        result = with_change(name, items, samples, paired=paired)
        alarms = false_alarms(name, items, null_samples, paired=paired)
        powerful = not paired or power_holds(name, result.power, result.exact_power)
        unwarned = result.missed_unwarned
        lines.append(
            {
                "Scores": name,
                "Items": f"{items:,}",
                "Covers": percent(result.coverage, holds=result.coverage >= LEAST_COVERAGE),
                "Misses unwarned": percent(unwarned, holds=unwarned <= 1 - LEAST_COVERAGE),
                "Bootstrap covers": percent(result.bootstrap_coverage),
                "t covers": percent(result.t_coverage),
                "False alarms": percent(alarms, holds=alarms_are_rare(alarms, null_samples)),
                "Power": percent(result.power, holds=powerful),
                **({"Exact test's power": percent(result.exact_power)} if paired else {}),
                "t-test's power": percent(result.t_power),
            }
        )
    return markdown([*lines[0]], [line.values() for line in lines])


def unpaired_rare_drops(sizes, samples):
    """False alarms between identical models on runs of these sizes: ours, and Welch's test's."""
    shape, rng = SHAPES["Rare drops"], seeded("unpaired drops", sizes)
    scores = [shape.draw(rng, samples, items)[1] for items in sizes]
    rows = separate_rows(shape, scores, paired=False)
    welch = t_pvalues(scores, paired=False) < ALPHA
    return np.mean([row.verdict in CLAIMS for row in rows]), welch.mean()


def unpaired_drops_table(samples=1000):
    cells = []
    for sizes in [(30, 30), (100, 100), (50, 100), (100, 200), (30, 300), (300, 30), (100, 1000)]:
        alarms, welch = unpaired_rare_drops(sizes, samples)
        marked = percent(alarms, holds=alarms_are_rare(alarms, samples))
        cells.append([*(f"{items:,}" for items in sizes), marked, percent(welch)])
    return markdown(
        ["Baseline items", "Candidate items", "False alarms", "Welch's"], cells, labels=0
    )


def gain_with_drops(shift, items, samples):
    """A steady gain, and rare drops in the candidate alone that outweigh it.

    Returns the steady gain, and the shares of rows whose interval covers, whose cautious interval
    covers, that are called better, and that miss without a warning.
    """
    shape = SHAPES["Rare drops"]
    truth, gain = true_change(shape, shift), true_change(replace(shape, collapses=0), shift)
    assert truth < 0 < gain
    scores = shape.draw(seeded("mixture", shift, items), samples, items, shift=shift)
    outcomes = [
        (
            covers(row.interval, truth),
            covers(estimate_change(row.aligned, 1 - ALPHA).cautious, truth),
            row.verdict == "better",
            not (covers(row.interval, truth) or is_warned(row)),
        )
        for row in separate_rows(shape, scores)
    ]
    return gain, *np.mean(outcomes, axis=0)


def mixture_table(samples=600):
    cells = []
    for shift, items in product((0.2, 1), (20, 50, 100)):
        gain, coverage, cautious, better, unwarned = gain_with_drops(shift, items, samples)
        cells.append(
            [
                f"{100 * gain:.1f} points",
                items,
                *(percent(rate, holds=rate >= LEAST_COVERAGE) for rate in (coverage, cautious)),
                percent(better, holds=alarms_are_rare(better, samples)),
                percent(unwarned, holds=unwarned <= 1 - LEAST_COVERAGE),
            ]
        )
    headers = ["Steady gain", "Items", "Covers", "Cautious covers", "Called better"]
    return markdown([*headers, "Misses unwarned"], cells)
