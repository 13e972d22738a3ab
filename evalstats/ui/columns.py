"""The controls for which metrics count, and which names match."""

from collections.abc import Collection, Mapping
from functools import partial

import streamlit as st

from evalstats.literal import markdown
from evalstats.model.vocabulary.computed import is_computable, meaning, title
from evalstats.review import Review
from evalstats.ui import state

_MOST_NAMES = 60


def name_matches(review: Review) -> None:
    """Ask which tasks and metrics are the same, where the runs name them differently."""
    settings, baseline, candidate = review.settings, review.baseline, review.candidate
    _same("task", "task_names", baseline.tasks, candidate.tasks, settings.task_names)
    _same("metric", "metric_names", baseline.metrics, candidate.metrics, settings.metric_names)

    if review.fault or review.computable:  # The card has the others.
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
