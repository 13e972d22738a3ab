"""The sidebar: where runs come in, and which two are compared."""

from functools import partial

import streamlit as st

from evalstats.notes import counted
from evalstats.report.text import words
from evalstats.ui import counts, loading, settings, show, state, uploads
from evalstats.workspace.workspace import SIDES, Workspace

_HELP = {
    "baseline": (
        "The run to beat. Drop a results table, a harness’s files or a zip; or one file with both"
        " runs; or a saved review. Select all of a run’s files together, since each drop replaces"
        " the last."
    ),
    "candidate": "The new model or prompt. Leave this empty if one file holds both runs.",
}


def sidebar() -> None:
    st.header("evalstats")
    kind = st.segmented_control(
        "Load from",
        ["Files", "Folders", "Counts"],
        default="Files",
        required=True,
        key="load from",
        label_visibility="collapsed",
        width="stretch",
    )
    space = state.workspace()
    if kind == "Counts":
        counts.counts_form()
    else:
        for side, role in enumerate(SIDES):
            uploads.drop_zone(
                f"**{role.capitalize()}**",
                role,
                partial(loading.receive, side),
                folder=kind == "Folders",
                help=_HELP[role],
            )
            _chosen_run(space, side)
    st.button(
        "Swap baseline and candidate",
        on_click=state.change,
        args=[Workspace.swapped],
        disabled=not any(space.chosen),
        width="stretch",
    )
    if space.ready:
        with st.expander("Settings"):
            settings.settings()


def _chosen_run(space: Workspace, side: int) -> None:
    run, runs = space.chosen[side], space.runs
    if any(upload and len(upload.runs) > 1 for upload in space.uploads):
        labels = show.labelled(range(len(runs)), [own.name for own in runs])
        state.bound(
            st.selectbox,
            f"{SIDES[side].capitalize()} run",
            labels,
            key=f"{SIDES[side]} run",
            value=run and runs.index(run),
            apply=lambda n: state.change(
                lambda space: space if n is None else space.choosing(side, runs[n])
            ),
            format_func=labels.__getitem__,
            placeholder=f"Choose one of {counted(len(runs), 'run')}",
            label_visibility="collapsed",
        )
    elif run:
        origin = "synthetic sample" if space.review.synthetic else words.format_name(run)
        show.say(f"✓ {run.name} ({origin})", kind="quiet")
