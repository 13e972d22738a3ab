import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from evalstats import Settings
from evalstats.report.charts.palette import BAD
from evalstats.report.charts.pictures import lay_out_to_fit
from evalstats.report.charts.sheet import SCREEN
from evalstats.report.exhibits.catalogue import review_exhibits, suite_exhibits
from evalstats.report.exhibits.conversations import differences
from evalstats.report.exhibits.item_list import movement_exhibit
from evalstats.ui.opening import sample
from tests.report.files import Picture, exported, markdown_tables, markdown_text, picture_titled
from tests.synthetic import flips, many_rows, review_of, tables


def texts(exhibit):
    return [[cell.text for cell in line.cells] for line in exhibit.lines]


def chart(review):
    return Picture(exported(review, "svg"))


def changes(review):
    return markdown_tables(review)[0]


def next_step(review):
    return re.search("^Next: (.*)", markdown_text(review), re.MULTILINE)[1]


def counts_and_tests(review):
    return markdown_tables(review)[1]


def test_the_chart_reads_as_the_numbers_say():
    review = review_of(tables({"maths": flips(fixed=8, passing=20, failing=12)}))
    assert [text.text for text in chart(review).texts[:2]] == [
        "new is better by 20.0 points",
        "Candidate new against baseline old, on the same 40 items",
    ]
    table = changes(review)
    assert table.header[2:4] == ["old", "new"]
    assert table.rows == [["maths", "40", "50.0%", "70.0%", "+20.0", "[+5.5, +32.6]", "Better"]]
    assert " ".join(table.rows[0]) in chart(review).words


@pytest.mark.parametrize("lower", [(), ("score",)])
def test_a_mark_lies_where_its_numbers_are_on_the_axis_and_better_is_to_the_right(lower):
    review = review_of(
        tables({"maths": flips(fixed=20, passing=80)}), settings=Settings(lower_is_better=lower)
    )
    drawn = chart(review)
    (mark,) = drawn.marks
    assert mark.x == drawn["+20"].x
    assert (mark.x > drawn["0"].x, mark.text) == (
        not lower,
        "triangle-left" if lower else "triangle-right",
    )


def test_a_chart_that_hides_a_regression_says_so_and_keeps_its_verdicts():
    review = sample().review
    fewer = review.with_display(hidden=(("Refund policy", "score"), ("Ticket routing", "score")))
    assert changes(fewer).rows == [
        row for row in changes(review).rows if row[0] not in ("Refund policy", "Ticket routing")
    ]
    assert any(
        text.text.startswith("2 of 7 rows not shown: 1 worse") for text in chart(fewer).texts
    )


def test_a_verdict_that_rests_on_leaked_items_is_marked_until_they_are_left_out():
    review = sample().review
    verdicts = [
        {row[0]: row[-1] for row in changes(variant).rows}["Billing maths"]
        for variant in (
            review,
            review.with_choices(exclude_flagged=True),
            review.updated(scan=None),
        )
    ]
    assert verdicts == ["Better ‡", "Unclear", "Better"]
    assert "ontamination" not in chart(review.updated(scan=None)).words


def test_no_cell_of_the_table_is_blank_and_one_test_decides_each_row():
    before, after = tables(
        {
            "same": flips(passing=9),
            "tiny": flips(fixed=1),
            "graded": ([1, 2, 4], [2, 5, 5]),
            "other": flips(fixed=9),
        }
    )
    after.loc[after["task"] == "other", ["item", "input"]] += "!"
    rows = counts_and_tests(review_of([before, after])).rows
    assert len(rows) == 5
    for row in rows:
        assert all(row)
        assert sum("◆" in cell for cell in row) == 1


def test_a_slide_is_16_by_9_and_parts_keep_every_row_once():
    slide = chart(review_of(many_rows(12)).with_display(size="slide"))
    assert slide.width * 9 == slide.height * 16
    exhibit = review_exhibits(review_of(many_rows(200)))["changes"]
    parts = exhibit.pages(30)
    assert [line for part in parts for line in part.lines[:-1]] == exhibit.lines[:-1]
    assert {part.extent for part in parts} == {exhibit.extent}


def test_the_movement_picture_counts_every_item_once():
    likert = review_of(tables({"tone": ([1, 2, 3, 4, 5, 5], [2, 3, 3, 2, 5, 4])}))
    assert texts(movement_exhibit(likert, likert.decision.rows[0])) == [
        *(["Worse by 2", "1"], ["Worse by 1", "1"], ["Same score", "2"]),
        *(["Better by 1", "2"], ["Better by 2", "0"]),
    ]
    smooth = review_of(tables({"f1": tuple(np.random.default_rng(1).random((2, 300)))}))
    assert (
        sum(int(count) for _, count in texts(movement_exhibit(smooth, smooth.decision.rows[0])))
        == 300
    )


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (flips(broken=20, passing=20), "read the 20 examples that got worse, and decide"),
        (flips(fixed=20, passing=20), "The evidence supports shipping."),
        (flips(fixed=1, broken=1, passing=2_000), "Quality does not separate the two"),
        (flips(fixed=5, broken=3, passing=30), "items would settle it"),
    ],
)
def test_the_next_step_fits_the_verdict(scores, expected):
    assert expected in next_step(review_of(tables({"maths": scores})))


