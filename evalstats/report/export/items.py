"""Lines of `review.items` as a table to take away."""

import pandas as pd

from evalstats.analysis.examples import ROLES, first_text, shown_text
from evalstats.literal import csv_bytes
from evalstats.report.exhibits.marks import mark_columns
from evalstats.review import Review


def items_csv(review: Review, items: pd.DataFrame) -> bytes:
    table = items_frame(review, items)
    return csv_bytes([*table], zip(*(own.tolist() for _, own in table.items()), strict=True))


def items_frame(review: Review, items: pd.DataFrame) -> pd.DataFrame:
    """Each item's scores, with the texts and other columns of the attempts that stand for it."""
    comparison = review.comparison
    columns = {
        "task": items["row"].map(lambda key: comparison.rows[key].task),
        "metric": items["row"].map(lambda key: comparison.rows[key].metric),
        "item": items["item"],
        "outcome": items["outcome"],
        "flaky": items["flaky"],
        "baseline_score": items["baseline"],
        "candidate_score": items["candidate"],
        "change": items["change"],
        "input": items["text"],
        "expected": first_text(comparison, items["number"], "expected"),
    }
    repeated = any(row.repeated for row in comparison.rows)
    for names in (("output", "error"), ("reason", "repeat") if repeated else ("reason",)):
        columns |= {
            f"{role}_{name}": shown_text(comparison, items, name, side)
            for side, role in enumerate(ROLES)
            for name in names
        }
    columns |= mark_columns(review, items)
    for column in review.item_columns:
        header = f"{column.role}_{column.name}" if column.role else column.name
        while header in columns:
            header += " (in the file)"
        columns[header] = column.texts[items.index]
    return pd.DataFrame(columns).reset_index(drop=True)
