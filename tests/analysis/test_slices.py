import pandas as pd
import pytest

from evalstats import Run
from evalstats.analysis.slices import slice_columns
from tests.analysis.support import codes, compared, flips, only_row, table


def test_a_slice_is_the_comparison_of_its_own_items_across_tasks():
    sides = flips(fixed=12, broken=5, passing=13, failing=10)
    language = ["en", "fr", "fr", None] * 10
    # Ids restart in each task, and only the baseline has the column.
    before, after = (
        table(side, task=["a"] * 20 + ["b"] * 20, item=[*range(20)] * 2) for side in sides
    )
    result = compared(before.assign(language=language), after, by="language")
    french = only_row(*(side[pd.Series(language) == "fr"] for side in sides))
    assert [(row.task, row.items) for row in result.rows] == [
        ("(blank)", 10),
        ("en", 10),
        ("fr", 20),
    ]
    assert (result.rows[2].interval, result.rows[2].pvalue) == (french.interval, french.pvalue)
    assert "exploratory" in codes(result)


def test_tasks_on_different_scales_are_sliced_as_shares_of_their_range():
    columns = {"task": ["exact", "exact", "stars", "stars"], "topic": "law"}
    result = compared(table([0, 1, 1, 3], **columns), table([1, 1, 2, 5], **columns), by="topic")
    assert result.rows[0].difference == pytest.approx((1 + 0 + 0.25 + 0.5) / 4)
    assert "rescaled" in codes(result)


def test_a_slice_keeps_the_bounds_of_its_task():
    lines = table([1, 1, 2, 5], topic=list("aabb"))
    assert {row.scale.bounds for row in compared(lines, lines, by="topic").rows} == {(1, 5)}


def test_a_slice_that_the_candidate_lost_is_named():
    lines = table([1] * 9, topic=list("aaabbbccc"))
    result = compared(lines, lines[:6], by="topic")
    assert result.only_in_baseline == ("c",)
    assert "missing_tasks" in codes(result)


def test_only_columns_with_a_few_values_are_offered():
    lines = table([1] * 6, topic=list("aabbcc"), trace=list("uvwxyz"), model="m", output="yes")
    assert slice_columns(Run.from_frame(lines)) == ["topic"]
