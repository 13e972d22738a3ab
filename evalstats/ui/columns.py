"""The controls for what each column is, which metrics count, and which names match."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from evalstats.analysis.scale import USUAL_BOUNDS, Bounds
from evalstats.errors import InputError
from evalstats.literal import markdown, one_line
from evalstats.model.assumption import Answer
from evalstats.model.vocabulary.computed import is_computable, meaning, title
from evalstats.report.exhibits.run import USES, ColumnReading, column_readings
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.ui import loading, show, state
from evalstats.workspace.workspace import Workspace

_LABELS: Mapping[str, str] = {**words.ROLES, **{str(use): text for use, text in USES.items()}}
_ROLES = ("item", "task", "run", "repeat", "cluster", "input", "expected", "output", "reason")
_WIDTHS = (3, 3, 2.4, 3)
_MOST_LINES = 30
_UNBOUNDED = "No fixed range"


def column_lines() -> None:
    """Show a line for each column of the chosen runs, with the controls that change its use."""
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
        headings = ("In the file", "What it is", "Possible scores", "How sure")
        for cell, heading in zip(st.columns(_WIDTHS), headings, strict=True):
            cell.caption(heading)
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
    state.bind(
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
        state.try_step(partial(_with_metric_use, name=line.metric.name, use=use))
        return
    given_up = [[line.use, ""]] if line.use in words.ROLES else []
    taken = [[use, line.name]] if use in words.ROLES else []
    loading.apply_answer(Answer(_LABELS[use], (), {"columns": [*given_up, *taken]}))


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
    state.bind(
        st.selectbox,
        f"Possible scores of {markdown(line.name)}",
        [*dict.fromkeys([current, *others])],
        key=f"bounds {number}",
        value=current,
        apply=lambda text: state.try_step(
            partial(_with_bounds, metric=name, text=text, guess=usual)
        ),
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


_MOST_NAMES = 60


def name_matches(review: Review) -> None:
    """Ask which tasks and metrics are the same, where the runs name them differently."""
    settings, baseline, candidate = review.settings, review.baseline, review.candidate
    _same("task", "task_names", baseline.tasks, candidate.tasks, settings.task_names)
    _same("metric", "metric_names", baseline.metrics, candidate.metrics, settings.metric_names)

    if review.fault or review.computable:  # The line of each column has the others.
        metric_choice(review)


def metric_choice(review: Review) -> None:
    """Ask which metrics count: the files' own, or those that can be computed from them."""
    settings = review.settings
    runs = (review.baseline, review.candidate) if review.fault else review.decision.runs
    shared = [
        name
        for name, metric in runs[0].metrics.items()
        if name in runs[1].metrics and metric.item_mean
    ]
    used = [*settings.metrics] if review.fault else [row.asked_as for row in review.decision.rows]
    computed = [*review.computable, *(n for n in used if n not in shared and is_computable(n))]
    labels = {name: name for name in sorted({*shared, *used}) if name not in computed}
    labels |= {name: f"{title(name)}: {meaning(name)}" for name in computed}
    state.bind(
        st.multiselect,
        "Metrics that the verdict rests on",
        labels,
        key="metrics",
        value=sorted(set(used)),
        apply=lambda names: state.set_settings(
            metrics=names,
            added_metrics=(),
            ignored=[name for name in settings.ignored if name not in names],
            compute=[name for name in settings.compute if name in names],
        ),
        format_func=labels.__getitem__,
        help=(
            "Each adds a row for every task. Many near-identical metrics make each verdict harder"
            " to confirm. Clear the list to go back to the usual ones."
        ),
    )


def _same(
    noun: str,
    setting: str,
    ours: Collection[str],
    theirs: Collection[str],
    matched: Mapping[str, str],
) -> None:
    """For each name that only the candidate has, which of the baseline's it is."""
    spare, strangers = sorted(set(ours) - set(theirs)), sorted(set(theirs) - set(ours))
    if not (spare and strangers):
        return

    def match(name: str, other: str | None) -> None:
        rest = {key: counterpart for key, counterpart in matched.items() if key != name}
        state.set_settings(**{setting: rest | ({name: other} if other else {})})

    st.header(f"{noun.capitalize()}s with different names")
    cells = st.columns(2)
    open_first = sorted(strangers, key=lambda name: name in matched)[:_MOST_NAMES]
    for number, name in enumerate(sorted(open_first)):
        with cells[number % 2]:
            state.bind(
                st.selectbox,
                f"The candidate’s “{markdown(name)}” is the baseline’s",
                ["", *dict.fromkeys([*spare, *matched.values()])],
                key=f"{setting} {number}",
                value=matched.get(name, ""),
                apply=partial(match, name),
                format_func=lambda other: other or "(not matched by hand)",
            )
