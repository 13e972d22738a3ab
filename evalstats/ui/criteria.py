"""The editor of release criteria: each is a sentence of menus and a number."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from evalstats.analysis.checklist import verb_of
from evalstats.analysis.scale import PERCENT, UNIT, Scale
from evalstats.model.criteria import Bound, Criterion
from evalstats.report.text.words import capitalise, display_factor
from evalstats.ui import show, state
from evalstats.ui.panels import Panel
from evalstats.workspace import criteria
from evalstats.workspace.criteria import Subject
from evalstats.workspace.workspace import Workspace

_BOUNDS: tuple[Bound, ...] = ("at_least", "at_most", "loses_at_most", "gains_at_least")
_RELATIVE = "% of baseline"


def panel() -> Panel:
    """The editor, and what its button says."""
    has_criteria = state.workspace().choices.policy.asks_for_more
    return Panel(
        "criteria", "Edit the criteria" if has_criteria else "Set release criteria", editor
    )


def editor() -> None:
    """Show every rule of the policy, and the ways to add, draft and download criteria."""
    space = state.workspace()
    policy, offered = space.choices.policy, criteria.subjects(space)
    names = {
        subject: criteria.subject_name(space, Criterion(**subject._asdict(), at_least=0))
        for subject in (*offered, *map(_subject, policy.criteria))
    }
    labels = show.unique_labels(names, [*map(capitalise, names.values())])
    with st.container(gap="xsmall", key="criteria-editor"):
        if not policy.asks_for_more:
            show.say(
                "Say once what a release must meet, such as “Refunds is at least 85%”. Every"
                " candidate is then checked against it. If you have a criteria file, drop it in"
                " the sidebar.",
                kind="quiet",
            )
        for position, criterion in enumerate(policy.criteria):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                _sentence(space, position, criterion, labels)
        for number, (rule, removal) in enumerate(criteria.other_rules(policy).items()):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                show.say(rule)
                _button("Remove", partial(criteria.edit_policy, **removal), key=f"rule {number}")
        with st.container(horizontal=True, gap="xsmall"):
            if offered:
                _button("Add a criterion", partial(_add, subject=offered[0]))
            if offered and not policy.criteria:
                help = "Floors and budgets that a candidate as good as the baseline usually meets."
                _button("Start from the baseline", criteria.draft_from_baseline, help=help)
            if policy.asks_for_more:
                show.download(
                    "Download the criteria",
                    partial(criteria.save_criteria, space),
                    "release.toml",
                    "application/toml",
                    help="With how the files are read and what counts, for the next release.",
                )
                _button("Remove all", criteria.without_criteria)
        state.bind(
            st.text_input,
            "Name of these criteria",
            key="criteria name",
            value=policy.name,
            apply=lambda name: state.try_step(partial(criteria.edit_policy, name=name.strip())),
            placeholder="Support bot release",
            width=400,
        )


def _button(label: str, step: state.Step, key: str = "", **options: Any) -> None:
    st.button(label, key=f"{label} {key} criteria", on_click=state.try_step, args=[step], **options)


def _add(space: Workspace, subject: Subject) -> Workspace:
    position = len(space.choices.policy.criteria)
    return criteria.with_criterion(space, position, criteria.suggest(space, subject))


def _subject(criterion: Criterion) -> Subject:
    return Subject(criterion.task, criterion.metric, criterion.statistic)


def _sentence(
    space: Workspace, position: int, criterion: Criterion, labels: dict[Subject, str]
) -> None:
    """What is measured, the kind of bar, the number and its unit; and the rarer choices."""
    scale, subject = criteria.scale_of(space, criterion), _subject(criterion)
    factor = 100 if criterion.is_relative else display_factor(scale)

    def field(
        widget: Callable[..., Any], label: str, change: Callable[[Any], Criterion], **options: Any
    ) -> None:
        def apply(value: Any) -> None:
            state.try_step(lambda now: criteria.with_criterion(now, position, change(value)))

        key = f"criterion {position} {label}"
        if "label_visibility" in options:
            label = f"{label} of criterion {position + 1}"
        state.bind(widget, label, key=key, apply=apply, **options)

    def about(other: Subject) -> Criterion:
        # The number and the name were of the old subject, and would mislead about this one.
        fresh = criteria.suggest(space, other, criterion.bound if criterion.is_on_change else None)
        return replace(fresh, where=criterion.where, proof=criterion.proof)

    def with_bound(bound: Bound) -> Criterion:
        fresh = criteria.suggest(space, subject, bound)
        source = criterion if fresh.is_on_change == criterion.is_on_change else fresh
        return criterion.with_bound(bound, getattr(source, source.bound))

    def with_number(number: float | None, *, is_relative: bool) -> Criterion:
        if number is None:
            return criterion
        amount = f"{number:.10g}%" if is_relative else round(number / display_factor(scale), 12)
        return criterion.with_bound(criterion.bound, amount)

    number, unit = round(factor * criterion.amount, 10), _unit(scale, criterion)
    inline = partial(field, label_visibility="collapsed")
    menu = partial(inline, st.selectbox)
    menu("Subject", about, options=labels, value=subject, format_func=labels.get, width=250)
    verbs = {bound: verb_of(bound, scale) for bound in _BOUNDS}
    verbs |= {bound: f"is {verbs[bound]}" for bound in _BOUNDS[:2]}
    menu("Rule", with_bound, options=verbs, value=criterion.bound, format_func=verbs.get, width=165)
    if not criterion.is_relative and (bounds := scale.bounds):
        low, high = (0, bounds[1] - bounds[0]) if criterion.is_on_change else bounds
        # A file may have brought a number that is off these runs' scale, and it must show.
        limits = {"min_value": min(factor * low, number), "max_value": max(factor * high, number)}
    else:
        limits = {}
    inline(
        st.number_input,
        "Number",
        partial(with_number, is_relative=criterion.is_relative),
        value=float(number),
        step=None,
        format="%.10g",
        width=100,
        **{name: float(limit) for name, limit in limits.items()},
    )
    menu(
        "Unit",
        lambda chosen: with_number(number, is_relative=chosen == _RELATIVE),
        options=[unit, _RELATIVE] if criterion.is_on_change else [unit],
        value=_RELATIVE if criterion.is_relative else unit,
        disabled=not criterion.is_on_change,
        width=155,
    )
    is_narrowed = criterion.where or not criterion.proof
    with st.popover("More •" if is_narrowed else "More", key=f"criterion {position} more"):
        _rarer_choices(space, criterion, field)
    removal = partial(criteria.with_criterion, position=position, criterion=None)
    _button("Remove", removal, key=str(position), type="tertiary")


def _rarer_choices(space: Workspace, criterion: Criterion, field: Callable[..., None]) -> None:
    field(
        st.text_input,
        "Your name for it",
        lambda name: replace(criterion, name=name.strip()),
        value=criterion.name,
        width=320,
    )
    chosen = [(column, value) for column, values in criterion.where.items() for value in values]
    known = [
        (column, value)
        for column, values in space.filter_values.items()
        if column != "task"
        for value in values
    ]
    pairs = [*dict.fromkeys([*chosen, *known])]
    labels = show.unique_labels(pairs, [f"{column}: {value}" for column, value in pairs])

    def only_for(picked: list[tuple[str, str]]) -> Criterion:
        where = {name: tuple(value for of, value in picked if of == name) for name, _ in picked}
        return replace(criterion, where=where)

    if pairs:
        field(
            st.multiselect,
            "Only for",
            only_for,
            options=labels,
            value=chosen,
            format_func=labels.get,
            placeholder="All items",
            width=320,
        )
    field(
        st.checkbox,
        "Must be shown beyond chance",
        lambda proof: replace(criterion, proof=proof),
        value=criterion.proof,
        help="Its whole interval must clear the bar. Without this, the value alone decides.",
    )


def _unit(scale: Scale, criterion: Criterion) -> str:
    if criterion.is_on_change and scale.bounds in (UNIT, PERCENT):
        return "points"
    if scale.bounds == UNIT:
        return "%"
    return scale.unit or (f"on {scale.range}" if scale.bounds else "as scored")
