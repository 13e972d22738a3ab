"""Patterns in GSM8K's model solutions: how often equal runs show one, and a fault is named."""

import numpy as np

from tests.analysis.planted import (
    FAULTS,
    MODELS,
    exchanged,
    explained,
    planted,
    run_faults,
    solutions,
)
from tests.calibration.halves import FOLDER
from tests.calibration.simulate import alarms_are_rare, markdown, percent, seeded

FILE = FOLDER / "table" / "example_model_solutions.jsonl"
SHARES = (0.3, 0.1, 0.03)


def _as_published(rng, first, second):
    return first, second


def _with_faults(rng, first, second):
    for fault in rng.choice([*FAULTS], 3):
        second = planted(second, fault, 0.1, seed=rng)[0]
    return first, second


def _with_columns(rng, first, second):
    """`steps` is how hard a question is, so it goes with both breaking and being fixed."""
    columns = {
        "task": rng.integers(0, 5, len(first)),
        "steps": first["expected"].str.count("\n"),
        "topic": rng.integers(0, 10, len(first)),
    }
    return first.assign(**columns), second.assign(**columns)


PAIRS = {
    "As published": _as_published,
    "With planted faults": _with_faults,
    "In five tasks, with two more columns": _with_columns,
}


def false_alarms(runs, name, samples):
    """How often equal runs show a pattern, and how often one is called broken."""
    rng, shown = seeded(name), []
    for _ in range(samples):
        pair = PAIRS[name](rng, *(runs[model] for model in rng.choice(MODELS, 2, replace=False)))
        equal = exchanged(*pair, seed=rng)
        shown.append([any(row.patterns for row in explained(*equal)), bool(run_faults(*equal))])
    return np.mean(shown, axis=0)


def named_first(runs, fault, share, samples):
    rng, named = seeded(fault), []
    for _ in range(samples):
        baseline, candidate = (runs[model] for model in rng.choice(MODELS, 2, replace=False))
        explanations = explained(baseline, planted(candidate, fault, share, seed=rng)[0])
        named.append(
            [pattern.code for each in explanations for pattern in each.patterns][:1]
            == [FAULTS[fault][0]]
        )
    return np.mean(named)


def table(samples=200, plantings=10):
    runs = solutions(FOLDER)
    alarms = [
        [
            name,
            *(
                percent(rate, holds=alarms_are_rare(rate, samples))
                for rate in false_alarms(runs, name, samples)
            ),
        ]
        for name in PAIRS
    ]
    power = [
        [
            fault.capitalize(),
            *(f"{named_first(runs, fault, share, plantings):.0%}" for share in SHARES),
        ]
        for fault in FAULTS
    ]
    return "\n\n".join(
        [
            markdown(
                [f"Two models' outputs, exchanged {samples} times", "Any pattern", "Called broken"],
                alarms,
            ),
            markdown(
                [
                    f"Named first, in {plantings} plantings",
                    *(f"In {share:.0%} of items" for share in SHARES),
                ],
                power,
            ),
        ]
    )
