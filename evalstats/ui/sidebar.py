"""The sidebar: where runs come in, and which two are compared."""

from functools import partial

import streamlit as st

from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.report.text import words
from evalstats.ui import counts, loading, names, settings, show, state, uploads
from evalstats.workspace import runs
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
        args=[runs.swap_runs],
        disabled=not any(space.chosen),
        width="stretch",
    )
    st.button(
        "Undo",
        icon=":material/undo:",
        on_click=state.undo,
        disabled=not state.history(),
        width="stretch",
    )
    has_spare = _has_spare_runs(space)
    with st.expander(f"All runs ({len(space.runs):,})" if has_spare else "More runs"):
        uploads.drop_zone(
            "Add runs",
            "more",
            partial(loading.receive, None),
            folder=kind == "Folders",
            help="Any number, beside those that are loaded, to rank or to follow over time.",
        )
        if has_spare:
            _edit_run(space)
    if len(space.runs) > 1:
        with st.expander("Settings"):
            settings.settings()


def _has_spare_runs(space: Workspace) -> bool:
    return any(run not in space.chosen for run in space.runs)


def _labels(space: Workspace) -> dict[int, str]:
    return show.unique_labels(range(len(space.runs)), [*map(space.name_of, space.runs)])


def _chosen_run(space: Workspace, side: int) -> None:
    run, held = space.chosen[side], space.runs
    if _has_spare_runs(space) or any(len(upload.runs) > 1 for upload in space.uploads):
        labels = _labels(space)
        state.bound(
            st.selectbox,
            f"{SIDES[side].capitalize()} run",
            labels,
            key=f"{SIDES[side]} run",
            value=run and held.index(run),
            apply=lambda n: None if n is None else _choose(side, held[n]),
            format_func=labels.__getitem__,
            placeholder=f"Choose one of {counted(len(held), 'run')}",
            label_visibility="collapsed",
        )
    elif run:
        origin = "synthetic sample" if space.synthetic else words.format_name(run)
        show.say(f"✓ {space.name_of(run)} ({origin})", kind="quiet")


def _choose(side: int, run: Run) -> None:
    state.change(lambda space: runs.choose_run(space, side, run))
    st.session_state.chose_candidate = side == 1


def _edit_run(space: Workspace) -> None:
    labels = _labels(space)
    spare = next(number for number, run in enumerate(space.runs) if run not in space.chosen)
    number = state.lasting(
        st.selectbox, "Run", labels, key="edited run", usual=spare, format_func=labels.__getitem__
    )
    run = space.runs[number]
    names.run_name("Your name for it", run, key="run name")
    _removal("Remove it", run)
    if len(together := space.uploads[space.upload_of(run)].runs) > 1:
        _removal(f"Remove all {len(together):,} loaded with it", *together)


def _removal(label: str, *some: Run) -> None:
    st.button(
        label,
        on_click=state.change,
        args=[lambda space: runs.remove_runs(space, *some)],
        width="stretch",
    )
