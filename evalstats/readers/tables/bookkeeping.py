"""Columns of numbers that measure nothing: ids, row numbers, dates and settings."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from evalstats.model.metric import is_binary
from evalstats.model.vocabulary.columns import NAMES, may_name_items, plain, words
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.formats.numbers import share_of_scores
from evalstats.readers.tables.table import Table
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.crossing import MOST_LEVELS, is_crossed

ItemNumbers = Callable[[], Integers | None]
"""Numbers each row's item, if some item has several rows. It is slow, and seldom needed."""

_ROLES = ("run", "task", "item", "repeat", "input", "prompt", "expected", "output")
_NO_METRIC = {name for role in _ROLES for name in NAMES[role]}
_NO_METRIC |= {"index", "idx", "row", "line", "no", "nr", "number", "level0", "turn", "answer"}
_NO_METRIC |= {"temperature", "topp", "topk", "maxtokens", "difficulty", "version", "year"}
_NUMBERINGS = {"id", "idx", "uuid", "index", "number", "no", "nr", "ref", "key", "ticket", "code"}
_MOMENTS = {"timestamp", "tstamp", "ts", "date", "at", "created"}
_DESCRIBING = {"metadata", "meta", "config", "params"}
_DESCRIBING |= {name for role in ("input", "expected") for name in NAMES[role]}
_YEAR_2001 = 1e9
_TOP_SCORE = 100
_FEWEST_SERIALS = 6
"""Fewer numbers than this may count upwards, or all differ, by chance."""


def is_bookkeeping_by_name(table: Table, column: int) -> bool:
    """Whether the header alone rules out a metric."""
    name = table.names[column]
    parent, dot, leaf = name.partition(".")
    if plain(name) in _NO_METRIC or words(name)[:1] == ["unnamed"]:
        return True
    if dot and (plain(parent) in _DESCRIBING or plain(leaf) in _NO_METRIC):
        return True
    if plain(name) == "label" and "output" in table.roles:
        # Beside a predicted class, the label is the right class and not a grade.
        return share_of_scores(table.text("output")) >= 0.5
    return column == 0 and not table.grid.headers[0] and len(table.names) > 1


def is_bookkeeping(name: str, values: Floats, items: ItemNumbers = lambda: None) -> bool:
    """Whether the numbers are ids, moments, row numbers, or a setting tried on every item."""
    scores, parts = values[~np.isnan(values)], words(name) or [""]
    if (scores > _YEAR_2001).all():
        return True
    purpose = meaning_of(name).purpose
    if purpose == "quality" and scores.max() <= _TOP_SCORE:
        return False
    if parts[-1] in _MOMENTS or parts[0] in _MOMENTS:
        return bool(scores.max() > _TOP_SCORE)
    whole = not (scores % 1).any()
    if whole and parts[-1] in _NUMBERINGS:
        # Passes and fails are no id, but two runs or two groups may be numbered 0 and 1.
        return not is_binary(scores) or (parts[-1] in ("id", "idx") and not may_name_items(name))
    if whole and _counts_the_rows(values):
        return True
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    numbered = items() if 1 < len(distinct) <= MOST_LEVELS else None
    return numbered is not None and is_crossed(numbered, levels)


def may_be_serial_numbers(values: Floats) -> bool:
    """Whether these are whole numbers, too large for a usual scale, that never recur."""
    if len(values) < _FEWEST_SERIALS or not values.max() > _TOP_SCORE or (values % 1).any():
        return False
    return pd.Index(values).is_unique


def _counts_the_rows(values: Floats) -> bool:
    """In order, perhaps starting again for each run; or shuffled, with none left out."""
    if len(values) < _FEWEST_SERIALS or not np.ptp(values) >= _FEWEST_SERIALS - 1:
        return False
    if ((np.diff(values) == 1) | (values[1:] == values[0])).all():
        return True
    complete = len(values) > 2 * _FEWEST_SERIALS and np.ptp(values) == len(values) - 1
    return bool(complete and pd.Index(values).is_unique)
