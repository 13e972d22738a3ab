"""The controls for a contamination scan, and for its reworded matches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from evalstats.contamination import CorpusFile, Scan, ScannedItem
from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.readers.io.source import Source
from evalstats.report.exhibits.contamination import matches_exhibit, rewording_line
from evalstats.report.text import words
from evalstats.ui import show, state, uploads
from evalstats.workspace import checks
from evalstats.workspace.screening import is_saved_scan, open_scan
from evalstats.workspace.workspace import Workspace


def _training_zone() -> None:
    """Show the drop zone for training text, and the files that it holds."""
    uploads.drop_zone(
        "Training text, or a saved scan",
        "training",
        _receive_training,
        folders=True,
        help=(
            "Text, JSON Lines, CSV or Parquet, plain, compressed or zipped. For a large corpus, run"
            " `evalstats contamination --json` where it is stored, and drop the result here."
        ),
    )
    files = state.workspace().screening.training
    uploads.file_list(
        "training",
        [file.name for file in files],
        lambda some: state.try_step(
            lambda space: checks.without_training(space, [files[number] for number in some])
        ),
    )


def controls() -> None:
    """Show the drop zones for training text and eval questions, and the scan's options."""
    space = state.workspace()
    screening = space.screening
    left, right = st.columns(2)
    with left:
        _training_zone()
    with right:
        uploads.drop_zone(
            "Eval questions, if not those of the loaded runs",
            "eval",
            _receive_eval,
            help="A table with an input, question, prompt or text column. It needs no scores.",
        )
        if screening.eval_files:
            show.say(f"✓ {listed([source.name for source in screening.eval_files])}", kind="quiet")
            st.button(
                "Screen the loaded runs instead",
                on_click=_receive_eval,
                args=[[]],
            )
    if space.scan and not screening.training:
        st.caption("This scan was saved earlier. Add the training text to scan in another way.")
        return
    ours, theirs = state.memoize(
        "fields",
        (screening, space.screened_runs),
        partial(screening.field_choices, space.screened_runs or space.runs),
    )
    cells = st.columns(3)
    with cells[0]:
        state.bind(
            st.number_input,
            "Words in a shared phrase (n)",
            1,
            100,
            key="n",
            value=screening.n,
            apply=lambda n: rescreen(n=n),
        )
    with cells[1]:
        _fields("Eval fields", "eval_fields", ours, "The question")
    with cells[2]:
        _fields("Training fields", "training_fields", theirs, "All text")


def rescreen(**changes: Any) -> None:
    """Change fields of `Screening` and scan again, as one step."""
    _rescan(lambda space: space.with_screening(**changes))


def _rescan(step: Callable[[Workspace], Workspace]) -> None:
    """Change what is screened. A change that spoils a good scan is refused."""
    state.try_step(lambda space: _run_scan(step(space)) if space.scan else step(space))


def scan_if_due() -> str:
    """Scan if the runs or the screening have changed. Returns any failure, which is not retried."""
    space = state.workspace()
    if not space.needs_scan:
        return ""
    failure = state.memoize("scan failure", (space.screening, space.screened_runs), list[str])
    if not failure:
        try:
            state.set_workspace(_run_scan(space))
        except InputError as error:
            failure.append(f"The contamination scan failed. {error}")
    return "".join(failure)


def _run_scan(space: Workspace) -> Workspace:
    with uploads.progress_bar() as report:
        return space.run_scan(lambda now: report(*words.scan_progress(now)))


def exclusion_choice() -> None:
    """Offer to decide without the flagged items, if that leaves any."""
    review = state.review()
    if review.leaks and review.leaks.remaining:
        state.bind(
            st.toggle,
            f"Decide without the {counted(int(review.leaks.removed.sum()), 'flagged item')}",
            key="exclude_flagged",
            value=review.choices.exclude_flagged,
            apply=lambda on: state.set_choices(exclude_flagged=on),
            help=(
                "The verdict, the charts and the reports then rest on the other items, and say so."
            ),
        )


def _receive_training(files: uploads.Files) -> None:
    source = Source.from_bytes(*files[0])
    if len(files) == 1 and is_saved_scan(source):
        state.try_step(lambda space: checks.with_saved_scan(space, source.name, open_scan(source)))
    else:
        _rescan(lambda space: checks.with_training(space, [CorpusFile(*file) for file in files]))


def _receive_eval(files: uploads.Files) -> None:
    sources = tuple(Source.from_bytes(*file) for file in files)
    # The files are kept even if the scan fails, since choosing a field may be all that it needs.
    state.try_step(lambda space: checks.with_eval(space, sources))


def _fields(label: str, name: str, known: list[str], placeholder: str) -> None:
    chosen = getattr(state.workspace().screening, name)
    state.bind(
        st.multiselect,
        label,
        [*dict.fromkeys([*known, *chosen])],
        key=name,
        value=[*chosen],
        apply=lambda fields: rescreen(**{name: tuple(fields)}),
        accept_new_options=True,
        placeholder=placeholder,
        help="Choose or type the names of the fields to use.",
    )


_ANSWERS = {True: "Confirm", False: "Dismiss"}


def rewordings_section(scan: Scan) -> None:
    """Offer the search for reworded copies, and list its matches to confirm or dismiss."""
    items = scan.rewordings[::-1]
    if items:
        advice = "Those you confirm count as flagged. The least similar come first."
        show.say(f"{rewording_line(scan)} {advice}")
    elif scan.reworded_model:
        show.say(rewording_line(scan))
    if not scan.reworded_model:
        _offer()
    if items:
        _matches(items)


def _offer() -> None:
    if not state.workspace().screening.training:
        st.caption("Add the training text to look for them.")
        return
    asked = st.button("Look for reworded copies")
    st.caption(
        f"The first time, this downloads a 23 MB model ({DEFAULT_MODEL}) from Hugging Face."
        " None of your text is sent. Allow a minute or two for 1,000 questions."
    )
    if asked:
        with uploads.progress_bar() as report:
            report(0, "Fetching the model")
            state.try_step(
                lambda space: checks.find_rewordings(
                    space, lambda now: report(*words.scan_progress(now))
                )
            )
        st.rerun()


def _matches(items: list[ScannedItem]) -> None:
    left, right = st.columns([6, 9])
    with left:
        at = show.browse(
            "rewordings",
            len(items),
            [item.reworded for item in items],
            lambda some: matches_exhibit(items[some.start : some.stop]),
            most=5,
        )
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            state.bind(
                st.segmented_control,
                "Is it a copy?",
                _ANSWERS,
                key="rewording",
                value=items[at].confirmed,
                apply=lambda confirmed: _answer([items[at]], confirmed),
                format_func=_ANSWERS.__getitem__,
                label_visibility="collapsed",
            )
            if undecided := [item for item in items if item.confirmed is None]:
                label = f"Confirm all {len(undecided):,} undecided"
                st.button(
                    label,
                    key="confirm all",
                    type="tertiary",
                    on_click=_answer,
                    args=[undecided, True],
                )
        show.part("rewording", items[at], words.REWORDINGS[items[at].confirmed])


def _answer(items: list[ScannedItem], confirmed: bool | None) -> None:
    state.try_step(lambda space: checks.confirm_rewordings(space, items, confirmed))
