"""How often the agreement intervals, their tests and the judge correction are wrong."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

import evalstats
from evalstats import agreement_ci, agreement_permutation_test, corrected_change
from evalstats.agreement.reliability import measure_agreement
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.stats.intervals import excludes_zero

SEED = 11


@dataclass(frozen=True)
class Cell:
    """The share of simulated samples in which something happened."""

    measure: str
    setting: str
    rate: float
    samples: int
    remark: str = ""


def labels(rng, items, raters, *, common=0.5, slip=0.1):
    """Pass/fail raters who each get the truth wrong now and then."""
    return (rng.random((items, 1)) < common) ^ (rng.random((items, raters)) < slip)


def mostly_passes(rng, items):
    return labels(rng, items, 2, common=0.94, slip=0.04)


def likert(rng, items, raters):
    return (rng.normal(3.3, 1, (items, 1)) + rng.normal(0, 0.6, (items, raters))).round().clip(1, 5)


def continuous(rng, items, raters):
    return rng.normal(0, 1, (items, 1)) + rng.normal(0, 0.6, (items, raters))


def objects(rng, items, raters):
    """Three fields that a rater tends to get right or wrong together."""
    careless = rng.random((items, raters, 1)) < 0.2
    truth, guess = rng.integers(3, size=(items, 1, 3)), rng.integers(3, size=(items, raters, 3))
    fields = np.where(careless, guess, truth).tolist()
    return [[dict(zip("abc", rating, strict=True)) for rating in row] for row in fields]


SHAPES = {
    "Cohen's kappa, pass/fail": ("cohen_kappa", {}, lambda rng, n: labels(rng, n, 2)),
    "Cohen's kappa, 90% pass": (
        "cohen_kappa", {}, mostly_passes,
    ),
    "Gwet's AC1, 90% pass": (
        "gwet_ac1", {"categories": [0, 1]}, mostly_passes,
    ),
    "Ordinal alpha, 1 to 5": (
        "krippendorff_alpha", {"level": "ordinal"}, lambda rng, n: likert(rng, n, 3),
    ),
    "Interval alpha, continuous": (
        "krippendorff_alpha", {"level": "interval"}, lambda rng, n: continuous(rng, n, 3),
    ),
    "Fleiss's kappa, objects": ("fleiss_kappa", {}, lambda rng, n: objects(rng, n, 3)),
}  # fmt: skip


def coverage(shape, items, samples, population=60_000):
    """Coverage among the samples that get an interval; the truth is a huge sample's value."""
    name, options, draw = SHAPES[shape]
    rng = np.random.default_rng(SEED)
    truth = getattr(evalstats, name)(draw(rng, population), **options)
    results = [
        agreement_ci(name, draw(rng, items), resamples=1000, seed=seed, **options)
        for seed in range(samples)
    ]
    given = [interval for interval in results if interval and interval.low is not None]
    covered = np.mean([interval.low <= truth <= interval.high for interval in given])
    warned = np.mean([not interval or interval.caveat is not None for interval in results])
    remark = f"{warned:.0%} warned or withheld" if warned >= 0.005 else ""
    return Cell("95% interval covers", f"{shape}, {items} items", covered, len(given), remark)


def unrelated_raters(rng, items):
    return ("cohen_kappa", rng.random((items, 2)) < [0.7, 0.5]), {}


def unrelated_objects(rng, items):
    """Each rater repeats one label in every field, which shuffling field by field would miss."""
    rows = rng.integers(3, size=(items, 2)).tolist()
    return ("fleiss_kappa", [[dict.fromkeys("abc", label) for label in row] for row in rows]), {}


def equal_judges(rng, items):
    rated = likert(rng, items, 3)
    return ("krippendorff_alpha", rated[:, [0, 2]], rated[:, [1, 2]]), {"level": "ordinal"}


NULLS = {
    "One sample, unrelated pass/fail raters": unrelated_raters,
    "One sample, unrelated objects": unrelated_objects,
    "Two samples, equally good judges": equal_judges,
}


def false_alarms(null, items, samples):
    rng = np.random.default_rng(SEED)
    alarms = 0
    for seed in range(samples):
        args, options = NULLS[null](rng, items)
        pvalue = agreement_permutation_test(*args, resamples=199, seed=seed, **options).pvalue
        alarms += pvalue is not None and pvalue <= 0.05
    return Cell("False alarms at 5%", f"{null}, {items} items", alarms / samples, samples)


def pass_fail_judge(*, gain, flatters, slips):
    """A judge who passes a share of the candidate's failures, and slips on either run's outputs."""

    def draw(rng, items):
        ease = np.where(rng.random(items) < 0.7, rng.random(items), rng.random((2, items)))
        people = ease < np.array([[0.6], [0.6 + gain]])
        judge = people ^ (rng.random((2, items)) < slips)
        judge[1] |= rng.random(items) < flatters
        return np.diff(judge * 1.0, axis=0)[0], np.diff(people * 1.0, axis=0)[0]

    return draw, gain, 1


