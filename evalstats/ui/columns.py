"""A line for each column: what it is, how sure that is, and the controls to change it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from evalstats.analysis.scale import USUAL_BOUNDS, Bounds
from evalstats.errors import InputError
from evalstats.literal import markdown, one_line
from evalstats.model.assumption import Answer
from evalstats.report.exhibits.run import USES, ColumnReading, column_readings
from evalstats.report.text import words
from evalstats.ui import loading, show, state
from evalstats.workspace.workspace import Workspace

_LABELS: Mapping[str, str] = {**words.ROLES, **{str(use): text for use, text in USES.items()}}
_ROLES = ("item", "task", "run", "repeat", "cluster", "input", "expected", "output", "reason")
_WIDTHS = (3, 3, 2.4, 3)
_MOST_LINES = 30
_UNBOUNDED = "No fixed range"


def column_lines() -> None:
    space = state.workspace()
    runs = [run for run in space.chosen if run] or space.runs[:1]
    uploads = [space.uploads[space.upload_of(run)] for run in runs]
    chosen = {header for upload in uploads for _, header in upload.options.columns}
    lines = column_readings(runs, space.review, chosen)
    if len(lines) > _MOST_LINES:
        lines.sort(key=lambda line: line.use in ("aside", "grouping", "unused"))
        lines = [*lines[:_MOST_LINES], *_one_more(lines[_MOST_LINES:])]
    readable = all(upload.sources for upload in uploads)
    with st.container(key="columns"):
        titles = ("In the file", "What it is", "Possible scores", "How sure")
        for cell, title in zip(st.columns(_WIDTHS), titles, strict=True):
            cell.caption(title)
        for number, line in enumerate(lines):
            name, use, bounds, certainty = st.columns(_WIDTHS, vertical_alignment="center")
            with name:
                show.say(line.name)
            with use:
                _use(line, number, readable=readable, decidable=space.review is not None)
            with bounds:
                _bounds(line, number)
            with certainty:
                show.say(line.certainty, kind="plain" if line.matters else "quiet")


def _one_more(rest: list[ColumnReading]) -> list[ColumnReading]:
    labels = show.unique_labels(range(len(rest)), [line.name for line in rest])
    place = st.selectbox("Another column", labels, None, format_func=labels.__getitem__, width=420)
    return [] if place is None else [rest[place]]


def _use(line: ColumnReading, number: int, *, readable: bool, decidable: bool) -> None:
    options = [line.use]
    if line.metric and decidable:
        options += ["higher", "lower", "resource" if line.metric.resource else "aside"]
    if line.in_table and readable:
        options += [*_ROLES, *(() if line.metric else ("score", "grouping"))]
    state.bound(
        st.selectbox,
        f"What {markdown(line.name)} is",
        [*dict.fromkeys(options)],
        key=f"use {number}",
        value=line.use,
        apply=partial(_change, line),
        format_func=lambda use: _LABELS.get(use, one_line(use)),
        label_visibility="collapsed",
        disabled=len({*options}) == 1,
    )


def _change(line: ColumnReading, use: str) -> None:
    if line.metric and use in ("higher", "lower", "aside", "resource"):
        state.change(partial(_with_metric_use, name=line.metric.name, use=use))
        return
    given_up = [[line.use, ""]] if line.use in words.ROLES else []
    taken = [[use, line.name]] if use in words.ROLES else []
    loading.answer(Answer(_LABELS[use], (), {"columns": [*given_up, *taken]}))


def _with_metric_use(space: Workspace, name: str, use: str) -> Workspace:
    """With a metric in the verdict and pointing one way, or out of it."""
    counts = use in ("higher", "lower")
    choices: dict[str, Any] = {f"{use}_is_better": [name]} if counts else {"ignored": [name]}
    review, settings = space.compared, space.choices.settings
    if counts and not (review and name in {row.metric for row in review.decision.rows}):
        choices["added_metrics"] = [name]
    metrics = [metric for metric in settings.metrics if counts or metric != name]
    return space.with_choices(settings=replace(settings, metrics=metrics).with_choices(choices))


def _bounds(line: ColumnReading, number: int) -> None:
    if not (line.metric and line.scales):
        return
    given = state.review().settings.bounds
    name, ranges = line.metric.name, {scale.bounds for scale in line.scales}
    usual = "As guessed" if name in given else "Varies by task"
    current = _range_text(*ranges) if len(ranges) == 1 else usual
    others = [*map(_range_text, USUAL_BOUNDS), _UNBOUNDED, *([usual] if name in given else [])]
    state.bound(
        st.selectbox,
        f"Possible scores of {markdown(line.name)}",
        [*dict.fromkeys([current, *others])],
        key=f"bounds {number}",
        value=current,
        apply=lambda text: state.change(partial(_with_bounds, metric=name, text=text, guess=usual)),
        accept_new_options=True,
        label_visibility="collapsed",
    )


def _range_text(bounds: Bounds | None) -> str:
    return _UNBOUNDED if bounds is None else f"{bounds[0]:g} to {bounds[1]:g}"


def _with_bounds(space: Workspace, metric: str, text: str | None, guess: str) -> Workspace:
    bounds = {key: ends for key, ends in space.choices.settings.bounds.items() if key != metric}
    if text == _UNBOUNDED:
        bounds[metric] = None
    elif text and text != guess:
        try:
            low, high = map(float, text.split("to"))
        except ValueError as error:
            raise InputError(
                f"“{text}” is not a range. Type two numbers, as in “1 to 7”."
            ) from error
        bounds[metric] = (low, high)
    return space.with_settings(bounds=bounds)
