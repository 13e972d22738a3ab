"""`compare`: speed beside a scipy script that computes the same, and growth with size."""

import os
import time
import tracemalloc

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Before NumPy loads: one core for both sides.

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit
from statsmodels.stats.multitest import multipletests

from evalstats import Run, compare

RESAMPLES = 10_000
Z = stats.norm.ppf(0.975)


def synthetic(tasks, items, *, repeats=1, pass_fail=True):
    """Two runs' tables, with the candidate's lines in another order."""
    rng = np.random.default_rng(0)
    task, item, repeat = np.indices((tasks, items, repeats)).reshape(3, -1)
    ease = rng.normal(size=(tasks, items))[task, item]
    keys = pd.DataFrame({"task": task, "item": task * items + item, "repeat": repeat}).astype("str")
    gain = 1 / np.sqrt(tasks * items)  # Small enough for a sampled p-value to be compared.
    before, after = (
        keys.assign(score=(quality > 0) * 1.0 if pass_fail else expit(quality))
        for quality in ease + rng.normal([[0], [gain]], 0.5, (2, len(keys)))
    )
    return before, after.sample(frac=1, random_state=0)


def _batch(items):
    """Resamples at a time: few enough to stay in the processor's cache, which is fastest."""
    return max(1, 200_000 // items)


def _bootstrap(values, rng):
    return stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=_batch(len(values)),
        method="percentile",
        rng=rng,
    )


def _sign_flip(changes, rng):
    """By a matrix product over the items that moved: far faster than `stats.permutation_test`."""
    moved, extreme = changes[changes != 0], 0
    for done in range(0, RESAMPLES, batch := _batch(len(moved))):
        kept = rng.integers(2, size=(min(batch, RESAMPLES - done), len(moved)), dtype=bool)
        extreme += (np.abs(2 * (kept @ moved) - moved.sum()) >= abs(moved.sum()) * (1 - 1e-9)).sum()
    return (extreme + 1) / (RESAMPLES + 1)


def _scipy_row(before, after, rng):
    changes, items = after - before, len(before)
    padded = np.append(changes, np.abs(changes).max() * np.array([-1, 1]))
    row = {
        "interval": stats.norm.interval(0.95, padded.mean(), stats.sem(padded, ddof=0)),
        "bootstraps": [_bootstrap(values, rng) for values in (changes, before, after)],
        "sign_p": stats.binomtest((changes > 0).sum(), (changes != 0).sum()).pvalue,
    }
    if not np.isin([before, after], (0, 1)).all():
        return row | {"pvalue": _sign_flip(changes, rng)}
    passed = [int(side.sum()) for side in (before, after)]
    return row | {
        "pvalue": row["sign_p"],
        "wilson": [
            stats.binomtest(passes, items).proportion_ci(method="wilson") for passes in passed
        ],
        "fisher_p": stats.fisher_exact([[passes, items - passes] for passes in passed]).pvalue,
    }


def with_scipy(baseline, candidate):
    """Each row's intervals and tests, then the overall row's, with Holm's correction."""
    rng = np.random.default_rng(0)
    pairs = baseline.merge(candidate, on=["task", "item"]).groupby("task")
    sides = [(pair["score_x"].to_numpy(), pair["score_y"].to_numpy()) for _, pair in pairs]
    results = [_scipy_row(*pair, rng) for pair in sides]
    if len(sides) > 1:
        changes = [100 * (after - before) / len(sides) for before, after in sides]
        moves = np.concatenate([change / len(change) for change in changes])
        error = np.linalg.norm([*map(stats.sem, changes), np.sqrt(2) * np.abs(moves).max()])
        # The rows' resamples serve again, so the overall bootstrap costs this script nothing.
        resampled = 100 * np.mean(
            [row["bootstraps"][0].bootstrap_distribution for row in results], 0
        )
        results.append(
            {
                "interval": stats.norm.interval(0.95, moves.sum(), error),
                "bootstrap": np.quantile(resampled, [0.025, 0.975]),
                "pvalue": _sign_flip(moves, rng),
            }
        )
    return results, multipletests([row["pvalue"] for row in results], method="holm")[1]


def check_agreement(comparison, theirs):
    """Refuse to report a ratio between programs whose answers differ beyond sampling error."""
    for ours, row in zip(comparison.findings, theirs, strict=True):
        resampled = (
            row["bootstraps"][0].confidence_interval if "sign_p" in row else row["bootstrap"]
        )
        if ours.test == "sign":
            np.testing.assert_allclose([ours.interval.low, ours.interval.high], row["interval"])
        else:  # Ours holds the padded interval, but for any part beyond zero.
            far = max(row["interval"], key=abs)
            assert ours.interval.low - 1e-9 <= far <= ours.interval.high + 1e-9
        np.testing.assert_allclose(ours.pvalue, row["pvalue"], atol=0.025)
        np.testing.assert_allclose(
            [ours.bootstrap.low, ours.bootstrap.high], resampled, atol=ours.interval.half_width / 6
        )


def in_full(baseline, candidate):
    """A comparison with every figure worked out, since most wait until they are asked for."""
    comparison = compare(baseline, candidate)
    comparison.to_dict()
    return comparison


def timed(function, *args, tries=1):
    """The result, and the least processor time that it took."""
    times = []
    for _ in range(tries):
        start = time.process_time()
        result = function(*args)
        times.append(time.process_time() - start)
    return result, min(times)


def peak_bytes(runs):
    tracemalloc.start()
    in_full(*runs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(*sizes):
    """How many times the time and the memory the second pair of tables takes.

    Ten small comparisons alternate with one large, so that drift in the machine's speed cancels.
    """
    small, large = ([Run.from_frame(frame) for frame in tables] for tables in sizes)
    ratios = [
        timed(in_full, *large)[1] / np.mean([timed(in_full, *small)[1] for _ in range(10)])
        for _ in range(5)
    ]
    return (
        f"{np.median(ratios):5.1f}x the time, {peak_bytes(large) / peak_bytes(small):.1f}x the"
        " memory"
    )


def main():
    print("Beside a scipy script with the same intervals and tests, 10,000 resamples")
    for tasks, items, pass_fail, target in [
        (57, 250, True, 10),
        (57, 250, False, 10),
        (1, 14_000, True, 50),
        (1, 100_000, False, 50),
    ]:
        tables = synthetic(tasks, items, pass_fail=pass_fail)
        ours, quick = timed(in_full, *map(Run.from_frame, tables), tries=3)
        (theirs, _), slow = timed(with_scipy, *tables, tries=1 if items > 20_000 else 2)
        check_agreement(ours, theirs)
        work = f"{tasks} × {items:,} {'pass/fail' if pass_fail else 'continuous'}"
        print(
            f"  {work:24}{slow / quick:5.0f}x ({quick:.3f} s against {slow:.2f} s; target"
            f" {target}x)"
        )

    print("Ten times the size of 57 tasks × 250 items × 2 repeats (target at most 12x)")
    usual = {"tasks": 57, "items": 250, "repeats": 2}
    for name, size in usual.items():
        print(f"  {name:24}{growth(synthetic(**usual), synthetic(**usual | {name: 10 * size}))}")
    print("One task of a million items, beside 100,000 (target at most 12x)")
    for pass_fail in (True, False):
        sizes = (synthetic(1, items, pass_fail=pass_fail) for items in (100_000, 1_000_000))
        print(f"  {'pass/fail' if pass_fail else 'continuous':24}{growth(*sizes)}")


if __name__ == "__main__":
    main()
