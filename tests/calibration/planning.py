"""Whether the advised number of items gives the power that the advice states."""

from dataclasses import replace

import numpy as np

from evalstats.analysis.allocation import allocate
from evalstats.analysis.overall import Term
from evalstats.analysis.verdict import FIRM
from evalstats.ui.opening import sample
from tests.calibration.shapes import SHAPES, true_change
from tests.calibration.simulate import ALPHA, markdown, percent, seeded, separate_rows

POWERS = (0.72, 0.88)
"""What advice for 80% may give: less wastes the eval, and more wastes items."""


def planned(name, samples, *, paired=True, about=300, pilot=5000, rows=1):
    """The items that a large pilot advises for a true change, and the share then confirmed.

    The row is one of so many, of which the others do not help it through the correction.
    """
    shape, rng = SHAPES[name], seeded("plan", name, paired, about)
    shift = shape.shift_for(about, paired=paired, errors=2.8)
    (row,) = separate_rows(
        shape, shape.draw(rng, 1, pilot, shift=shift, paired=paired), paired=paired
    )
    truth = true_change(shape, shift)
    items, right = row.plan(ALPHA / rows).needed(truth), "better" if truth > 0 else "worse"
    scores = shape.draw(rng, samples, items, shift=shift, paired=paired)
    findings = separate_rows(shape, scores, paired=paired)
    return items, np.mean([row.verdict == right and row.pvalue < ALPHA / rows for row in findings])


def from_small_pilots(name, samples, *, pilot=30, pilots=50):
    """The same over many small pilots, whose padding is large. The count is their median advice."""
    shape, rng = SHAPES[name], seeded("pilot", name)
    shift = shape.shift_for(300, errors=2.8)
    rows = separate_rows(shape, shape.draw(rng, pilots, pilot, shift=shift))
    counts = [row.plan(ALPHA).needed(true_change(shape, shift)) for row in rows]
    confirmed = [
        row.verdict == "better"
        for items in counts
        for row in separate_rows(shape, shape.draw(rng, samples // pilots, items, shift=shift))
    ]
    return int(np.median(counts)), np.mean(confirmed)


def overall(points, samples, *, allocated):
    """The same for the sample's overall row, in which one small task makes most of the noise.

    Its items are resampled, with changes reversed at random until the true change is `points`.
    """
    comparison, rng = sample().review.decision, seeded("overall", points, allocated)
    suite, alpha = comparison.overall.aligned, ALPHA / len(comparison.findings)
    plan = comparison.overall.plan(alpha)
    growth = plan.needed(points) / plan.items
    counts = {task: round(growth * task_scores.items) for task, task_scores in suite.tasks.items()}
    if allocated:
        counts = {
            quota.task: quota.items + quota.more for quota in allocate(comparison, plan, points)
        }
    kept, confirmed = (1 + points / comparison.overall.difference) / 2, 0
    for _ in range(samples):
        tasks = {}
        for task, task_scores in suite.tasks.items():
            signs = np.where(rng.random(counts[task]) < kept, 1, -1)
            term = Term(1, signs * rng.choice(task_scores.terms[0].values, counts[task]), None)
            tasks[task] = replace(task_scores, terms=(term,))
        evidence = replace(suite, tasks=tasks).estimate_change(1 - ALPHA)
        confirmed += evidence.pvalue < alpha and evidence.interval.low > 0
    return sum(counts.values()), confirmed / samples


def settled(name, errors, samples, *, margin, pilot=60):
    """The items that an open row asks for, and the share then settled, if its items are typical.

    Of many pilots, the one whose change is nearest to so many standard errors is used.
    """
    shape, rng = SHAPES[name], seeded("settle", name, errors)
    pilots = np.array(shape.draw(rng, 500, pilot, shift=shape.shift_for(pilot) * errors / 2.5))
    changes = np.diff(pilots.mean(axis=3), axis=0)[0]
    seen = changes.mean(axis=1) / changes.std(axis=1) * np.sqrt(pilot)
    scores = pilots[:, np.abs(seen - errors).argmin()]
    (row,) = separate_rows(shape, scores[:, None], margin=margin)
    picks = rng.integers(pilot, size=(samples, row.items_to_settle))
    rows = separate_rows(shape, scores[:, picks], margin=margin)
    return row.items_to_settle, np.mean([row.verdict in FIRM for row in rows])


def table(samples=1000):
    names = ("Pass/fail", "Likert", "Continuous", "Repeated")
    results = {
        **{
            ("Items needed", name): planned(name, samples)
            for name in (*names, "Clustered", "Rare drops")
        },
        ("Items needed", "Pass/fail, unpaired"): planned("Pass/fail", samples, paired=False),
        **{("A large change", name): planned(name, samples, about=30) for name in names},
        **{
            ("One row of 20", name): planned(name, samples, about=100, rows=20)
            for name in names[::2]
        },
        **{("From 30 items", name): from_small_pilots(name, samples) for name in names[:3]},
        **{
            (advice, f"The sample, {points} points"): overall(points, samples, allocated=allocated)
            for advice, allocated in (("Overall row", False), ("Items by task", True))
            for points in (2, 5)
        },
        **{
            ("To settle a change", name): settled(name, 1.3, samples, margin=0.01)
            for name in names[::2]
        },
        **{
            ("To settle no change", name): settled(name, 0, samples, margin=0.05)
            for name in names[::2]
        },
    }
    cells = [
        [*labels, f"{items:,}", percent(power, holds=POWERS[0] <= power <= POWERS[1])]
        for labels, (items, power) in results.items()
    ]
    return markdown(["Advice", "Scores", "Items advised", "Then settled"], cells, labels=2)
