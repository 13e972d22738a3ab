"""The sidebar: where runs come in, and which two are compared."""

from functools import partial

import streamlit as st

from evalstats.model.notes import counted, listed
from evalstats.model.run import Run
from evalstats.report.text import words
from evalstats.ui import loading, settings, show, state, uploads
from evalstats.ui.chart_edits import run_name
from evalstats.workspace import runs
from evalstats.workspace.ratings import name_of
from evalstats.workspace.workspace import SIDES, Workspace


def sidebar() -> None:
    """Show the place to drop or paste, what has each role, Swap, Undo and the settings."""
    st.header("evalstats")
    with st.container(key="intake"):
        uploads.drop_zone("Drop your results here", "files", loading.receive, folders=True)
        _paste_box()
    space = state.workspace()
    for side in range(len(SIDES)):
        _chosen_run(space, side)
    for role, names in _other_roles(space).items():
        if names:
            show.part("role", role, listed(names, most=2))
    with st.container(horizontal=True):
        if any(space.chosen):
            swap = [runs.swap_runs]
            st.button("Swap", icon=":material/swap_vert:", on_click=state.try_step, args=swap)
        if state.undo_stack():
            st.button("Undo", icon=":material/undo:", on_click=state.undo)
    with st.container():  # One place, so that Settings stays open when this comes or goes.
        if _has_spare_runs(space):
            show.folded("Rename or remove a run", partial(_edit_run, space), key="runs")
    if len(space.runs) > 1:
        show.folded("Settings", settings.settings_panel, key="settings")


def _other_roles(space: Workspace) -> dict[str, list[str]]:
    """The user's files that are no runs, by role."""
    return {
        "Criteria": [] if space.synthetic else [*filter(None, [space.choices.policy.file])],
        "Training text": [file.name for file in space.not_from_sample(space.screening.training)],
        "Ratings": [*map(name_of, space.not_from_sample(space.rating_inputs))],
    }


def _has_spare_runs(space: Workspace) -> bool:
    return any(run not in space.chosen for run in space.runs)


def _labels(space: Workspace) -> dict[int, str]:
    return show.unique_labels(range(len(space.runs)), [*map(space.name_of, space.runs)])


def _chosen_run(space: Workspace, side: int) -> None:
    run, held = space.chosen[side], space.runs
    role = SIDES[side].capitalize()
    if len(held) > 1 and _has_spare_runs(space):
        labels = _labels(space)
        state.bind(
            st.selectbox,
            role,
            labels,
            key=f"{SIDES[side]} run",
            value=run and held.index(run),
            apply=lambda n: None if n is None else _choose(side, held[n]),
            format_func=labels.__getitem__,
            placeholder=f"Choose one of {counted(len(held), 'run')}",
        )
    elif run:
        origin = "synthetic sample" if space.synthetic else words.format_name(run)
        show.part("role", role, f"{space.name_of(run)} ({origin})")
    else:
        show.part("role", role, "None yet")


def _choose(side: int, run: Run) -> None:
    state.try_step(lambda space: runs.choose_run(space, side, run))
    st.session_state.chose_candidate = side == 1


def _edit_run(space: Workspace) -> None:
    labels = _labels(space)
    spare = next(number for number, run in enumerate(space.runs) if run not in space.chosen)
    number = state.view_choice(
        st.selectbox, "Run", labels, key="edited run", usual=spare, format_func=labels.__getitem__
    )
    run = space.runs[number]
    run_name("Your name for it", run, key="run name")
    _removal("Remove it", run)
    if len(together := space.uploads[space.upload_of(run)].runs) > 1:
        _removal(f"Remove all {len(together):,} loaded with it", *together)


def _removal(label: str, *some: Run) -> None:
    st.button(
        label,
        on_click=state.try_step,
        args=[lambda space: runs.remove_runs(space, *some)],
        width="stretch",
    )


def _paste_box() -> None:
    """Show the box for a table, or for counts. Its button appears once it holds any text."""
    key = state.clearable_key("pasted")

    def read() -> None:
        if loading.receive_paste(st.session_state[key]):
            state.clear_widget("pasted")

    with st.form("paste", border=False):
        st.text_area(
            "Paste a table, or type two counts",
            key=key,
            height=86,
            placeholder="Or paste a table, or two counts:\nOld 412 of 500\nNew 440 of 500",
            label_visibility="collapsed",
        )
        st.form_submit_button("Compare", type="primary", width="stretch", on_click=read)
