"""Whether the advised number of items gives the power that the advice states."""

import numpy as np

from evalstats.comparison.verdict import FIRM
from tests.calibration.shapes import SHAPES, true_change
from tests.calibration.simulate import ALPHA, markdown, percent, seeded, separate_rows

LEAST_POWER = 0.7
"""The advice is for 80%, by a normal approximation that exact tests and padding fall short of."""


def planned(name, samples, *, paired=True, about=300, pilot=5000):
    """The items that a large pilot advises for a true change, and the share then confirmed."""
    shape, rng = SHAPES[name], seeded("plan", name, paired, about)
    shift = shape.shift_for(about, paired=paired, errors=2.8)
    (row,) = separate_rows(
        shape, shape.draw(rng, 1, pilot, shift=shift, paired=paired), paired=paired
    )
    items = row.plan(ALPHA).needed(true_change(shape, shift))
    scores = shape.draw(rng, samples, items, shift=shift, paired=paired)
    rows = separate_rows(shape, scores, paired=paired)
    return items, np.mean([row.verdict == "better" for row in rows])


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


def table(samples=500):
    names = ("Pass/fail", "Likert", "Continuous", "Repeated")
    found = {
        **{("Items needed", name): planned(name, samples) for name in (*names, "Clustered")},
        ("Items needed", "Continuous, a large change"): planned("Continuous", samples, about=30),
        ("Items needed", "Pass/fail, unpaired"): planned("Pass/fail", samples, paired=False),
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
        [*labels, f"{items:,}", percent(power, holds=power >= LEAST_POWER)]
        for labels, (items, power) in found.items()
    ]
    return markdown(["Advice", "Scores", "Items advised", "Then settled"], cells, labels=2)
