"""One harness times an item in seconds, and another in milliseconds."""

import re
from dataclasses import replace

from evalstats.model.metric import Metric
from evalstats.model.notes import Note
from evalstats.model.run import Run

_PER_SECOND = {"s": 1, "ms": 1000}
_UNIT_SUFFIX = re.compile(
    r"(?:[\W_]+|(?<=[a-z])(?=[A-Z]))(?i:ms|millis|milliseconds|s|secs?|seconds)\W*$"
)


def per_second(metric: Metric) -> int:
    """How many of the metric's units make a second; 0 unless it is a time in a known unit."""
    return _PER_SECOND.get(metric.unit, 0)


def without_unit(metric: Metric) -> str:
    """What "latency_ms" and "Latency (s)" have in common. A name without a known unit is kept."""
    if not per_second(metric):
        return metric.name
    return f"{_UNIT_SUFFIX.sub('', metric.name).casefold()}, in any unit of time"


def in_common_units(baseline: Run, candidate: Run) -> tuple[Run, Run, list[Note]]:
    """Both runs, with each time that they measure in different units put in the finer one."""
    runs, notes = {"baseline": baseline, "candidate": candidate}, []
    for name in sorted(baseline.metrics.keys() & candidate.metrics.keys()):
        finer = max(baseline.metrics[name], candidate.metrics[name], key=per_second)
        for side, run in runs.items():
            own = run.metrics[name]
            if 0 < per_second(own) < per_second(finer):
                runs[side] = _converted(run, own, finer)
                text = f"The {side}'s “{name}” was converted from {own.unit} to {finer.unit}."
                notes.append(Note("unit_converted", text))
            elif per_second(finer) and not own.unit:
                text = f"The {side}'s “{name}” states no unit, and is taken to be in {finer.unit}."
                notes.append(Note("unit_assumed", text))
    return runs["baseline"], runs["candidate"], notes


def _converted(run: Run, metric: Metric, finer: Metric) -> Run:
    score = run.scores["score"]
    # Rounded, since 1.001 s times 1000 falls short of 1001 ms and would count as a change.
    scaled = (score * (per_second(finer) / per_second(metric))).round(9)
    return replace(
        run,
        scores=run.scores.assign(score=score.mask(run.scores["metric"] == metric.name, scaled)),
        metrics={**run.metrics, metric.name: replace(metric, unit=finer.unit)},
    )