def test_the_next_step_counts_every_confirmed_loss():
    tasks = {name: flips(broken=count, passing=40) for name, count in (("a", 20), ("b", 30))}
    step = next_step(review_of(tables(tasks)))
    assert "30 examples that got worse in b" in step
    assert step.endswith("whether to accept the losses.")


def test_the_suite_draws_a_task_that_only_leans_with_an_open_mark():
    tasks = {"lost": flips(broken=30, passing=70), "leans": flips(broken=9, fixed=2, passing=89)}
    review = review_of(tables(tasks))
    assert {row.task: row.verdict for row in review.decision.rows}["leans"] == "leans_worse"
    drivers = picture_titled("lost moves the suite score most", exported(review, "html"))
    assert [mark.text for mark in drivers.marks] == ["circle", "circle-open"]


def test_highlighting_marks_the_words_that_differ_also_in_a_long_output():
    filler = "".join(f"Sentence number {n} says the same in both. " for n in range(2_400))
    for lead in ("", filler):
        before, after = differences(
            f"{lead}The total is 41 dollars.", f"{lead}The total is 42 dollars."
        )
        assert [[text for text, marked in side if marked] for side in (before, after)] == [
            ["41"],
            ["42"],
        ]


@given(st.text(), st.text())
def test_highlighting_changes_no_text(first, second):
    assert ["".join(text for text, _ in side) for side in differences(first, second)] == [
        first,
        second,
    ]


def test_warnings_about_rows_travel_with_the_chart():
    frames = tables({"tiny": flips(fixed=2, passing=8), "chat": flips(fixed=40, passing=360)})
    clustered = [
        frame.assign(cluster=frame["task"] + (frame.index // 10).astype("str")) for frame in frames
    ]
    assert chart(review_of(frames))["Read with care: tiny (few items)."]
    # The ten items of a cluster share one outcome, so the 40 clusters of chat count as 40 items.
    review = review_of([frame[frame["task"] == "chat"] for frame in clustered])
    assert re.search(r"the 400 are worth about 40 independent ones.\n\nNext", markdown_text(review))


def test_a_large_fall_on_few_items_is_not_headed_no_regression():
    review = review_of(tables({"maths": flips(broken=2, passing=1)}))
    assert (
        changes(review).title
        == "Too few items to confirm a fall of 66.7 points; a drop of up to 100.0 points remains"
        " possible"
    )


@pytest.mark.parametrize("items", [5, 50, 200])
def test_the_items_advised_settle_a_row_in_which_nothing_moves(items):
    def row(count):
        return review_of(tables({"maths": flips(passing=count)})).decision.rows[0]

    advised = row(items).items_to_settle
    assert (row(advised).verdict, row(advised * 8 // 10).verdict) == (
        "no_meaningful_change",
        "unclear",
    )


def test_a_real_change_under_the_margin_is_not_called_unconfirmed():
    review = review_of(tables({"maths": flips(broken=38, passing=3_562, failing=400)}))
    assert changes(review).title.endswith("worse: a real change, but too small to matter")


def test_a_suite_interval_is_drawn_as_it_is_written():
    guarantee = suite_exhibits(review_of(tables({"maths": flips(fixed=6)})))["suite"].lines[-1]
    assert guarantee.cells[3].text.endswith("+100.0]")
    assert guarantee.marks[0].interval[1] == 100


def test_must_pass_failures_and_confirmed_rows_come_first_and_are_not_grey():
    tasks = {
        "leaning": flips(broken=5, passing=5),
        "gain": flips(fixed=15, passing=50),
        "loss": flips(broken=15, passing=50),
        "safety": flips(fixed=3, broken=1, passing=50),
    }
    review = review_of(tables(tasks), settings=Settings(must_pass=["safety"]))
    assert [row[0] for row in changes(review).rows[:4]] == ["safety", "loss", "gain", "leaning"]
    assert chart(review).marks[0].colour == BAD


@pytest.mark.parametrize(
    ("scores", "margin", "expected"),
    [
        (flips(fixed=9, passing=9), {"score": 0.15}, "15.0 points"),
        (flips(fixed=9, passing=9), 0.15, "15.0 points"),
        (([1, 2, 3, 5], [2, 3, 4, 5]), {"maths/score": 0.5}, "0.50 on the 1–5 scale"),
    ],
)
def test_a_margin_is_stated_in_the_units_of_the_chart(scores, margin, expected):
    review = review_of(tables({"maths": scores}), settings=Settings(margin=margin))
    assert f"smallest change that matters: {expected}." in chart(review).words


def test_a_loss_is_said_to_widen_the_gap_to_a_perfect_score():
    review = review_of(tables({"maths": flips(broken=23, passing=57, failing=20)}))
    assert counts_and_tests(review).rows[0][-2] == "115% wider"


@pytest.mark.parametrize("width", [340, 500, 680, 880])
def test_on_a_narrow_screen_every_mark_and_verdict_is_in_sight(width):
    for review in (sample().review, review_of(many_rows(6))):
        exhibit = review_exhibits(review)["changes"]
        drawing = lay_out_to_fit(exhibit, replace(SCREEN, width=width))
        assert drawing.width == width
        assert len([point for point in drawing.points if point.x < width]) == len(exhibit.lines)
        assert "Verdict" in [text.text for text in drawing.texts]
