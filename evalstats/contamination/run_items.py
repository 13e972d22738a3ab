"""The eval items in runs. Like `eval_file`, this needs pandas, so the package leaves it out."""

from collections.abc import Sequence

import pandas as pd

from evalstats.contamination.results import EvalItem
from evalstats.model.run import Run
from evalstats.model.vocabulary.known import require_known


def question_texts(run: Run, columns: Sequence[str] = ()) -> pd.Series:
    """The text to screen for each record: its question, or else the chosen columns, joined."""
    blank = pd.Series("", index=run.records.index, dtype="str")
    if not columns:
        return blank if run.texts is None else run.texts.fillna("")
    first, *others = (run.records.get(column, blank).fillna("") for column in columns)
    return first.str.cat(others, sep="\n").str.strip() if others else first


def items_to_screen(runs: Sequence[Run], columns: Sequence[str] = ()) -> list[EvalItem]:
    """Each item's text, once. An item that the runs word differently is screened in both forms."""
    require_known(columns, {column for run in runs for column in run.records}, "column")
    tables = [
        run.records[["task", "item"]].assign(text=question_texts(run, columns)) for run in runs
    ]
    first, *others = (
        table[table["text"] != ""].drop_duplicates(["task", "item"]) for table in tables
    )
    items = pd.concat([first, *(table[~table["text"].isin(first["text"])] for table in others)])
    return [EvalItem(*line) for line in items.sort_values(["task", "item"]).itertuples(index=False)]
