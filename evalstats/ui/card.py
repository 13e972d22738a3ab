"""The card that shows what was read, and lets a person say the rest.

It stands above a verdict while anything is open, and on the Data page always.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from typing import Any, Self

import streamlit as st

from evalstats.analysis.column_table import Column, ColumnTable, runs_within
from evalstats.analysis.scale import USUAL_BOUNDS, Bounds
from evalstats.errors import InputError
from evalstats.literal import markdown
from evalstats.model.assumption import Assumption
from evalstats.model.notes import counted, listed
from evalstats.model.run import STATED
from evalstats.model.vocabulary.cells import likely_number
from evalstats.model.vocabulary.runs import candidate_lead
from evalstats.readers.grids.numbers import is_score
from evalstats.readers.tables.wide import is_familiar
from evalstats.report.exhibits import columns as wording
from evalstats.report.exhibits.columns import USES, Result
from evalstats.ui import loading, reading_form, show, state, uploads
from evalstats.workspace import reading
from evalstats.workspace.columns import SCORE_USES, with_use
from evalstats.workspace.workspace import SIDES, Workspace

_IN_VIEW = 6
"""Columns above a verdict, which must stay on the screen. The others are folded away."""
_MOST_QUESTIONS = 3
_NEITHER = "neither"
_UNBOUNDED = "No fixed range"
_USES_HELP = (
    "Every score counts in the verdict. If you name a main score, it leads the verdict, and the"
    " others only must not slip. Times and costs are shown beside the verdict."
)
_EDITING, _NUMBERING = "card edited", "card numbering"
"""Keys of the session: the files whose card is in use, and the column that awaits numbers."""


def above_verdict(result: Result) -> None:
    """Show the card if anything is open. Once it is used, it stays until it "looks right"."""
    with st.container():  # One place, with or without a card.
        in_use = st.session_state.get(_EDITING) == _files()
        if in_use or wording.open_assumptions(result):
            _Card.of(result, every_column=False).show()


def every_column(result: Result | None) -> None:
    """Show the card with all its columns. Without a result, it is of the runs as they were read."""
    _Card.of(result, every_column=True).show()


def runs_side_by_side() -> None:
    """Offer the runs that a lone table may hold, in its columns or in a column's cells."""
    space = state.workspace()
    upload = space.uploads[0]
    scored = [header for header, role in upload.runs[0].reading.columns if role == "score"]
    # A column whose direction the team has stated is one of its metrics.
    stated = {*space.choices.settings.lower_is_better, *space.choices.settings.higher_is_better}
    scored = [header for header in scored if header not in stated]
    ways = space.memo(runs_within, upload.runs[0])
    names = [*dict.fromkeys(chain(*ways, scored))]
    if not (upload.sources and upload.headers) or len(names) < 2:
        return

    def read_as(*runs: str) -> None:
        roles = tuple(pair for pair in upload.options.columns if pair[0] != "score")
        loading.correct_reading(0, replace(upload.options, columns=roles, runs=runs))
        st.session_state.arriving = True  # Three or more then open as a ranking.

    def read_pair() -> None:
        pair = [st.session_state[f"column of {side}"] for side in SIDES]
        if all(pair) and pair[0] != pair[1]:
            read_as(*pair)

    with st.container(border=True):
        st.markdown("**Are the runs side by side?**")
        unfamiliar = [name for name in scored if not is_familiar(name)]
        for number, way in enumerate(ways or [unfamiliar]):
            runs, label = way, f"Yes: rank {listed(way)}"
            if len(way) == 2:
                runs = way[::-1] if candidate_lead(*way) > 0 else way
                label = f"Yes: {runs[0]} is the baseline, and {runs[1]} the candidate"
            if len(runs) > 1:
                st.button(markdown(label), f"runs {number}", on_click=read_as, args=runs)
        for cell, side in zip(st.columns(2), SIDES, strict=True):
            label, key = f"The {side}’s column", f"column of {side}"
            cell.selectbox(label, names, None, key=key, on_change=read_pair)


