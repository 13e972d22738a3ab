from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalstats import Run, compare
from evalstats.analysis.resources import percentage
from tests.analysis.support import codes, compared, metrics

PASSES = [1, 0] * 20
MILLISECONDS = np.arange(1001.0, 1041)


def test_a_resource_is_pooled_over_tasks_and_stays_out_of_the_verdict():
    before, after = (
        pd.concat(
            metrics(score=PASSES, latency_ms=slow * MILLISECONDS).assign(task=t) for t in "ab"
        )
        for slow in (1, 1.5)
    )
    result = compared(before, after)
    (latency,) = result.resources
    assert (result.verdict, len(result.findings)) == ("unclear", 3)
    assert (latency.items, latency.verdict, latency.relative) == (80, "worse", pytest.approx(0.5))
    assert vars(latency.baseline) == pytest.approx(
        {"mean": 1020.5, "median": 1020.5, "p95": np.percentile([*MILLISECONDS] * 2, 95)}
    )


def test_a_chosen_resource_joins_the_verdict():
    before, after = (metrics(score=PASSES, cost=slow * MILLISECONDS) for slow in (1, 2))
    assert compared(before, after, metrics=["score", "cost"]).verdict == "worse"


def test_a_resource_of_nothing_but_zeros_was_not_measured():
    lines = metrics(score=PASSES, cost=[0] * 40)
    assert compared(lines, lines).resources == ()


def timed(name, unit):
    times = MILLISECONDS / (1000 if unit == "s" else 1)
    run = Run.from_frame(metrics(score=PASSES, **{name: times}))
    return replace(run, metrics={**run.metrics, name: replace(run.metrics[name], unit=unit)})


@pytest.mark.parametrize(
    ("coarse", "fine"),
    [("latency", "latency"), ("latency_s", "latency_ms"), ("Latency (s)", "latencyMs")],
)
@pytest.mark.parametrize("order", [1, -1])
def test_seconds_are_converted_to_milliseconds(coarse, fine, order):
    result = compare(*[timed(coarse, "s"), timed(fine, "ms")][::order])
    (latency,) = result.resources
    assert (latency.metric, latency.scale.unit, latency.difference) == (fine, "ms", 0)
    assert (latency.baseline.mean, result.rows[0].baseline.mean) == (1020.5, 0.5)
    assert codes(result) == {"unit_converted"}


def test_a_unit_that_only_one_run_states_is_assumed_with_a_warning():
    result = compare(timed("latency", ""), timed("latency", "ms"))
    assert (result.resources[0].difference, codes(result)) == (0, {"unit_assumed"})


def test_a_time_of_unknown_unit_is_not_matched_with_another_name():
    assert compare(timed("latency", ""), timed("latency_ms", "ms")).resources == ()


@pytest.mark.parametrize(
    ("share", "text"),
    [(-0.003, "−0.3%"), (-0.0004, "under 0.1%"), (0.0096, "+1%"), (-0.42, "−42%"), (0, "0%")],
)
def test_a_small_relative_change_keeps_its_sign(share, text):
    assert percentage(share, signed=True) == text
