"""Are the questions right? Those on which the runs agree, and are marked wrong."""

from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.report.exhibits.audit import item_view, items_exhibit
from evalstats.report.reports import AuditReport
from evalstats.report.writers.files import export
from evalstats.ui import frame, item_marks, settings, show, studies
from evalstats.workspace.studies import audit as audit_of, audited_run

space = studies.require_runs("two runs or more of one eval")
try:
    audit = audit_of(space)
except InputError as error:
    st.header("These runs’ questions cannot be checked")
    show.say(str(error), kind="problem")
    frame.link("data", "See how the files were read, or correct their columns")
    settings.filter_choice()
    studies.metric_choice()
    st.stop()

report = AuditReport.of(audit, space)
summary = report.summary("short")
show.part("verdict", summary.colour, summary.headline, summary.findings, "", summary.context)
with st.container(horizontal=True, vertical_alignment="bottom"):
    settings.filter_choice()
    studies.metric_choice()
    st.space("stretch")
    show.download("Download the list (CSV)", partial(export, report, "csv"), "questions.csv")
    show.download("Report (HTML)", partial(export, report, "html"), "questions.html", "text/html")

if items := audit.items:
    suspects_first = 0 < len(audit.suspects) < len(items)
    st.header("Questions to read" + (", the suspects first" if suspects_first else ""))
    at = show.browse(
        "questions",
        len(items),
        audit.panel,
        lambda positions: items_exhibit(audit, [items[position] for position in positions]),
        most=5,
    )
    item = items[at]
    place = (audited_run(space, audit), (item.task, item.item))
    item_marks.wrong_question([place], wrong=item.marked_wrong)
    show.part("example", item_view(audit, item))

if space.compared and space.compared.regrading:
    item_marks.regrading_section(space.compared)
elif any(item.marked_wrong for item in items):
    item_marks.corrections_toggle("Rank and decide without the questions marked as wrong")

if notes := [note.text for note in audit.notes]:
    with st.expander(f"All notes on the data ({len(notes):,})"):
        show.say(*notes)