@dataclass(frozen=True)
class _Card:
    table: ColumnTable
    result: Result | None
    every_column: bool

    @classmethod
    def of(cls, result: Result | None, *, every_column: bool) -> Self:
        space = state.workspace()
        if result:
            table = space.memo(wording.table_of, result)
        else:
            runs = tuple(space.screened_runs or space.runs)
            table = space.memo(ColumnTable.of, runs, space.choices.settings)
        return cls(table, result, every_column)

    @property
    def assumptions(self) -> list[Assumption]:
        return wording.open_assumptions(self.result) if self.result else []

    @property
    def widths(self) -> list[float]:
        """Of the cells of text, which are one element for speed, and of the three controls."""
        return [4.4 + 1.35 * len(wording.mean_headers(self.names)), 2.2, 2.7, 0.9]

    @property
    def names(self) -> list[str]:
        space = state.workspace()
        if space.compared and self.result is space.compared.comparison:
            return [*space.compared.run_names]
        return [run.shown_name for run in self.table.runs]

    def show(self) -> None:
        columns = self.table.columns
        if self.every_column:
            in_view = wording.by_importance(columns)[: reading_form.MOST_LINES]
        else:
            if not any(run.reading.headers for run in self.table.runs):  # A harness's metrics.
                columns = tuple(column for column in columns if column.is_open)
            telling = (
                column
                for column in columns
                if column.is_open or column.role in ("score", "cost") or column.evidence == STATED
            )
            in_view = wording.by_importance(telling)[:_IN_VIEW]
        first = {column.name for column in in_view}
        subjects = {subject for column in columns for subject in (column.name, *column.headers)}
        with st.container(key="card", border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown("**Is this right?**", width="content")
                show.say(wording.rows_line(self.table.runs), kind="quiet")
            general = [q for q in self.assumptions if q.matters and q.subject not in subjects]
            for number, question in enumerate(general[:_MOST_QUESTIONS]):
                with st.container(key=f"open-question-{number}"):
                    _ask(question, f"general {number}")
            if columns:
                self._headings()
            for column in (column for column in columns if column.name in first):
                self._line(column)
            rest = [column for column in columns if column.name not in first]
            if rest and st.toggle(f"Show {counted(len(rest), 'more column')}", key="card more"):
                for position in reading_form.some_of([column.name for column in rest]):
                    self._line(rest[position])
            if self.assumptions or not self.every_column:
                self._confirmation()

    def _headings(self) -> None:
        headings = ("Column", "Looks like", *wording.mean_headers(self.names))
        texts, use, better, _ = st.columns(self.widths, vertical_alignment="bottom")
        with texts:
            show.part("card_cells", headings, quiet=True)
        use.caption("Use it as", help=_USES_HELP)
        better.caption("Better is")

    def _line(self, column: Column) -> None:
        number = [other.name for other in self.table.columns].index(column.name)
        means = wording.mean_texts(column, len(self.table.runs))
        with st.container(key=f"{'open' if column.questions else 'settled'}-column-{number}"):
            texts, use, better, scale = st.columns(self.widths, vertical_alignment="center")
            with texts:
                show.part("card_cells", (column.name, wording.looks_like(column), *means))
            with use:
                self._use(column, number)
            with better:
                self._direction(column, number)
            if column.role == "score" and self.result:
                with scale.popover("Scale", type="tertiary"):
                    self._bounds(column, number)
                    if column.numbers:
                        self._numbers(column, self._use_of(column), f"numbers {number}")
            name, wanted_use = st.session_state.get(_NUMBERING, (None, None))
            if name == column.name:
                self._numbers(column, wanted_use, f"first numbers {number}")
            for place, question in enumerate(column.questions):
                if _is_about_direction(question, column):
                    show.say(_direction_prompt(column), kind="quiet")
                else:
                    _ask(question, f"{number} {place}")
            if column.is_open and not column.questions:
                show.say("That this way is better is only a guess.", kind="quiet")

    def _use_of(self, column: Column) -> str:
        return wording.use_of(column, state.workspace().choices.settings)

    def _use(self, column: Column, number: int) -> None:
        current = self._use_of(column)
        unfit = ("text", "score" if state.workspace().choices.settings.primary else "")
        offered = USES if column.headers else (*SCORE_USES, "ignored")
        uses = [use for use in offered if use == current or use not in unfit]
        if current == "text":  # The menu shows only its first few lines.
            uses.sort(key=lambda use: use not in ("text", "input", "output", "expected", "item"))

        def choose(use: str) -> None:
            st.session_state.pop(_NUMBERING, None)
            if use in SCORE_USES and column.values and not (column.metric or _are_numbers(column)):
                st.session_state[_NUMBERING] = (column.name, use)
            else:
                self._set(column, use)

        name, wanted_use = st.session_state.get(_NUMBERING, (None, None))
        state.bind(
            st.selectbox,
            f"Use {markdown(column.name)} as",
            uses if current in uses else [current, *uses],
            key=f"use {number}",
            value=wanted_use if name == column.name and wanted_use in uses else current,
            apply=choose,
            format_func=lambda use: USES.get(use, use),
            label_visibility="collapsed",
        )

    def _direction(self, column: Column, number: int) -> None:
        """The "Better is" control, which also answers whether an open column counts."""
        asked = [q for q in column.questions if _is_about_direction(q, column)]
        higher = wording.higher_is_better(column)
        if higher is None and not asked:
            return
        labels: dict[Any, str] = {**wording.directions(column)}
        if any("ignored" in answer.choices for question in asked for answer in question.answers):
            labels[_NEITHER] = "Neither"

        def choose(choice: bool | str) -> None:
            if choice == _NEITHER:
                self._set(column, "ignored")
            elif column.role in ("score", "cost"):
                way = {f"{'higher' if choice else 'lower'}_is_better": [column.name]}
                self._edit(lambda space: _with_setting(space, way))
            else:
                pair = None if column.metric else wording.two_words(column)
                numbers = pair and dict(zip(pair, (1.0, 0.0), strict=True))
                self._set(column, "score", higher_is_better=bool(choice), numbers=numbers)

        state.bind(
            st.segmented_control,
            f"Better in {markdown(column.name)}",
            [*labels],
            key=f"better {number}",
            value=higher,
            apply=choose,
            required=True,
            wrap=True,
            format_func=lambda choice: markdown(labels[choice]),
            label_visibility="collapsed",
        )

    def _numbers(self, column: Column, use: str, key: str) -> None:
        """Ask for the number of each word of a column. A word that is left blank has no score."""
        known = {word: column.numbers.get(word) for word in column.values}
        guesses = known if column.numbers else {word: likely_number(word) for word in known}
        hint = "" if column.numbers else "Give each word a number, and the best one the highest."
        if numbers := reading_form.numbers_form(key, guesses, hint):
            self._set(
                column, use, numbers=numbers, higher_is_better=None if column.numbers else True
            )
            if "problem" not in st.session_state:
                st.session_state.pop(_NUMBERING, None)
            st.rerun()

    def _bounds(self, column: Column, number: int) -> None:
        assert self.result is not None
        ranges = wording.ranges_of(column, self.result)
        is_given = column.name in self.result.settings.bounds
        usual = "As guessed" if is_given else "Varies by task"
        current = _range_text(*ranges) if len(ranges) == 1 else usual
        others = [*map(_range_text, USUAL_BOUNDS), _UNBOUNDED, *([usual] if is_given else [])]
        state.bind(
            st.selectbox,
            f"Possible scores of {markdown(column.name)}",
            [*dict.fromkeys([current, *others])],
            key=f"bounds {number}",
            value=current,
            apply=lambda text: self._edit(
                partial(_with_bounds, metric=column.name, text=text, guess=usual)
            ),
            accept_new_options=True,
        )

    def _confirmation(self) -> None:
        """The button that accepts every guess. It waits for those that could hide a loss."""
        guesses = self.assumptions
        waiting = [q for q in guesses if q.matters and (q.decisive or q.status == "doubted")]

        def accept() -> None:
            answers = [guess.answers[0] for guess in guesses]
            state.try_step(partial(reduce, reading.apply_answer, answers))
            for key in (_EDITING, _NUMBERING):
                st.session_state.pop(key, None)

        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Looks right", type="primary", on_click=accept, disabled=bool(waiting))
            kept = "Your choices are kept, also for the next file with these columns."
            show.say("First answer what is in yellow." if waiting else kept, kind="quiet")

    def _edit(self, step: state.Step) -> None:
        """Take a step, and keep the card in view so that its effect can be seen."""
        state.try_step(step)
        if not self.every_column:
            st.session_state[_EDITING] = _files()

    def _set(self, column: Column, use: str, **details: Any) -> None:
        with uploads.progress_bar() as report:
            self._edit(
                partial(
                    with_use,
                    table=self.table,
                    name=column.name,
                    use=use,
                    progress=report,
                    **details,
                )
            )


def _files() -> set[object]:
    return {file for upload in state.workspace().uploads_in_use for file in upload.files}


def _ask(question: Assumption, key: str) -> None:
    """Show a question that no control of a column answers, with a button for each answer."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{markdown(question.question)}**", width="content")
        for place, answer in enumerate(question.answers):
            label, key_of_answer = markdown(answer.label), f"answer {key} {place}"
            st.button(label, key_of_answer, on_click=loading.apply_answer, args=[answer])


def _is_about_direction(question: Assumption, column: Column) -> bool:
    if question.code == "two_values":
        return wording.two_words(column) is not None
    return question.code == "direction" or (question.code == "left_out" and bool(column.metric))


def _direction_prompt(column: Column) -> str:
    ways = " or ".join(wording.directions(column).values())
    ways = ways if wording.two_words(column) else ways.lower()
    if column.role == "score":
        return f"Which is better here: {ways}? The verdict depends on it."
    return f"This changed, and does not count yet. Which is better here: {ways}?"


def _are_numbers(column: Column) -> bool:
    return all(map(is_score, filter(None, column.values)))


def _with_setting(space: Workspace, choices: Mapping[str, Sequence[str]]) -> Workspace:
    return space.with_choices(settings=space.choices.settings.with_choices(choices))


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
