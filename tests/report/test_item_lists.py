"""The list of examples: its order, its filters and its CSV."""

import io

import numpy as np
import pandas as pd

from evalstats.analysis.facets import having_values
from evalstats.report.exhibits.item_list import in_order, items_csv, list_columns
from tests.synthetic import flips, review_of, tables

BEFORE, AFTER = (
    frame.assign(age=range(20, 60), finish=finish, reason=[f"{who} {n}" for n in range(40)])
    for frame, who, finish in zip(
        tables({"a": flips(broken=12, passing=28)}),
        ("sound", "doubtful"),
        ("stop", ["length"] * 12 + ["stop"] * 28),
        strict=True,
    )
)
REVIEW = review_of([BEFORE, AFTER[::-1]])


def test_the_csv_carries_the_reasons_and_the_other_columns():
    table = pd.read_csv(io.BytesIO(items_csv(REVIEW, REVIEW.items))).set_index("item")
    wanted = ["age", "baseline_finish", "candidate_finish", "baseline_reason", "candidate_reason"]
    assert table.loc["q3", wanted].tolist() == [23, "stop", "length", "sound 3", "doubtful 3"]


def test_values_of_one_column_add_up_and_those_of_two_narrow():
    facets = {facet.column.title: facet for facet in REVIEW.facets}
    age, finish = facets["age"], facets["finish (candidate)"]
    assert age.values == ["20 to 29", "30 to 39", "40 to 49", "50 to 59"]
    chosen = [(age, 1), (age, 3), (finish, finish.values.index("length"))]
    counts = [having_values(chosen[:n], np.arange(40)).sum() for n in (1, 2, 3)]
    assert counts == [10, 20, 2]


def test_ids_and_numbers_sort_as_numbers():
    age = [facet for facet in REVIEW.facets if facet.column.name == "age"]
    columns = list_columns(REVIEW, age, name_rows=False)
    for column in (columns[0], columns[-1]):
        ordered = in_order(REVIEW.items, column, descending=True)
        assert ordered["item"].tolist() == [f"q{n}" for n in range(39, -1, -1)]


def test_a_column_of_numbers_slices_in_bands():
    rows = REVIEW.with_settings(by="age").comparison.rows
    assert [(row.task, row.worsened) for row in rows] == [
        ("20 to 29", 10),
        ("30 to 39", 2),
        ("40 to 49", 0),
        ("50 to 59", 0),
    ]
