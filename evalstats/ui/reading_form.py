"""The choices about a file as a whole, and the card of a file that could not be read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

import streamlit as st

from evalstats.literal import markdown
from evalstats.model.vocabulary.cells import likely_number
from evalstats.readers.options import SHARED_ROLES, ReadOptions
from evalstats.readers.tables.wide import possible_runs
from evalstats.readers.unclear import UnclearTableError
from evalstats.report.text import words
from evalstats.ui import show, state

MOST_LINES = 30
_WIDTHS = (2.3, 5, 2.2)
_ROLES = {"": "Let evalstats guess", "score": "Score", **words.ROLES}
_MARKS = {None: "Guess", ".": "Point: 0.5", ",": "Comma: 0,5"}


def unread_card(
    table: UnclearTableError, options: ReadOptions, read: Callable[[ReadOptions], None]
) -> None:
    """Show the first cells of a table that was refused. Each choice tries to `read` it again."""
    if table.words:
        known = dict(options.score_words)
        new = {word: None if known else likely_number(word) for word in table.words}
        if numbers := numbers_form("attempt", {**new, **known}, "", table.headers):
            read(replace(options, score_words=tuple(numbers.items())))
            st.rerun()

    def choose(header: str, role: str) -> None:
        kept = [pair for pair in options.columns if pair[1] != header]
        kept = [pair for pair in kept if pair[0] != role or (role in SHARED_ROLES and pair[1])]
        read(replace(options, columns=(*kept, (role, header)) if role else (*kept,)))

    if table.headers:
        headings = ("Column", "Begins with", "Use it as")
        for cell, heading in zip(st.columns(_WIDTHS), headings, strict=True):
            cell.caption(heading)
    for position in some_of(table.headers):
        header, cells = table.headers[position], (row[position] for row in table.preview)
        name, values, use = st.columns(_WIDTHS, vertical_alignment="center")
        with name:
            show.say(header)
        with values:
            show.say(words.excerpt(", ".join(dict.fromkeys(filter(None, cells))), 60))
        with use:
            state.bind(
                st.selectbox,
                f"Read {markdown(header)} as",
                _ROLES,
                key=f"attempt use {position}",
                value=next((role for role, other in options.columns if other == header), ""),
                apply=partial(choose, header),
                format_func=_ROLES.__getitem__,
                label_visibility="collapsed",
            )
    file_form("attempt", table.headers, options, read)


def some_of(names: Sequence[str]) -> list[int]:
    """The positions of the columns to show: as many as fit, and any other that the user picks."""
    labels = show.unique_labels(range(len(names)), names)
    shown, rest = [*labels][:MOST_LINES], [*labels][MOST_LINES:]
    if not rest:
        return shown
    other = st.selectbox("Another column", rest, None, format_func=labels.__getitem__, width=420)
    return shown if other is None else [other, *shown]


def numbers_form(
    key: str, numbers: Mapping[str, float | None], hint: str = "", headers: Sequence[str] = ()
) -> dict[str, float] | None:
    """Ask for each word's number. Returns those that were given, on the run that submits them.

    A word may begin with one of the `headers`, or a wide table's measure, and a slash.
    """

    def label(word: str) -> str:
        column, slash, rest = word.rpartition("/")
        is_of_column = slash and any(column in header for header in headers)
        return f"“{rest or 'blank'}” in {column}" if is_of_column else f"“{word or 'blank'}”"

    with st.form(f"{key}-{hash((*numbers.items(),))}", border=False):
        show.say(hint, kind="quiet")
        given = {
            word: cell.number_input(
                markdown(f"The number for {label(word)}"), value=number, format="%g", step=1.0
            )
            for cell, (word, number) in zip(cycle(st.columns(3)), numbers.items())
        }
        if not st.form_submit_button("Use these numbers", type="primary"):
            return None
    return {word: number for word, number in given.items() if number is not None}


def file_form(
    key: str, headers: Sequence[str], options: ReadOptions, read: Callable[[ReadOptions], None]
) -> None:
    """Offer the questions about a file as a whole, whose answers try to `read` it again."""

    def ask() -> None:
        if answered := _file_options(key, headers, options):
            read(answered)
            st.rerun()

    show.folded("Runs side by side, header row, sheet and more", ask, key=f"file {key}")


def _file_options(key: str, headers: Sequence[str], options: ReadOptions) -> ReadOptions | None:
    """The form, which gives the file's options on the run that submits them."""
    with st.form(f"{key}-{hash((tuple(headers), options))}", border=False):
        first, second = st.columns(2)
        runs = first.multiselect(
            "Runs to take, baseline first",
            [*dict.fromkeys([*options.runs, *possible_runs(headers), *headers])],
            options.runs,
            accept_new_options=True,
            placeholder="All of them",
            help=(
                "Choose the columns that each hold one run’s scores, or type the names of runs or"
                " sheets."
            ),
        )
        unscored = second.text_input(
            "Words that mean “no score”",
            ", ".join(options.unscored_words),
            placeholder="Such as ERROR, n/a",
        )
        cells = st.columns(4)
        answers: dict[str, Any] = {
            "runs": runs,
            "unscored_words": filter(None, map(str.strip, unscored.split(","))),
            "header_row": cells[0].number_input(
                "Header row", 1, value=options.header_row, placeholder="Guess"
            ),
            "decimal": cells[1].selectbox(
                "Decimal mark",
                _MARKS,
                [*_MARKS].index(options.decimal),
                format_func=_MARKS.__getitem__,
            ),
            "sheet": cells[2].text_input("Only this sheet", options.sheet or "") or None,
            "total": cells[3].number_input(
                "Items in all",
                1,
                value=options.total,
                help="For a report that lists only some items, as SWE-bench’s can.",
            ),
        }
        if not st.form_submit_button("Read with these choices", type="primary"):
            return None
    return replace(options, **answers)  # An option that the form lacks keeps its value.
