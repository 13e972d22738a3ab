"""The controls for how to decide, and the widget that any simple option gets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from evalstats.analysis.findings import Row
from evalstats.analysis.scale import UNIT
from evalstats.analysis.slices import is_by_value
from evalstats.literal import markdown
from evalstats.model.options import options_of
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.computed import title
from evalstats.report.text import words
from evalstats.report.text.words import capitalise
from evalstats.review import Display
from evalstats.ui import loading, show, state
from evalstats.workspace.workspace import Workspace

_WEIGHTS = {"tasks": "Tasks equally", "items": "Items equally", "own": "My own weights"}
_MOST_WEIGHTS = 24
_LONGEST_TEXT = 300
_LARGEST_INTEGER = 2**53 - 1
"""That a browser can hold."""
_UNSCORED = {
    "check": "Leave them out, unless a verdict depends on it",
    "exclude": "Leave them out",
    "worst": "Count them at the worst score",
}


def settings_panel() -> None:
    """Show the sidebar's settings, with a widget for each option that declares one."""
    review, current = state.workspace().compared, state.workspace().choices.settings
    levels = {
        level: words.level(level) for level in sorted({0.8, 0.9, 0.95, 0.99, current.confidence})
    }
    option_widget(Settings, "confidence", key="confidence", words=levels)
    if review:
        _margins(review.decision.rows)
        state.bind(
            st.multiselect,
            "Must-pass tasks",
            sorted({*(row.task for row in review.decision.rows), *current.must_pass}),
            key="must_pass",
            value=[*current.must_pass],
            apply=lambda tasks: state.set_settings(must_pass=tasks),
            placeholder="None",
            help="One item that gets worse in these tasks blocks the release, significant or not.",
        )
    policy = state.workspace().choices.policy
    state.bind(
        st.text_input,
        "Your volume",
        key="volume",
        value=policy.volume,
        apply=lambda text: state.try_step(partial(_with_volume, text.strip())),
        placeholder="10,000 tickets a week",
        max_chars=_LONGEST_TEXT,
        help="The verdict then says how many failures, and how much money, the change comes to.",
    )
    with st.expander("Advanced", type="compact"):
        for name, declared in options_of(Settings).items():
            if declared.widget:
                option_widget(Settings, name, key=name)


def _with_volume(volume: str, space: Workspace) -> Workspace:
    return space.with_choices(policy=replace(space.choices.policy, volume=volume))


def unscored_policy() -> None:
    """Ask what to do with unscored and missing items."""
    state.bind(
        st.radio,
        "What to do with unscored and missing items",
        _UNSCORED,
        key="unscored",
        value=state.workspace().choices.settings.unscored or "check",
        apply=lambda policy: state.set_settings(unscored=None if policy == "check" else policy),
        format_func=_UNSCORED.__getitem__,
        horizontal=True,
        help=(
            "Leave them out if the errors had nothing to do with the model, such as an outage."
            " Count them at the worst score if a user would have seen the failure."
        ),
    )


def weight_choice(tasks: Sequence[str]) -> None:
    """Ask how much each of these tasks counts in the overall score."""
    weighting, spare = state.review().settings.weights, state.workspace().choices.spare_weights
    state.bind(
        st.segmented_control,
        "In the suite score, count",
        _WEIGHTS,
        key="weights",
        value=weighting if isinstance(weighting, str) else "own",
        apply=lambda choice: state.set_settings(weights=spare if choice == "own" else choice),
        format_func=_WEIGHTS.__getitem__,
        required=True,
        help="The overall row on the Review page uses the same weights.",
    )
    if isinstance(weighting, str):
        return

    def weigh(task: str, weight: float) -> None:
        state.set_settings(weights={**weighting, task: weight})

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
            state.bind(
                st.number_input,
                markdown(task),
                0.0,
                key=f"weight {number}",
                value=float(weighting.get(task, 1)),
                apply=partial(weigh, task),
                step=1.0,
                format="%g",
            )


def group_by() -> None:
    """Offer the columns to slice the review by, if there are any."""
    review = state.review()
    if columns := sorted({*state.workspace().slice_columns, *filter(None, [review.settings.by])}):
        state.bind(
            st.selectbox,
            "Group by",
            ["", *columns],
            key="slice_by",
            value=review.settings.by or "",
            apply=lambda column: state.set_settings(by=column or None),
            format_func=lambda column: column or "Task",
            help="Explore the same items by another column of the files.",
            width=170,
        )


