"""A comparison from typed counts, for people who have only "412 of 500"."""

import streamlit as st

from evalstats.errors import InputError
from evalstats.model.run import DEFAULT_TASK
from evalstats.readers.tables.totals import run_from_counts
from evalstats.ui import state
from evalstats.workspace.runs import load_runs
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import SIDES, Workspace


def counts_form() -> None:
    with st.form("counts", border=False):
        counts = []
        for side in SIDES:
            name = f"{side.capitalize()} passed"
            counts.append((_count(name, f"{side} passed"), _count("out of", f"{side} total")))
        st.caption("For several tasks, upload a table with task, passed and total columns.")
        submitted = st.form_submit_button("Compare the counts", type="primary", width="stretch")
    if submitted:
        state.change(lambda space: _with_counts(space, counts))
        st.rerun()


def _count(label: str, key: str) -> float | None:
    # A box for whole numbers would cut a rate of 88.6 to a count of 88, where it must be refused.
    return st.number_input(label, 0.0, value=None, step=1.0, format="%.15g", key=key)


def _with_counts(space: Workspace, counts: list[tuple[float | None, float | None]]) -> Workspace:
    runs = []
    for side, (passed, total) in zip(SIDES, counts, strict=True):
        if passed is None or total is None:
            raise InputError(
                f"The {side} lacks a count. Fill in how many passed, and out of how many."
            )
        runs.append(run_from_counts(side, {DEFAULT_TASK: (passed, total)}))
    return load_runs(space, 0, Upload(tuple(runs)))
