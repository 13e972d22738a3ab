"""Which questions were in the training text, and does the result survive without them?"""

from functools import partial

import streamlit as st

from evalstats.contamination import Scan
from evalstats.model.notes import counted
from evalstats.report.exhibits.contamination import (
    flag_counts,
    gram_items,
    grams_exhibit,
    gravest_first,
    items_exhibit,
    leak_exhibit,
    matching_grams,
    rewording_line,
    run_lengths_exhibit,
    scan_exhibit,
    scan_figures,
    scan_headline,
    scan_look,
    scan_step,
)
from evalstats.report.reports import ScanReport
from evalstats.report.text import health, narrative, words
from evalstats.report.writers.files import export
from evalstats.ui import show, state, training

space = state.workspace()
review, scan = space.compared, space.scan
applies = review is not None and review.scan is not None
screened = scan is not None and scan.status != "not_screened"

if scan and screened:
    effects = narrative.scan_effects(review) if review else []
    look, notes = scan_look(scan), [note.text for note in scan.notes]
    context = "Synthetic sample data" if space.synthetic and applies else ""
    show.part(
        "verdict",
        look.colour,
        scan_headline(scan),
        [*filter(None, [look.meaning, scan_figures(scan), rewording_line(scan), *effects, *notes])],
        scan_step(scan, excluded=bool(review and review.excluded)),
        context,
    )
else:
    st.header("Contamination")
    reasons = [note.text for note in scan.notes] if scan else []
    reasons = reasons or (health.why_not_screened(review, scan) if review else [])
    show.say(" ".join(["Not screened.", *(reasons or ["Add training text below."])]), kind="notice")

with st.expander("What is screened", expanded=True):
    training.controls()

if scan is None or not screened:
    st.stop()

if review and applies and (effect := leak_exhibit(review)):
    st.header("Does the result survive without them?")
    show.chart(effect, "leaks")
    training.exclusion_choice()


def copied_wording(scan: Scan) -> None:
    counts = flag_counts(scan)
    flag = state.view_choice(
        st.pills,
        "Flag",
        counts,
        key="flag",
        usual=next(iter(counts)),
        format_func=lambda flag: f"{words.FLAGS[flag].label} {counts[flag]:,}",
        required=True,
        label_visibility="collapsed",
    )
    st.caption(words.FLAGS[flag].meaning)
    items = gravest_first([item for item in scan.items if item.flag == flag])
    left, right = st.columns([5, 9])
    with left:
        at = show.browse(
            "flags",
            len(items),
            (scan, flag),
            lambda some: items_exhibit([items[n] for n in some]),
            most=5,
        )
    with right:
        show.part("passage", items[at], words.FLAGS[flag].label)
        show.download(
            "Download every item’s flag (CSV)",
            partial(export, ScanReport(scan), "csv"),
            "flags.csv",
        )


def shared_phrases(scan: Scan) -> None:
    query = st.text_input(
        f"Search the {counted(len(scan.shared), 'shared phrase')}, or read one per passage",
        placeholder="Words, or an item’s id",
        key="phrase search",
        persist_state="session",
    )
    if grams := matching_grams(scan, query):
        left, right = st.columns(2)
        with left:
            at = show.browse(
                "grams",
                len(grams),
                (scan, query),
                lambda some: grams_exhibit(grams[some.start : some.stop]),
            )
        with right:
            show.part("record", gram_items(scan, grams[at]))
    else:
        st.caption("No shared phrase matches." if query else "No phrase of this length is shared.")
    show.offer_picture(scan_exhibit(scan, most=10), "contamination")
    show.chart(run_lengths_exhibit(scan), "phrase-lengths")


views = {
    "Copied wording": copied_wording,
    "Shared phrases (n-grams)": shared_phrases,
    "Reworded copies": training.rewordings_section,
}
show.views({name: partial(draw, scan) for name, draw in views.items()}, key="scan view")
