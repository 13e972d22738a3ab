"""The controls for which metrics count, what they mean, and which names are the same thing."""

from collections.abc import Collection, Mapping
from functools import partial

import streamlit as st

from evalstats.comparison.scale import USUAL_BOUNDS, Bounds, Scale
from evalstats.errors import InputError
from evalstats.literal import markdown
from evalstats.review import Review
from evalstats.ui import state
from evalstats.vocabulary.computed import is_computable, meaning, title

_DIRECTIONS = {True: "Higher is better", False: "Lower is better"}
_GUESS, _UNBOUNDED = "Guess from the scores", "No fixed range"
_MOST_NAMES = 60


def matching(review: Review) -> None:
    settings, baseline, candidate = review.settings, review.baseline, review.candidate
    _same("task", "task_names", baseline.tasks, candidate.tasks, settings.task_names)
    _same("metric", "metric_names", baseline.metrics, candidate.metrics, settings.metric_names)

    st.header("Metrics")
    metric_choice(review)
    rows = () if review.fault else review.decision.rows
    own = sorted({row.metric for row in rows if not row.computed}) if rows else settings.metrics
    for number, metric in enumerate(name for name in own if name not in review.computable):
        scales = [row.scale for row in rows if row.metric == metric]
        _meaning(review, metric, number, scales)


def metric_choice(review: Review) -> None:
    """The files' own metrics, and then those that their answers or repeats allow."""
    settings = review.settings
    runs = (review.baseline, review.candidate) if review.fault else review.decision.runs
    shared = [
        name for name, own in runs[0].metrics.items() if name in runs[1].metrics and own.item_mean
    ]
    used = [*settings.metrics] if review.fault else [row.asked_as for row in review.decision.rows]
    computed = [*review.computable, *(n for n in used if n not in shared and is_computable(n))]
    labels = {name: name for name in sorted({*shared, *used}) if name not in computed}
    labels |= {name: f"{title(name)}: {meaning(name)}" for name in computed}
    state.bound(
        st.multiselect,
        "Metrics that the verdict rests on",
        labels,
        key="metrics",
        value=sorted(set(used)),
        apply=lambda names: state.decide(
            metrics=names, compute=[name for name in settings.compute if name in names]
        ),
        format_func=labels.__getitem__,
        help=(
            "Each adds a row for every task. Many near-identical metrics make each verdict harder"
            " to confirm. Clear the list to go back to the usual ones."
        ),
    )


def _meaning(review: Review, metric: str, number: int, scales: list[Scale]) -> None:
    settings = review.settings

    def direct(higher: bool) -> None:
        state.decide(
            higher_is_better=[
                *(name for name in settings.higher_is_better if name != metric),
                *[metric] * higher,
            ],
            lower_is_better=[
                *(name for name in settings.lower_is_better if name != metric),
                *[metric] * (not higher),
            ],
        )

    guessed = ", ".join(sorted({scale.range for scale in scales}))
    current = _range_text(settings.bounds[metric]) if metric in settings.bounds else _GUESS
    left, right = st.columns(2)
    with left:
        higher = scales[0].higher_is_better if scales else metric not in settings.lower_is_better
        state.bound(
            st.selectbox,
            f"Direction of {markdown(metric)}",
            _DIRECTIONS,
            key=f"direction {number}",
            value=higher,
            apply=direct,
            format_func=_DIRECTIONS.__getitem__,
        )
    with right:
        state.bound(
            st.selectbox,
            f"Its possible scores (now {guessed})" if guessed else "Its possible scores",
            [*dict.fromkeys([_GUESS, *map(_range_text, USUAL_BOUNDS), _UNBOUNDED, current])],
            key=f"bounds {number}",
            value=current,
            apply=lambda text: state.revise(partial(_bounded, metric=metric, text=text or _GUESS)),
            accept_new_options=True,
            help="Choose a range, or type one such as “1 to 7”.",
        )


def _range_text(bounds: Bounds | None) -> str:
    return _UNBOUNDED if bounds is None else f"{bounds[0]:g} to {bounds[1]:g}"


def _bounded(review: Review, metric: str, text: str) -> Review:
    bounds = {key: own for key, own in review.settings.bounds.items() if key != metric}
    if text == _UNBOUNDED:
        bounds[metric] = None
    elif text != _GUESS:
        try:
            low, high = map(float, text.split("to"))
        except ValueError as error:
            raise InputError(
                f"“{text}” is not a range. Type two numbers, as in “1 to 7”."
            ) from error
        bounds[metric] = (low, high)
    return review.with_settings(bounds=bounds)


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
        rest = {key: own for key, own in matched.items() if key != name}
        state.decide(**{setting: rest | ({name: other} if other else {})})

    st.header(f"{noun.capitalize()}s with different names")
    cells = st.columns(2)
    open_first = sorted(strangers, key=lambda name: name in matched)[:_MOST_NAMES]
    for number, name in enumerate(sorted(open_first)):
        with cells[number % 2]:
            state.bound(
                st.selectbox,
                f"The candidate’s “{markdown(name)}” is the baseline’s",
                ["", *dict.fromkeys([*spare, *matched.values()])],
                key=f"{setting} {number}",
                value=matched.get(name, ""),
                apply=partial(match, name),
                format_func=lambda other: other or "(not matched by hand)",
            )