def filter_choice(
    more: Sequence[str] = (),
    chosen: Sequence[str] = (),
    keep: Callable[[list[str]], None] | None = None,
) -> None:
    """Offer the one filter. A value that describes the items confines every result to them.

    A page may offer `more` options of its own, which only narrow its list; `keep` gets those.
    """
    space = state.workspace()
    where = space.choices.settings.where
    offered = [
        (column, value)
        for table in (space.filter_values, where)
        for column in table
        for value in table[column]
    ]
    pairs = [*dict.fromkeys(offered)]
    names = [f"{capitalise(column)}: {words.excerpt(value, 40)}" for column, value in pairs]
    scopes = {name: pair for pair, name in show.unique_labels(pairs, names).items()}

    def apply(picked: list[str]) -> None:
        if keep:
            keep([name for name in picked if name not in scopes])
        values: dict[str, list[str]] = {}
        for column, value in (scopes[name] for name in picked if name in scopes):
            values.setdefault(column, []).append(value)
        state.set_settings(where=values)

    if options := [*dict.fromkeys([*scopes, *more])]:
        in_force = [
            name for name, (column, value) in scopes.items() if value in where.get(column, ())
        ]
        state.bind(
            st.multiselect,
            "Filter",
            options,
            key="filter",
            value=[*in_force, *chosen],
            apply=apply,
            placeholder="All items",
            width="stretch" if more else 260,
        )


def tasks_hint() -> None:
    """Point to a column that might hold the tasks, since one pooled row can hide a regression."""
    review, space = state.review(), state.workspace()
    if len(review.baseline.tasks) > 1 or not space.slice_columns:
        return
    if not review.settings.by:
        hint = "All items count as one task. Under “Group or filter” you can split them."
        show.say("" if review.group_loss else hint, kind="quiet")
    elif is_by_value(review.settings.by, review.baseline, review.candidate) and all(
        review.settings.by in upload.headers and upload.sources for upload in space.uploads_in_use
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
    for number, ((metric, _), alike) in enumerate(groups.items()):
        scale, covers_metric = (
            alike[0].scale,
            len(alike) == sum(row.asked_as == metric for row in rows),
        )
        factor = 100 if scale.bounds == UNIT else 1
        unit = (
            "in points"
            if scale.span in (1, 100)
            else f"on the {scale.range} scale"
            if scale.span
            else "in its own units"
        )
        keys = [metric] if covers_metric else [f"{row.task}/{metric}" for row in alike]
        margins = {row.margin for row in alike}
        name = title(metric) if alike[0].computed else metric
        state.bind(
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
    others = {
        key: margin for key, margin in state.review().settings.margins.items() if key not in keys
    }
    state.set_settings(
        margin=others | ({} if size is None else dict.fromkeys(keys, size / factor)) or None
    )


def option_widget(
    table: type,
    name: str,
    *,
    key: str,
    words: Mapping[Any, str] | None = None,
    **more: Any,
) -> None:
    """The widget that an option's declaration calls for, tied to its value in the workspace.

    `table` is `Settings` or `Display`. `words` replace the declared names of its values, and
    `more` goes to the widget.
    """
    declared, choices = options_of(table)[name], state.workspace().choices
    value = getattr(choices.settings if table is Settings else choices.display, name)
    kind = declared.alternatives[0]
    labels = words or declared.words or {word: word for word in declared.keywords}
    widget: Callable[..., Any] = st.number_input
    if labels:
        widget = st.selectbox
        more |= {"options": [*labels], "format_func": lambda word: capitalise(labels[word])}
        if isinstance(value, tuple):
            widget = st.multiselect
        elif table is Display:
            widget, more["required"] = st.segmented_control, True
    elif kind is bool:
        widget = st.toggle
    elif kind is str:
        widget, more["max_chars"] = st.text_input, _LONGEST_TEXT
    elif declared.limits:
        least, most = declared.limits
        more |= {"min_value": least, "max_value": min(most, _LARGEST_INTEGER), "step": least or 1}

    def apply(new: Any) -> None:
        new = tuple(new) if isinstance(new, list) else new.strip() if kind is str else new
        (state.set_settings if table is Settings else state.set_display)(**{name: new})

    help = declared.help or None
    state.bind(widget, declared.label, key=key, value=value, apply=apply, help=help, **more)
