"""The controls of the Judges page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from evalstats.agreement.from_runs import ratings_from_repeats, ratings_from_scorers
from evalstats.agreement.labelling_form import labelling_form
from evalstats.agreement.reliability import Agreement, Confusion
from evalstats.literal import markdown
from evalstats.model.notes import counted, listed
from evalstats.model.ratings import Ratings
from evalstats.readers.io.source import Source
from evalstats.readers.unclear import UnclearTableError
from evalstats.report.text import words
from evalstats.review.judge_check import rated_runs
from evalstats.ui import show, state, uploads
from evalstats.workspace import checks
from evalstats.workspace.ratings import RatingFile, name_of
from evalstats.workspace.workspace import Workspace

_COLUMNS = {
    "item": "Item id",
    "rater": "Rater’s name",
    "label": "Label",
    "task": "Task",
    "run": "Run",
    "repeat": "Repeat",
    "field": "Criterion",
}
_KEEP, _DROP = "Keep it as its own label", "Drop these ratings"
_MOST_STRAYS = 12
_MOST_PILLS = 12


def ratings_zone(*, has_runs: bool) -> None:
    """Show the drop zone for ratings, those loaded, and the ways to take some from the runs."""
    uploads.drop_zone(
        "Ratings, or a filled-in labelling form",
        "ratings",
        lambda files: _read([Source.from_bytes(*file) for file in files]),
        help=(
            "A column for each rater, or rows of item, rater and label. All the files are joined"
            " by item."
        ),
    )
    if unclear := st.session_state.get("unclear ratings"):
        _ask_for_columns(*unclear)
    inputs = state.workspace().rating_inputs
    uploads.file_list(
        "ratings",
        [*map(name_of, inputs)],
        lambda some: state.try_step(
            lambda space: checks.without_ratings(space, [inputs[number] for number in some])
        ),
    )
    if not has_runs:
        return
    review = state.review()
    runs, rows = rated_runs(review.decision), review.decision.rows
    scorers = [
        name
        for name, metric in runs[0].metrics.items()
        if name in runs[1].metrics and metric.item_mean and not metric.resource
    ]
    with st.container(horizontal=True):
        if any(row.repeated or row.single_item for row in rows):
            _use(
                "Use the runs’ repeats as raters",
                lambda: ratings_from_repeats(runs, review.metric_to_check),
            )
        if len(scorers) > 1:
            _use("Use the runs’ scorers as raters", lambda: ratings_from_scorers(runs, scorers))


def people_choice(agreement: Agreement, ratings: Ratings) -> None:
    """Ask which raters are people. Nothing changes until all of them have been picked."""
    chosen = state.workspace().choices.rater_choices
    names = [*(ratings.raters if chosen.raters is None else chosen.raters)]
    is_open = any(question.code == "people" for question in agreement.questions)
    is_open = is_open or not (agreement.reference or chosen.people is not None)
    widget: Callable[..., Any] = st.multiselect
    if len(names) <= _MOST_PILLS:
        widget = partial(st.pills, selection_mode="multi", format_func=markdown)
    with (
        st.container(key=f"{'open' if is_open else 'settled'}-people"),
        st.form(f"people-{hash((*names, agreement.people))}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        people = widget(
            "**Which raters are people?** Pick all of them. The others are checked as judges.",
            names,
            default=[name for name in agreement.people if name in names],
        )
        if st.form_submit_button(
            "These are the people", type="primary" if is_open else "secondary"
        ):
            _choose(people=tuple(people))
            st.rerun()


def role_choices(ratings: Ratings, agreement: Agreement | None) -> None:
    """Ask which columns are raters and right answers, and how the labels relate."""
    chosen, columns = state.workspace().choices.rater_choices, [*ratings.cells]
    raters = [*(ratings.raters if chosen.raters is None else chosen.raters)]
    people = [
        name
        for name in (ratings.people if chosen.people is None else chosen.people)
        if name in raters
    ]
    guessed_truth = (
        agreement.reference
        if agreement and agreement.reference in set(columns) - set(people)
        else ""
    )
    left, right = st.columns(2)
    with left:
        state.bind(
            st.multiselect,
            "Raters",
            columns,
            key="raters",
            value=raters,
            apply=lambda names: _choose(
                raters=tuple(names),
                people=chosen.people and tuple(name for name in people if name in names),
            ),
        )
        truth = guessed_truth if chosen.truth is None else chosen.truth
        _choice(
            st.selectbox,
            "Column of right answers",
            ["", *columns],
            "truth",
            truth,
            format_func=lambda name: name or "None: use people’s consensus",
        )
    with right:
        level = chosen.level or (agreement.level if agreement else "nominal")
        _choice(
            st.selectbox,
            "The labels are",
            words.LEVELS,
            "level",
            level,
            format_func=words.LEVELS.__getitem__,
        )
    labels = [
        *dict.fromkeys(
            [*chosen.order, *(agreement.labels if agreement else _written(ratings, raters))]
        )
    ]
    if (chosen.order or level == "ordinal") and not all(
        label.replace(".", "").lstrip("-").isdigit() for label in labels
    ):
        _choice(
            st.multiselect, "Every label, from lowest to highest", labels, "order", [*chosen.order]
        )


def stray_labels(agreement: Agreement) -> None:
    """Ask what each label that only one rater uses should be read as."""
    decided = dict(state.workspace().choices.rater_choices.relabel)
    strays = {stray.label: stray for stray in agreement.stray_labels[:_MOST_STRAYS]}
    if not (strays or decided):
        return
    usual = [label for label in agreement.labels if label not in strays][:200]

    def relabel(label: str, choice: str) -> None:
        rest = {old: new for old, new in decided.items() if old != label}
        _choose(
            relabel=tuple(
                (
                    rest | ({} if choice == _KEEP else {label: None if choice == _DROP else choice})
                ).items()
            )
        )

    with st.container(border=True):
        st.markdown(
            "**Some labels are used by one rater only.** They count as disagreements unless you say"
            " what they mean."
        )
        cells = st.columns(2)
        for number, label in enumerate(sorted({*decided, *strays})):
            stray = strays.get(label)
            where = (
                f" ({counted(stray.count, 'time')}, by {listed([*stray.raters])})" if stray else ""
            )
            current = _KEEP if label not in decided else decided[label] or _DROP
            with cells[number % 2]:
                state.bind(
                    st.selectbox,
                    markdown(f"“{label}”{where}"),
                    [*dict.fromkeys([_KEEP, _DROP, *usual, current])],
                    key=f"relabel {number}",
                    value=current,
                    apply=partial(relabel, label),
                    format_func=lambda choice: (
                        choice if choice in (_KEEP, _DROP) else f"Read it as {choice}"
                    ),
                )


def confusion_choice(agreement: Agreement) -> Confusion:
    """The matrix of two raters that the user picks; at first, a judge and its reference."""
    names = [
        *dict.fromkeys(
            [
                *(judge.name for judge in agreement.judges),
                *filter(None, [agreement.reference]),
                *agreement.raters,
            ]
        )
    ]
    with st.container(horizontal=True):
        first = st.selectbox("Compare", names)
        others = [name for name in names if name != first]
        second = st.selectbox(
            "with",
            others,
            others.index(agreement.reference) if agreement.reference in others else 0,
        )
        field = (
            st.selectbox("on the field", [field.name for field in agreement.fields])
            if agreement.fields
            else None
        )
    return state.memoize(
        "confusion",
        (agreement, state.workspace().ratings, first, second, field),
        partial(agreement.confusion, first, second, field),
    )


def labelling_section() -> None:
    """Offer a blind form of random items."""
    review = state.review()
    rows = review.decision.rows
    show.say(
        "To correct the judge, have people label a random sample. The form hides which run wrote"
        " each output. Drop it back under “Ratings”, above.",
        kind="quiet",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(metrics := sorted({row.metric for row in rows})) > 1:
            state.bind(
                st.selectbox,
                "The judge’s metric",
                metrics,
                key="judged_metric",
                value=review.metric_to_check,
                apply=lambda metric: state.set_choices(judged_metric=metric),
            )
        judged = [row for row in rows if row.metric == review.metric_to_check]
        mixable = len(judged) > 1 and len({row.scale for row in judged}) == 1
        tasks = [
            *([""] if mixable else []),
            *(row.task for row in sorted(judged, key=lambda row: -row.relative_gain)),
        ]
        task = state.view_choice(
            st.selectbox,
            "Task",
            tasks,
            key="task to label",
            usual=tasks[0],
            format_func=lambda task: task or "All tasks",
        )
        items = st.number_input(
            "Items to label", 5, 100_000, 100, 20, key="items to label", persist_state="session"
        )
        make = partial(
            labelling_form,
            *rated_runs(review.decision),
            review.metric_to_check,
            task=task or None,
            items=items,
            seed=review.settings.seed,
        )
        able = all("output" in run.records for run in rated_runs(review.decision)) and all(
            row.design == "paired" for row in judged if task in ("", row.task)
        )
        show.download("Download the labelling form", make, "labelling-form.csv", disabled=not able)
    if not able:
        st.caption(
            "A form needs both runs’ outputs on the same items. If a column holds them, say which"
            " on the Data page."
        )


def _read(files: Sequence[Source], columns: Mapping[str, str] | None = None) -> None:
    parts = [RatingFile(file, tuple((columns or {}).items())) for file in files]

    def read(space: Workspace) -> Workspace:
        try:
            return checks.with_more_ratings(space, parts)
        except UnclearTableError as error:
            st.session_state["unclear ratings"] = (files, error.headers)
            raise

    st.session_state.pop("unclear ratings", None)
    state.try_step(read)


def _ask_for_columns(files: Sequence[Source], headers: Sequence[str]) -> None:
    with st.form("rating columns"):
        cells = st.columns(4)
        columns = {
            role: cells[n % 4].selectbox(label, headers, None, placeholder="Guess")
            for n, (role, label) in enumerate(_COLUMNS.items())
        }
        if st.form_submit_button("Read with these columns"):
            _read(files, {role: header for role, header in columns.items() if header})
            st.rerun()


def _use(label: str, make: Callable[[], Ratings]) -> None:
    st.button(
        label,
        on_click=state.try_step,
        args=[lambda space: checks.with_other_ratings(space, make())],
    )


def _choose(**changes: Any) -> None:
    state.set_choices(rater_choices=replace(state.workspace().choices.rater_choices, **changes))


def _choice(
    widget: Callable[..., Any], label: str, options: Any, name: str, value: Any, **more: Any
) -> None:
    state.bind(
        widget,
        label,
        options,
        key=f"raters {name}",
        value=value,
        apply=lambda new: _choose(**{name: new}),
        **more,
    )


def _written(ratings: Ratings, raters: Sequence[str]) -> list[str]:
    return sorted({cell for rater in raters for cell in ratings.cells[rater] if cell})[:200]
