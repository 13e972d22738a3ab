"""The Sample size page's first screen."""

import re

import pytest

from evalstats.report.exhibits.sample_size import sample_size_exhibit
from evalstats.ui.opening import sample
from tests.pages.test_pages import SHAPES, opened, own_main_module, widget, words, workspace_of
from tests.synthetic import flips, tables

__all__ = ["own_main_module"]


def test_the_sample_is_told_which_task_to_add_to():
    test = opened(sample(), "sample_size")
    assert "Account security, with 12 items, makes 82% of the noise" in words(test)
    assert re.search(r"Add about \d\d items to Account security\. That alone", words(test))
    text = words(test.number_input(key="points").set_value(2.0).run())
    needed = re.search(r"2\.0 points takes about ([\d,]+) items", text)[1]
    assert int(needed.replace(",", "")) == pytest.approx(23_600, rel=0.01)
    assert "too small to matter" in words(test.number_input(key="points").set_value(0.5).run())
    text = words(test.number_input(key="points").set_value(100.0).run())
    assert "100.0 points is impossible: from the baseline’s 71.6" in text
    assert "takes about" not in text


def test_a_confirmed_change_below_the_reliable_one_is_explained():
    space = workspace_of(tables({"maths": flips(fixed=20, broken=7, passing=73)}))
    assert "(+13.0) is confirmed all the same" in words(opened(space, "sample_size"))


def test_a_score_without_a_range_is_planned_in_its_own_units():
    test = opened(workspace_of(SHAPES["no bounds"]()), "sample_size")
    text = words(widget(test.number_input, "Change, in the score’s units").set_value(2.0).run())
    assert "Confirming 2.00 takes" in text
    assert "points" not in text


def test_a_plan_for_one_task_is_not_taken_for_the_whole_evals():
    tasks = {"maths": flips(fixed=1, broken=7, passing=42), "law": flips(fixed=30, passing=170)}
    text = words(opened(workspace_of(tables(tasks)), "sample_size"))
    assert "With 50 items in maths, the smallest change" in text
    assert re.search(r"Add about [\d,]+ items to maths\.", text)
    assert "The overall score, on all 250 items, can confirm about" in text


def test_a_dip_well_within_chance_does_not_displace_the_whole_eval():
    tasks = {"maths": flips(fixed=4, broken=6, passing=40), "law": flips(fixed=30, passing=170)}
    assert "With 250 items, the" in words(opened(workspace_of(tables(tasks)), "sample_size"))


def test_a_mark_on_a_verdict_is_explained():
    review = sample().review
    exhibit = sample_size_exhibit(review, review.comparison.overall, 5, 0.8)
    assert "Better ‡" in [cell.text for line in exhibit.lines for cell in line.cells]
    assert any(note.startswith("‡ The verdict changes") for note in exhibit.footnotes)


def test_a_plan_for_several_tasks_counts_the_items_of_each_and_of_all():
    test = opened(sample(), "sample_size")
    widget(test.main.get("button_group"), "Plan for").set_value("A new eval").run()
    text = words(test.number_input(key="planned tasks").set_value(5).run())
    assert "With 200 items in each task" in text
    counts = re.search(r"about ([\d,]+) items in each task \(([\d,]+) in all\)", text).groups()
    each, total = (int(count.replace(",", "")) for count in counts)
    assert total == 5 * each
