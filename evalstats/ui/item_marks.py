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
from evalstats.report.text.annotations import corrections_phrase
from evalstats.report.text.words import item_score
from evalstats.review import Review
from evalstats.review.annotations import (
    Annotation,
    Gradable,
    Grade,
    ItemKey,
    ItemMarks,
    gradable_scores,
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

    def annotate(self, space: Workspace, **changes: Any) -> Workspace:
        return marking.annotate(space, self.run, self.key, partial(replace, **changes))


def mark_controls(review: Review, line: pd.Series) -> None:
    """Show the star, tags, comment and grades of one line of `review.items`."""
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
        commented = [item for item in items if item.marks.comment] or items[-1:]
        for item in commented:
            _comment(item)
        _grades(review, items, review.comparison.rows[line["row"]], number)
        wrong_question([(item.run, item.key) for item in items], wrong=marks.wrong_question)


def wrong_question(places: Sequence[tuple[Run, ItemKey]], *, wrong: bool) -> None:
    """Show the mark that a question is wrong. `places` are its keys in one run or more."""

    def step(space: Workspace, new: bool) -> Workspace:
        for run, key in places:
            space = marking.mark_question(space, run, key, wrong=new)
        return space

    state.bind(
        st.checkbox,
        "The question is wrong",
        key=f"wrong question {places[-1][1]}",
        value=wrong,
        apply=lambda new: state.try_step(partial(step, new=new)),
        help="It, or its expected answer, is at fault. The mark applies to every run.",
    )


def regrading_section(review: Review) -> None:
    """What the corrections make of the verdict, and the choice to decide on them."""
    if review.regrading and (exhibit := regrading_exhibit(review)):
        st.header(exhibit.title)
        show.table(exhibit, "regrading", heading=False, export=True)
        corrections_toggle(f"Decide {corrections_phrase(review.regrading)}")


def corrections_toggle(label: str) -> None:
    """Show the choice to decide on corrected grades, and without the wrong questions."""
    state.bind(
        st.toggle,
        label,
        key="use corrected",
        value=state.workspace().choices.use_corrected,
        apply=lambda new: state.set_choices(use_corrected=new),
    )


def _edit(items: Sequence[_RunItem], changes: Callable[[_RunItem], dict[str, Any]]) -> None:
    """Change the example's marks in each run, as one step."""

    def step(space: Workspace) -> Workspace:
        for item in items:
            space = item.annotate(space, **changes(item))
        return space

    state.try_step(step)


def _star(items: Sequence[_RunItem], *, starred: bool) -> None:
    """A new star or tag is the candidate's, and so does not pass to the next candidate."""
    st.button(
        "★ Starred" if starred else "☆ Star",
        key="star",
        type="primary" if starred else "secondary",
        on_click=_edit,
        args=[items, lambda item: {"starred": not starred and item is items[-1]}],
        width=104,
    )


def _tags(review: Review, items: Sequence[_RunItem], tags: Sequence[str]) -> None:
    def retag(typed: Sequence[str]) -> None:
        chosen = [*dict.fromkeys(filter(None, (one_line(tag).strip() for tag in typed)))]

        def tags_of(item: _RunItem) -> dict[str, Any]:
            new = [tag for tag in chosen if tag not in tags] if item is items[-1] else []
            return {"tags": (*(tag for tag in item.marks.tags if tag in chosen), *new)}

        _edit(items, tags_of)

    state.bind(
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
    state.bind(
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
    scores = [
        [*gradable_scores(item.run, item.side, review.comparison, row, number)] for item in items
    ]
    if not any(scores):
        return
    with st.popover("Check the grade"), st.container(width=340):
        show.say("Give the right grade. Giving the same one confirms it.", kind="quiet")
        for item, attempts in zip(items, scores, strict=True):
            if attempts:
                _grade(item, row, _attempt(item, row, attempts))


def _attempt(item: _RunItem, row: Row, scores: Sequence[Gradable]) -> Gradable:
    if len(scores) == 1:
        return scores[0]
    names = [
        f"Repeat {score.repeat or score.attempt + 1}: {item_score(row, score.given)}"
        for score in scores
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
        state.try_step(partial(marking.annotate, run=item.run, key=item.key, edit=edit))

    known = {(grade.metric, grade.attempt): grade.right for grade in item.marks.grades}
    shared: dict[str, Any] = {
        "key": f"grade of {item.side} {item.key} {score.metric} {score.attempt}",
        "value": known.get((score.metric, score.attempt)),
        "apply": regrade,
    }
    is_binary = row.kind == "pass_fail"
    given = item_score(row, score.given) if is_binary or score.given is None else f"{score.given:g}"
    label = markdown(f"{ROLES[item.side].capitalize()} (given: {given})")
    if is_binary:
        state.bind(
            st.segmented_control, label, [1.0, 0.0], format_func=partial(item_score, row), **shared
        )
    else:
        low, high = map(float, row.scale.bounds or (-LARGEST_SCORE, LARGEST_SCORE))
        hint = row.scale.range if row.scale.bounds else None
        state.bind(st.number_input, label, low, high, format="%g", placeholder=hint, **shared)
