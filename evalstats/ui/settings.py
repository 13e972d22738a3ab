"""The controls for how to decide."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from evalstats.analysis.findings import Row
from evalstats.analysis.scale import UNIT
from evalstats.analysis.slices import is_by_value
from evalstats.literal import markdown
from evalstats.model.options import options_of
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.computed import title
from evalstats.report.text import words
from evalstats.ui import loading, show, state
from evalstats.ui.picture_options import option_widget

_WEIGHTS = {"tasks": "Tasks equally", "items": "Items equally", "own": "My own weights"}
_MOST_WEIGHTS = 24
_UNSCORED = {
    "check": "Leave them out, unless a verdict depends on it",
    "exclude": "Leave them out",
    "worst": "Count them at the worst score",
}


def settings() -> None:
    review, own = state.workspace().compared, state.workspace().choices.settings
    levels = {level: words.level(level) for level in sorted({0.8, 0.9, 0.95, 0.99, own.confidence})}
    option_widget(Settings, "confidence", key="confidence", words=levels)
    if review:
        _margins(review.decision.rows)
        state.bound(
            st.multiselect,
            "Must-pass tasks",
            sorted({*(row.task for row in review.decision.rows), *own.must_pass}),
            key="must_pass",
            value=[*own.must_pass],
            apply=lambda tasks: state.decide(must_pass=tasks),
            placeholder="None",
            help="One item that gets worse in these tasks blocks the release, significant or not.",
        )
    for name, declared in options_of(Settings).items():
        if declared.widget:
            option_widget(Settings, name, key=name)


def unscored_policy() -> None:
    state.bound(
        st.radio,
        "What to do with unscored and missing items",
        _UNSCORED,
        key="unscored",
        value=state.workspace().choices.settings.unscored or "check",
        apply=lambda policy: state.decide(unscored=None if policy == "check" else policy),
        format_func=_UNSCORED.__getitem__,
        horizontal=True,
        help=(
            "Leave them out if the errors had nothing to do with the model, such as an outage."
            " Count them at the worst score if a user would have seen the failure."
        ),
    )


def weights(tasks: Sequence[str]) -> None:
    own, spare = state.review().settings.weights, state.workspace().choices.spare_weights
    state.bound(
        st.segmented_control,
        "In the suite score, count",
        _WEIGHTS,
        key="weights",
        value=own if isinstance(own, str) else "own",
        apply=lambda choice: state.decide(weights=spare if choice == "own" else choice),
        format_func=_WEIGHTS.__getitem__,
        required=True,
        help="The overall row on the Review page uses the same weights.",
    )
    if isinstance(own, str):
        return

    def weigh(task: str, weight: float) -> None:
        state.decide(weights={**own, task: weight})

    if len(tasks) > _MOST_WEIGHTS:
        tasks = st.multiselect(
            "Tasks to weigh; the others have a weight of 1",
            tasks,
            key="weighed",
            persist_state="session",
        )
    cells = st.columns(4)
    for number, task in enumerate(tasks):
        with cells[number % 4]:
            state.bound(
                st.number_input,
                markdown(task),
                0.0,
                key=f"weight {number}",
                value=float(own.get(task, 1)),
                apply=partial(weigh, task),
                step=1.0,
                format="%g",
            )


def group_by() -> None:
    review = state.review()
    if columns := sorted({*state.workspace().slice_columns, *filter(None, [review.settings.by])}):
        state.bound(
            st.selectbox,
            "Group by",
            ["", *columns],
            key="slice_by",
            value=review.settings.by or "",
            apply=lambda column: state.decide(by=column or None),
            format_func=lambda column: column or "Task",
            help="Explore the same items by another column of the files.",
            width=170,
        )


def tasks_hint() -> None:
    """One pooled row can hide a regression, so point to a column that might hold the tasks."""
    review, space = state.review(), state.workspace()
    if len(review.baseline.tasks) > 1 or not space.slice_columns:
        return
    if not review.settings.by:
        show.say(
            "All items count as one task, which can hide a regression. Try grouping by"
            f" {' or '.join(space.slice_columns[:3])}.",
            kind="notice",
        )
    elif is_by_value(review.settings.by, review.baseline, review.candidate) and all(
        review.settings.by in own.headers and own.sources for own in space.uploads_in_use
    ):
        st.button(
            f"Use {markdown(review.settings.by)} as the task",
            on_click=loading.use_as_task,
            args=[review.settings.by],
            help=(
                "If these groups were planned beforehand, the verdict should rest on them. They can"
                " then be made must-pass."
            ),
        )


def _margins(rows: Sequence[Row]) -> None:
    """One margin for each metric, or for each of its scales where its tasks differ."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.asked_as, row.scale.range), []).append(row)
    for number, ((metric, _), own) in enumerate(groups.items()):
        scale, whole = own[0].scale, len(own) == sum(row.asked_as == metric for row in rows)
        factor = 100 if scale.bounds == UNIT else 1
        unit = (
            "in points"
            if scale.span in (1, 100)
            else f"on the {scale.range} scale"
            if scale.span
            else "in its own units"
        )
        keys = [metric] if whole else [f"{row.task}/{metric}" for row in own]
        margins = {row.margin for row in own}
        name = title(metric) if own[0].computed else metric
        state.bound(
            st.number_input,
            f"Smallest change that matters: {markdown(name)}, {unit}",
            0.0,
            key=f"margin {number}",
            value=float(f"{factor * margins.pop():.6g}") if len(margins) == 1 else None,
            apply=partial(_set_margin, keys, factor),
            step=factor * (scale.span or 100) / 200,
            format="%g",
            placeholder="Differs by task",
            help="The margin. A smaller change is never called better or worse.",
        )


def _set_margin(keys: Sequence[str], factor: int, size: float | None) -> None:
    others = {key: own for key, own in state.review().settings.margins.items() if key not in keys}
    state.decide(
        margin=others | ({} if size is None else dict.fromkeys(keys, size / factor)) or None
    )