def likert_judge(rng, items):
    """A judge who adds a point to a third of the candidate's scores."""
    people = likert(rng, items, 2)
    judge = (people + [0, 1] * (rng.random((items, 1)) < 1 / 3)).clip(1, 5)
    return np.diff(judge)[:, 0], np.diff(people)[:, 0]


JUDGES = {
    "Biased judge, no real change": pass_fail_judge(gain=0, flatters=0.25, slips=0.03),
    "Rare one-sided mistakes, no real change": pass_fail_judge(gain=0, flatters=0.05, slips=0),
    "Fair judge, real gain of 10 points": pass_fail_judge(gain=0.1, flatters=0, slips=0.02),
    "Biased 1 to 5 judge, no real change": (likert_judge, 0, 4),
}


def correction(judge, labelled, samples, items=500):
    """The corrected interval's coverage, and how often each interval claims a win."""
    draw, truth, scale = JUDGES[judge]
    rng = np.random.default_rng(SEED)
    covered = judged_wins = corrected_wins = 0
    for _ in range(samples):
        judged, people = (changes.tolist() for changes in draw(rng, items))
        correction = corrected_change(
            dict(enumerate(judged)), dict(enumerate(people[:labelled])), metric_range=scale
        )
        covered += correction.corrected.low <= truth <= correction.corrected.high
        judged_wins += excludes_zero(correction.judged) and correction.judged.estimate > 0
        corrected_wins += excludes_zero(correction.corrected) and correction.corrected.estimate > 0
    wins = judged_wins / samples, corrected_wins / samples
    remark = "A win in {:.0%} by the judge, {:.0%} corrected".format(*wins)
    setting = f"{judge}, {labelled} of {items} labelled"
    return Cell("Corrected interval covers", setting, covered / samples, samples, remark), wins


def clustered_correction(size, labelled, samples, *, whole_clusters, items=600):
    """Coverage when the change and the judge's mistakes both run in clusters.

    People label random items, or `whole` clusters.
    """
    rng, cluster = np.random.default_rng(SEED), np.arange(items) // size
    clusters, covered = dict(enumerate(cluster.tolist())), np.zeros(2)
    for _ in range(samples):
        passes, flatters = rng.beta(0.5, 0.5, (2, items))[:, cluster], rng.beta(0.2, 0.8, items)
        people = rng.random((2, items)) < passes
        judge = people | (rng.random(items) < np.outer([0, 1], flatters[cluster]))
        judged, people = (
            dict(enumerate(np.diff(labels * 1.0, axis=0)[0])) for labels in (judge, people)
        )
        chosen = range(labelled) if whole_clusters else rng.permutation(items)[:labelled].tolist()
        for place, given in enumerate((clusters, None)):
            correction = corrected_change(judged, {n: people[n] for n in chosen}, clusters=given)
            covered[place] += correction.corrected.low <= 0 <= correction.corrected.high
    rate, ignoring = covered / samples
    setting = f"Clusters of {size}, {labelled} of {items} labelled"
    setting += " as whole clusters" if whole_clusters else " at random"
    remark = f"{ignoring:.1%} if clusters are ignored"
    return Cell("Corrected interval covers", setting, rate, samples, remark)


def trust(slip, items, samples):
    """The answers for a pass/fail judge who slips so often, beside one faultless person."""
    rng, answers = np.random.default_rng(SEED), Counter()
    for _ in range(samples):
        person = rng.random(items) < 0.5
        rated = np.column_stack([person, person ^ (rng.random(items) < slip)]).astype(int)
        data = pd.DataFrame(rated, columns=["human", "judge"]).to_csv(index_label="item").encode()
        agreement = measure_agreement(read_ratings(Source.from_bytes("r.csv", data)), resamples=500)
        answers[agreement.judges[0].trust.verdict] += 1
    remark = ", ".join(f"{count / samples:.0%} `{name}`" for name, count in answers.most_common())
    setting = f"True kappa {1 - 2 * slip:.1f}, {items} items"
    rate = (answers["trusted"] + answers["mostly"]) / samples
    return Cell("Trusted, or mostly", setting, rate, samples, remark)


def table(quick: bool) -> str:
    """The results as a Markdown table."""
    samples, sizes = (100, (100,)) if quick else (500, (30, 100))
    cells = [
        *(coverage(shape, items, 4 * samples) for shape in SHAPES for items in sizes),
        *(false_alarms(null, items, samples) for null in NULLS for items in sizes),
        *(correction(j, n, 4 * samples)[0] for j in JUDGES for n in (*sizes, 250)),
        *(
            clustered_correction(size, n, 2 * samples, whole_clusters=whole_clusters)
            for size, n, whole_clusters in (
                (5, 100, False),
                (20, 100, False),
                (20, 300, False),
                (10, 100, True),
            )
        ),
        *(trust(slip, items, 100) for slip in (0.05, 0.15, 0.3, 0.5) for items in (30, 200)),
    ]
    lines = ["| Measure | Setting | Rate | Samples | Remark |", "|---|---|--:|--:|---|"]
    lines += [
        f"| {c.measure} | {c.setting} | {c.rate:.1%} | {c.samples:,} | {c.remark} |" for c in cells
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    print(table(quick=False))
