"""What some tools' tables need before each row is an attempt and each score a column."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from evalstats.readers.formats.grid import Grid
from evalstats.readers.formats.grids.fields import cell_text
from evalstats.readers.tables.packed import unpacked, with_columns

_INNER_STEP = "a step inside another row's trace"
_LANGFUSE_FIELDS = re.compile(
    r"(input|output|metadata|modelParameters|tags|traceTags|comments|tool[A-Z]\w+)(\..+)?"
)
_ASSESSMENT = re.compile(
    r"""assessment_name["']: ["']([^"']+)["'].*?["'](feedback|expectation)["']: \{"""
)


def braintrust_traces(grid: Grid) -> Grid:
    """A row for each root span, with the scores, time and tokens that its inner spans logged.

    The scorers' own time and tokens are not the application's.
    """
    grid = unpacked(grid, "span_attributes|origin")
    trace, span = _cells(grid, "root_span_id"), _cells(grid, "span_id")
    parent = _cells(grid, "span_parents").str.extract(r"([\w-]+)", expand=False)
    # A trace's id is its root's only in older releases.
    root = parent.isna() | (parent == "null") if "span_parents" in grid.labels else span == trace
    if not root.any():
        return grid
    kind = _cells(grid, "span_attributes.type")
    scoring = kind == "score"
    while (inside := parent.isin(span[scoring]) & ~scoring).any():
        scoring |= inside
    seconds = _numbers(grid, "metrics.end") - _numbers(grid, "metrics.start")
    tokens = _numbers(grid, "metrics.tokens").mask(scoring)
    by_trace = {
        "latency": seconds.where(kind == "task" if (kind == "task").any() else root)
        .groupby(trace)
        .max(),
        "tokens": tokens.groupby(trace).sum(min_count=1),
    }
    rationale = _cells(grid, "metadata.rationale")
    for label in grid.labels:
        if label.startswith("scores."):
            scores = _numbers(grid, label)
            by_trace[label] = scores.groupby(trace).mean()
            reasons = rationale.where(scores.notna() & (rationale != ""))
            by_trace[label.replace("scores", "reasons", 1)] = reasons.groupby(trace).first()
    columns = {label: _texts(trace.map(values)) for label, values in by_trace.items()}
    return with_columns(grid, columns).without(~root, _INNER_STEP)


def langfuse_traces(grid: Grid) -> Grid:
    """Each score is a column of lists, with an entry for each judge. Numbers are averaged."""
    scores, names = {}, {}
    for label in grid.labels:
        cells = _cells(grid, label)
        if _LANGFUSE_FIELDS.fullmatch(label) or not cells.str.startswith("[").any():
            continue
        if cells.str.fullmatch(r'|null|\[([-+\d.eE, ]+|".*")\]').all():
            entries = cells.replace("null", "").str.strip("[]")
            parts = entries.str.split(",", expand=True).apply(pd.to_numeric, errors="coerce")
            means = parts.mean(axis="columns")
            scores[label] = _texts(means).where(means.notna(), entries.str.replace('"', ""))
            names[label] = f"scores.{label}"
    grid = _renamed(with_columns(grid, scores), names)
    if "parentObservationId" not in grid.labels or not scores:
        return grid
    step, scored = _cells(grid, "name"), (pd.DataFrame(scores) != "").any(axis="columns")
    return grid.without(~step.isin(step[scored]), "a kind of step that is never scored")


def langfuse_scores(grid: Grid) -> Grid:
    """A category or a text has a `value` too, which is only a code."""
    numeric = _cells(grid, "dataType").isin(["NUMERIC", "BOOLEAN"])
    return grid.without(~numeric, "a category or a text, not a number") if numeric.any() else grid


def mlflow_expectations(grid: Grid) -> Grid:
    """Tell what the dataset expects from what the scorers found. Both are `<name>/value`."""
    found = {pair for cell in _cells(grid, "assessments") for pair in _ASSESSMENT.findall(cell)}
    names = (label.removesuffix("/value") for label in grid.labels if label.endswith("/value"))
    expected = [
        name
        for name in names
        if (name, "feedback") not in found
        and ((name, "expectation") in found or name.startswith("expected_"))
    ]
    return _renamed(grid, {f"{name}/value": f"expected.{name}" for name in expected})


def phoenix_annotations(grid: Grid) -> Grid:
    """The JSON export lists a run's annotations, each with its name and score."""
    return unpacked(_renamed(grid, {"annotations": "scores"}), "scores")


def phoenix_scores(grid: Grid) -> Grid:
    """`evaluate_dataframe` puts a whole score object in each cell."""
    return unpacked(grid, ".+_score")


def _cells(grid: Grid, label: str) -> pd.Series:
    """A column, which is blank if the export lacks it."""
    if label not in grid.labels:
        return pd.Series("", index=grid.cells.index, dtype="str")
    return grid.cells[grid.find(label)]


def _numbers(grid: Grid, label: str) -> pd.Series:
    if label not in grid.labels:
        return pd.Series(index=grid.cells.index, dtype="float64")
    numbers = grid.numbers(grid.find(label), decimal=".")
    if numbers.fault:
        row, fault = numbers.fault
        raise grid.unclear(f"in {label!r}, {fault}", row=row)
    return pd.Series(numbers.values, index=grid.cells.index)


def _texts(values: pd.Series) -> pd.Series:
    return values.map(cell_text).astype("str")


def _renamed(grid: Grid, names: Mapping[str, str]) -> Grid:
    return replace(grid, headers=tuple(names.get(header, header) for header in grid.headers))
