"""What the Suite page says of its score."""

from evalstats.report.charts.palette import GOOD, GREY
from evalstats.report.exhibits.suite import (
    answers,
    suite_findings,
    suite_headline,
    unanswered,
)
from evalstats.ui.opening import sample
from tests.report.files import exported, markdown_text, picture_titled, slides_of, text_of
from tests.synthetic import flips, review_of, tables


def said(review):
    return " ".join(suite_findings(review, review.decision.suite))


def bars_slide(review):
    return text_of(slides_of(exported(review, "pptx"))[1])


def test_the_score_says_whether_leaked_items_are_in_it():
    review = sample().review
    without = review.with_choices(exclude_flagged=True)
    assert "includes 30 leaked items; without them it goes from 72.7 to 79.7" in said(review)
    assert "from 72.7 to 79.7" in suite_headline(without, without.decision.suite)
    assert "leaves out 30 leaked items; with them it goes from 71.6 to 80.5" in said(without)
    assert "leak" not in said(review.updated(scan=None))
    assert "no leaked items" in said(review.with_settings(weights={"Billing maths": 0}))
    assert "must-pass tasks keep" in said(review.with_settings(must_pass=("Billing maths",)))


def test_a_gain_names_the_loss_that_it_hides():
    review = sample().review
    assert suite_headline(review, review.decision.suite).endswith(", but Refund policy got worse")
    assert "got worse: Refund policy (−11.6)" in said(review)


def test_a_question_without_an_answer_takes_a_line_and_no_card():
    review = sample().review
    suite = review.decision.suite
    assert [answer.method for answer in answers(review, suite)] == ["Standard"]
    assert len(unanswered(suite)) == 2


def test_three_fixes_in_eight_items_are_not_coloured_as_a_gain():
    few, many = flips(fixed=3, passing=3, failing=2), flips(fixed=60, passing=40)
    review = review_of(tables({"few": few, "many": many}))
    drivers = picture_titled("many moves", exported(review, "html"))
    assert drivers["many"].y < drivers["few"].y
    assert [mark.colour for mark in drivers.marks] == [GOOD, GREY]


def test_an_overall_interval_above_zero_is_never_shown_as_more_than_its_verdict():
    review = review_of(
        tables({f"task {n}": flips(fixed=5, broken=2, passing=43) for n in range(5)})
    )
    overall = review.decision.overall
    assert overall.interval.low > 0
    assert overall.verdict == "leans_better"
    caveat = "That overall gain is not confirmed after allowing for 6 comparisons."
    assert caveat in said(review)
    assert caveat in markdown_text(review)
    assert "before allowing for 6 comparisons" in bars_slide(review)
    assert answers(review, review.decision.suite)[0].look.label == "Leans better"

    confirmed = review.with_settings(correction="none")
    assert "That overall gain" not in said(confirmed)
    assert "allowing" not in bars_slide(confirmed)
    assert answers(confirmed, confirmed.decision.suite)[0].look.label == "A gain"
    assert "real, but too small to matter" in said(confirmed.with_settings(margin=0.07))
    assert "That is too small to matter" in said(confirmed.with_settings(margin=0.3))


def test_a_better_verdict_without_an_overall_gain_says_what_it_rests_on():
    tasks = {"a": flips(fixed=12, passing=38), "b": flips(fixed=20, broken=25, passing=5)}
    assert "\n\n- A gain is confirmed in 1 of 2 rows: a (+24.0).\n" in markdown_text(
        review_of(tables(tasks))
    )


def test_the_task_that_the_title_names_is_named_once_and_listed_first():
    tasks = {"a": flips(broken=2, passing=48), "b": flips(fixed=20, passing=30)}
    review = review_of(tables(tasks))
    drivers = picture_titled("b moves the suite score most, and adds", exported(review, "html"))
    assert [text.text for text in drivers.texts if text.text in tasks] == ["b", "a"]
