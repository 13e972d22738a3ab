"""The questions about how to read a file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import streamlit as st

from evalstats.literal import markdown
from evalstats.readers.options import ROLES, SHARED_ROLES, ReadOptions
from evalstats.report.text import words

_USUAL = ("item", "task", "run", "input", "output", "expected")
_GUESS, _NONE = "(let evalstats guess)", "(no column)"
_MARKS = {None: "Guess", ".": "Point: 0.5", ",": "Comma: 0,5"}


def reading_form(
    key: str, headers: Sequence[str], options: ReadOptions, grades: Sequence[str] = ()
) -> ReadOptions | None:
    """Show the form for how to read a file. Returns its options on the run that submits it.

    Only a table has `headers`. `grades` are words that may need a number each.
    """
    columns: dict[str, Sequence[str] | None] = {
        role: chosen for role in ("cost", "group") if (chosen := options.headers_for(role))
    }
    with st.form(f"{key}-{hash((tuple(headers), options))}", border=False):
        score_words = _numbers_for([*dict.fromkeys([*dict(options.score_words), *grades])], options)
        first, second, third = st.columns(3)
        scored = [name for name in options.headers_for("score") or () if name in headers]
        if headers and (
            scores := first.multiselect(
                "Score columns", headers, scored, help=ROLES["score"], placeholder=_GUESS
            )
        ):
            columns["score"] = scores
        runs = (second if headers else first).multiselect(
            (
                "Or a column for each run, baseline first"
                if headers
                else "Runs to take, baseline first"
            ),
            [*dict.fromkeys([*options.runs, *headers])],
            options.runs,
            accept_new_options=True,
            placeholder="None" if headers else "All of them",
            help=(
                "Choose the columns that each hold one run’s scores, or type the names of runs or"
                " sheets."
            ),
        )
        unscored = (third if headers else second).text_input(
            "Words that mean “no score”",
            ", ".join(options.unscored_words),
            placeholder="Such as ERROR, n/a",
        )
        if headers:
            columns |= _roles(_USUAL, headers, options)
        with st.expander("More choices") if headers else st.container():
            if headers:
                columns |= _roles(
                    [role for role in ROLES if role not in (*_USUAL, *SHARED_ROLES)],
                    headers,
                    options,
                )
            cells = st.columns(4)
            header_row = cells[0].number_input(
                "Header row", 1, value=options.header_row, placeholder="Guess"
            )
            decimal = cells[1].selectbox(
                "Decimal mark",
                _MARKS,
                [*_MARKS].index(options.decimal),
                format_func=_MARKS.__getitem__,
            )
            sheet = cells[2].text_input("Only this sheet", options.sheet or "")
            total = cells[3].number_input(
                "Items in all",
                1,
                value=options.total,
                help="For a report that lists only some items, as SWE-bench’s can.",
            )
        if not st.form_submit_button("Read with these choices", type="primary"):
            return None
    answers: dict[str, Any] = {
        "columns": columns,
        "runs": runs,
        "total": total,
        "decimal": decimal,
        "sheet": sheet or None,
        "header_row": header_row,
        "unscored_words": filter(None, map(str.strip, unscored.split(","))),
        "score_words": score_words,
    }
    return replace(options, **answers)  # An option that the form lacks keeps its value.


def _numbers_for(grades: Sequence[str], options: ReadOptions) -> dict[str, float]:
    known, numbers = dict(options.score_words), {}
    for cell, word in zip(cycle(st.columns(4) if grades else ()), grades):
        number = cell.number_input(
            f"The number for “{markdown(word)}”", value=known.get(word), format="%g", step=1.0
        )
        if number is not None:
            numbers[word] = number
    return numbers


def _roles(
    roles: Sequence[str], headers: Sequence[str], options: ReadOptions
) -> dict[str, Sequence[str] | None]:
    choices, columns = [_GUESS, _NONE, *headers], {}
    cells = st.columns(3)
    for number, role in enumerate(roles):
        stated = options.headers_for(role)
        current = _GUESS if stated is None else stated[0] if stated else _NONE
        index = choices.index(current) if current in choices else 0
        choice = cells[number % 3].selectbox(words.ROLES[role], choices, index, help=ROLES[role])
        if choice != _GUESS:
            columns[role] = None if choice == _NONE else [choice]
    return dict(columns)
