"""The sidebar: where runs come in, and which two are compared."""

from functools import partial

import streamlit as st

from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.report.text import words
from evalstats.ui import loading, settings, show, state, uploads
from evalstats.ui.chart_edits import run_name
from evalstats.workspace import runs
from evalstats.workspace.workspace import SIDES, Workspace

_HELP = {
    "baseline": (
        "The run to beat. Drop a results table, a harness’s files or a zip; or one file with both"
        " runs; a saved review; or release criteria. Select all of a run’s files together, since"
        " each drop replaces the last."
    ),
    "candidate": "The new model or prompt. Leave this empty if one file holds both runs.",
}


def sidebar() -> None:
    """Show the drop zones, the choice of runs, Swap, Undo and the settings."""
    st.header("evalstats")
    kind = st.segmented_control(
        "Load from",
        ["Files", "Folders", "Paste"],
        default="Files",
        required=True,
        key="load from",
        label_visibility="collapsed",
        width="stretch",
    )
    space = state.workspace()
    if kind == "Paste":
        _paste_box()
        for side, role in enumerate(SIDES):
            st.markdown(f"**{role.capitalize()}**")
            _chosen_run(space, side)
    else:
        for side, role in enumerate(SIDES):
            uploads.drop_zone(
                f"**{role.capitalize()}**",
                role,
                partial(loading.receive_runs, side),
                folder=kind == "Folders",
                help=_HELP[role],
            )
            _chosen_run(space, side)
    st.button(
        "Swap baseline and candidate",
        on_click=state.try_step,
        args=[runs.swap_runs],
        disabled=not any(space.chosen),
        width="stretch",
    )
    st.button(
        "Undo",
        icon=":material/undo:",
        on_click=state.undo,
        disabled=not state.undo_stack(),
        width="stretch",
    )
    has_spare = _has_spare_runs(space)
    with st.expander(f"All runs ({len(space.runs):,})" if has_spare else "More runs"):
        uploads.drop_zone(
            "Add runs",
            "more",
            partial(loading.receive_runs, None),
            folder=kind == "Folders",
            help="Any number, beside those that are loaded, to rank or to follow over time.",
        )
        if has_spare:
            _edit_run(space)
    if len(space.runs) > 1:
        with st.expander("Settings"):
            settings.settings_panel()


def _has_spare_runs(space: Workspace) -> bool:
    return any(run not in space.chosen for run in space.runs)


def _labels(space: Workspace) -> dict[int, str]:
    return show.unique_labels(range(len(space.runs)), [*map(space.name_of, space.runs)])


def _chosen_run(space: Workspace, side: int) -> None:
    run, held = space.chosen[side], space.runs
    if _has_spare_runs(space) or any(len(upload.runs) > 1 for upload in space.uploads):
        labels = _labels(space)
        state.bind(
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
    """Show the box for counts, such as 412 of 500, or for a table of published scores."""
    with st.form("paste", border=False):
        st.text_area(
            "Two counts, or a table of scores",
            key="pasted",
            height=160,
            placeholder="Old 412 of 500\nNew 440 of 500\n\nOr paste a Markdown table, or cells from"
            " a spreadsheet.",
        )
        st.form_submit_button("Compare", type="primary", width="stretch", on_click=_paste, args=[0])
        if state.workspace().runs and not state.workspace().synthetic:
            st.form_submit_button("Add to the runs", width="stretch", on_click=_paste, args=[None])


def _paste(side: int | None) -> None:
    loading.receive_paste(side, st.session_state.pasted)
