"""What a reader should know about the answers that a metric was computed from."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evalstats.analysis.align.computed.answers import Classes
from evalstats.analysis.scores import RowScores
from evalstats.model.notes import Note, counted, such_as
from evalstats.model.run import DEFAULT_TASK
from evalstats.model.vocabulary.computed import title

_UNSPACED_SCRIPTS = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]{5}"
"""Five characters in a row of Thai, Lao, Burmese, Khmer, Japanese or Chinese."""


def reference_notes(classes: Classes) -> Iterator[Note]:
    """The items whose expected answer is not the same in both runs."""
    true, items = classes.true[1], classes.pairing.items[1]
    differs = (true >= 0) & (true != classes.of_items[items])
    if differs.any():
        ids = classes.pairing.runs[1].records["item"][differs].drop_duplicates().tolist()
        yield Note(
            "reference_mismatch",
            f"{counted(len(ids), 'item has', 'items have')} a different expected answer in the two"
            f" runs{such_as(ids)}. Each run is scored against its own.",
        )


def class_notes(classes: Classes, rows: Sequence[RowScores]) -> Iterator[Note]:
    """The tasks that have a single true label."""
    for row in rows:
        labels = np.unique(classes.of_items[row.items])
        if len(labels := labels[labels >= 0]) == 1:
            place = "" if row.task == DEFAULT_TASK else f" of {row.task}"
            yield Note(
                "one_class",
                f"Every item{place} has the true label “{classes.names[labels[0]]}”. With only one"
                " class, a model that always answers so looks perfect, and macro-F1 means little.",
            )


def spacing_notes(name: str, references: pd.Series) -> Iterator[Note]:
    """BLEU and the word error rate count words, and find them by the spaces between them."""
    if name != "chrf" and references.str.contains(_UNSPACED_SCRIPTS).mean() > 0.5:
        yield Note(
            "unspaced_text",
            f"{title(name)} needs spaces between words, and these references have few. Use chrF,"
            " or separate the words first.",
        )
