"""Can the judge that scored the eval be trusted?"""

from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.literal import markdown
from evalstats.model.assumption import Answer
from evalstats.report.exhibits.agreement import (
    coefficients_exhibit,
    confusion_exhibit,
    correction_exhibit,
    largest_disagreement,
    rating_fields,
    ratings_exhibit,
)
from evalstats.report.exhibits.catalogue import agreement_exhibits
from evalstats.report.reports import AgreementReport
from evalstats.report.text import narrative
from evalstats.report.text.agreement import (
    agreement_headline,
    agreement_reasons,
    duel_findings,
    lean_findings,
    raters_line,
    trust_colour,
    trust_step,
)
from evalstats.report.writers.files import export
from evalstats.ui import raters, show, state

PROMINENT_NOTES = {
    *("synthetic", "few_items", "narrow_intervals", "common_label", "no_rating", "not_a_rater")
}

space = state.workspace()
review, ratings = space.compared, space.ratings
try:
    with st.spinner("Measuring agreement"):
        agreement = space.agreement
except InputError as error:
    agreement = None
    show.say(str(error), kind="problem")


def settle(answer: Answer) -> None:
    state.set_choices(rater_choices=state.workspace().choices.rater_choices.with_answer(answer))


if agreement and ratings:
    raters.people_choice(agreement, ratings)
    for number, question in enumerate(q for q in agreement.questions if q.code != "people"):
        with st.container(border=True):
            st.markdown(f"**{markdown(question.question)}**")
            show.say(question.text, kind="quiet")
            with st.container(horizontal=True):
                for place, answer in enumerate(question.answers):
                    key = f"answer {number} {place}"
                    st.button(markdown(answer.label), key, on_click=settle, args=[answer])
    warnings = [note.text for note in agreement.notes if note.code in PROMINENT_NOTES]
    if review and (usable := review.usable_judge_check):
        scope = narrative.corrected_tasks(usable)
        warnings.insert(0, f"{narrative.correction_headline(usable)} on {scope}.")
    show.part(
        "verdict",
        trust_colour(agreement),
        agreement_headline(agreement),
        [*agreement_reasons(agreement), *warnings],
        trust_step(agreement),
        context=raters_line(agreement),
    )
elif ratings is None:
    st.header("Can I trust the judge?")
    show.say(
        "If a model scored your eval, compare its labels with people’s. Load a table with a column"
        " for each rater, or get a form to label below."
    )

exhibits = agreement_exhibits(agreement) if agreement else {}
if exhibits:  # The first has the headline for its title.
    first_name = next(iter(exhibits))
    show.chart(exhibits.pop(first_name), first_name, heading=False)
if agreement:
    show.say(*duel_findings(agreement))
    raters.stray_labels(agreement)

raters.ratings_zone(has_runs=review is not None)
if ratings:
    roles = partial(raters.role_choices, ratings, agreement)
    if agreement:
        show.folded("Which columns are raters, and what the labels mean", roles, key="raters")
    else:
        roles()

if agreement and ratings:
    st.header("Where do they differ?")
    show.say(*lean_findings(agreement))
    confusion = raters.confusion_choice(agreement)
    cell = state.memoize("cell", confusion, lambda: [largest_disagreement(confusion)])

    def pick(key: int) -> None:
        cell[0] = key

    show.table(confusion_exhibit(confusion), "confusion", on_pick=pick, export=True)
    first, second = divmod(cell[0], len(confusion.labels) or 1)
    if lines := confusion.lines[first][second] if confusion.labels else ():
        show.say(
            f"Where {confusion.first} said “{confusion.labels[first]}” and {confusion.second} said"
            f" “{confusion.labels[second]}”. Click another count to see its items."
        )
        left, right = st.columns([5, 9])
        with left:
            at = show.browse(
                "ratings",
                len(lines),
                lines,
                partial(ratings_exhibit, ratings, lines),
                most=5,
            )
        with right:
            show.part("record", rating_fields(ratings, lines[at], agreement.raters))

if review:
    st.header("Does the verdict survive the judge’s mistakes?")
    try:
        if check := review.judge_check:
            show.chart(correction_exhibit(review, check), "correction")
    except InputError as error:
        show.say(str(error), kind="notice")
    raters.labelling_section()

if agreement and ratings:
    st.header("Details and export")
    for name, exhibit in exhibits.items():
        show.folded(markdown(exhibit.title), partial(show.chart, exhibit, name), key=name)
    others = partial(show.table, coefficients_exhibit(agreement), "coefficients", export=True)
    show.folded("Other coefficients", partial(others, heading=False), key="coefficients")
    with st.container(horizontal=True):
        report = AgreementReport(agreement, ratings)
        show.download(
            "Judges report (HTML)",
            partial(export, report, "html"),
            "judges.html",
            "text/html",
        )
        show.download("Coefficients (CSV)", partial(export, report, "csv"), "agreement.csv")
