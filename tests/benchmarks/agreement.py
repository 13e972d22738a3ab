"""Krippendorff's alpha with a BCa interval beside scipy, and growth with items and raters."""

import time
import tracemalloc

import krippendorff
import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from evalstats import agreement_ci
from evalstats.agreement.reliability import measure_agreement
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings

LEVELS = ("nominal", "ordinal", "interval", "ratio")


def scores(items, *, rounded, raters=3):
    """Raters who see an item's quality, from 1 to 5, through noise."""
    rng = np.random.default_rng(0)
    seen = rng.uniform(1, 5, (items, 1)) * rng.lognormal(0, 0.15, (items, raters))
    return seen.round().clip(1, 5) if rounded else seen


def peak_memory(ratings, level, resamples):
    """The most bytes that one interval holds at once."""
    tracemalloc.start()
    agreement_ci("krippendorff_alpha", ratings, resamples=resamples, level=level)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def timed(function, *args, **options):
    start = time.process_time()
    return function(*args, **options), time.process_time() - start


def with_scipy(ratings, level):
    def alpha(rows):
        return krippendorff.alpha(ratings[rows].T, level_of_measurement=level)

    rows = np.arange(len(ratings))
    return bootstrap((rows,), alpha, n_resamples=2000, vectorized=False).confidence_interval


def whole_analysis(raters):
    """Read a table of 200 items, and work out all that the Judges page shows."""
    table = pd.DataFrame(scores(200, rounded=True, raters=raters)).add_prefix("rater ")
    source = Source.from_bytes("ratings.csv", table.to_csv(index_label="item").encode())
    assert len(measure_agreement(read_ratings(source)).raters) == raters


def main():
    ratings = scores(1000, rounded=True)
    agreement_ci("krippendorff_alpha", ratings[:10])  # Imports are not part of the timing.
    print("1,000 items, 3 raters, 5 labels, 2,000 resamples")
    for level in LEVELS:
        ours, quick = timed(agreement_ci, "krippendorff_alpha", ratings, level=level)
        theirs, slow = timed(with_scipy, ratings, level)
        print(
            f"  {level:9}{slow / quick:5.0f}x scipy ({quick:.3f} s against {slow:.2f} s); "
            f"[{ours.low:.3f}, {ours.high:.3f}] against [{theirs.low:.3f}, {theirs.high:.3f}]"
        )
    whole_analysis(3)
    few, many = (timed(whole_analysis, raters)[1] for raters in (10, 100))
    print(f"100 raters against 10 (110x the pairs): {many / few:.0f}x ({many:.1f} s, {few:.2f} s)")
    print("Peak memory with continuous ratings, 100,000 items against 10,000 (linear is 10x)")
    for level in LEVELS:
        # Resamples run in batches, so their number does not move the peak.
        small, large = (peak_memory(scores(n, rounded=False), level, 50) for n in (10_000, 100_000))
        print(f"  {level:9}{large / small:5.1f}x ({large / 1e6:.0f} MB against {small / 1e6:.0f})")


if __name__ == "__main__":
    main()
