"""The controls that star, tag, comment on and regrade the example on show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evalstats.analysis.examples import ROLES, records_behind
from evalstats.analysis.findings import Row
from evalstats.literal import markdown, one_line
from evalstats.model.run import LARGEST_SCORE, Run
from evalstats.report.exhibits.details import regrading_exhibit
from evalstats.report.text.words import item_score
from evalstats.review import Review
from evalstats.review.annotations import (
    Annotation,
    Gradable,
    Grade,
    ItemKey,
    ItemMarks,
    gradable,
    key_of,
)
from evalstats.ui import show, state
from evalstats.workspace import marking
from evalstats.workspace.workspace import Workspace


@dataclass(frozen=True)
class _RunItem:
    """The example in one run."""

    side: int
    run: Run
    key: ItemKey
    marks: Annotation

    def changed(self, space: Workspace, **changes: Any) -> Workspace:
        return marking.annotate(space, self.run, self.key, partial(replace, **changes))


def controls(review: Review, line: pd.Series) -> None:
    number = line["number"]
    marks = review.marks.get(number, ItemMarks())
    items = [
        _RunItem(side, run, key_of(run, record), marks.sides[side])
        for side, run in enumerate((review.baseline, review.candidate))
        for record in records_behind(review.comparison, side, number)[:1]
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        _star(items, starred=marks.starred)
        _tags(review, items, marks.tags)
        commented = [own for own in items if own.marks.comment] or items[-1:]
        for own in commented:
            _comment(own)
        _grades(review, items, review.comparison.rows[line["row"]], number)


def regraded(review: Review) -> None:
    """What the corrected grades make of the verdict, and the choice to decide on them."""
    if exhibit := regrading_exhibit(review):
        st.header(exhibit.title)
        show.table(exhibit, "regrading", heading=False, export=True)
        state.bound(
            st.toggle,
            "Decide on the corrected grades",
            key="use corrected",
            value=review.choices.use_corrected,
            apply=lambda new: state.choose(use_corrected=new),
        )


def _edit(items: Sequence[_RunItem], changes: Callable[[_RunItem], dict[str, Any]]) -> None:
    """Change the example's marks in each run, as one step."""

    def step(space: Workspace) -> Workspace:
        for own in items:
            space = own.changed(space, **changes(own))
        return space

    state.change(step)


def _star(items: Sequence[_RunItem], *, starred: bool) -> None:
    """A new star or tag is the candidate's, and so does not pass to the next candidate."""
    st.button(
        "★ Starred" if starred else "☆ Star",
        key="star",
        type="primary" if starred else "secondary",
        on_click=_edit,
        args=[items, lambda own: {"starred": not starred and own is items[-1]}],
        width=104,
    )


def _tags(review: Review, items: Sequence[_RunItem], tags: Sequence[str]) -> None:
    def retag(typed: Sequence[str]) -> None:
        chosen = [*dict.fromkeys(filter(None, (one_line(tag).strip() for tag in typed)))]

        def of(own: _RunItem) -> dict[str, Any]:
            new = [tag for tag in chosen if tag not in tags] if own is items[-1] else []
            return {"tags": (*(tag for tag in own.marks.tags if tag in chosen), *new)}

        _edit(items, of)

    state.bound(
        st.multiselect,
        "Tags",
        sorted({tag for marks in review.marks.values() for tag in marks.tags}),
        key=f"tags of {items[-1].key}",
        value=[*tags],
        apply=retag,
        accept_new_options=True,
        placeholder="Add a tag",
        label_visibility="collapsed",
        width=240,
    )


def _comment(item: _RunItem) -> None:
    state.bound(
        st.text_input,
        "Comment",
        key=f"comment on {item.side} {item.key}",
        value=item.marks.comment,
        apply=lambda new: _edit([item], lambda _: {"comment": new.strip()}),
        placeholder="Add a comment",
        label_visibility="collapsed",
        max_chars=2_000,
    )


def _grades(review: Review, items: Sequence[_RunItem], row: Row, number: int) -> None:
    scores = [[*gradable(own.run, own.side, review.comparison, row, number)] for own in items]
    if not any(scores):
        return
    with st.popover("Check the grade"), st.container(width=340):
        show.say("Give the right grade. Giving the same one confirms it.", kind="quiet")
        for item, own in zip(items, scores, strict=True):
            if own:
                _grade(item, row, _attempt(item, row, own))


def _attempt(item: _RunItem, row: Row, scores: Sequence[Gradable]) -> Gradable:
    if len(scores) == 1:
        return scores[0]
    names = [
        f"Repeat {own.repeat or own.attempt + 1}: {item_score(row, own.given)}" for own in scores
    ]
    labels = show.unique_labels(range(len(scores)), names)
    label, key = f"The {ROLES[item.side]}’s repeat", f"attempt at {item.side} {item.key}"
    return scores[st.selectbox(label, labels, format_func=labels.__getitem__, key=key)]


def _grade(item: _RunItem, row: Row, score: Gradable) -> None:
    def regrade(right: float | None) -> None:
        grade = (
            None if right is None else Grade(score.metric, score.attempt, score.given, float(right))
        )
        edit = partial(
            Annotation.with_grade, metric=score.metric, attempt=score.attempt, grade=grade
        )
        state.change(partial(marking.annotate, run=item.run, key=item.key, edit=edit))

    known = {(own.metric, own.attempt): own.right for own in item.marks.grades}
    shared: dict[str, Any] = {
        "key": f"grade of {item.side} {item.key} {score.metric} {score.attempt}",
        "value": known.get((score.metric, score.attempt)),
        "apply": regrade,
    }
    is_binary = row.kind == "pass_fail"
    given = item_score(row, score.given) if is_binary or score.given is None else f"{score.given:g}"
    label = markdown(f"{ROLES[item.side].capitalize()} (given: {given})")
    if is_binary:
        state.bound(
            st.segmented_control, label, [1.0, 0.0], format_func=partial(item_score, row), **shared
        )
    else:
        low, high = map(float, row.scale.bounds or (-LARGEST_SCORE, LARGEST_SCORE))
        hint = row.scale.range if row.scale.bounds else None
        state.bound(st.number_input, label, low, high, format="%g", placeholder=hint, **shared)
