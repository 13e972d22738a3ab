"""The level of measurement of a table's labels, as far as its values tell."""

import math

import numpy as np

from evalstats.agreement.coefficients.estimators import Level
from evalstats.agreement.coefficients.matrix import LabelMatrix, rating_pairs
from evalstats.model.labels import is_number

CLEAR_Z = 2.5
"""Standard errors that chance reaches, in one direction, less than once in a hundred."""

_MOST_STEPS = 11
"""A scale of 0 to 10 is the longest that is taken for ordinal."""


def guess_level(table: LabelMatrix) -> Level:
    """Words, and up to three whole numbers, are names: 0, 1 and 2 often mean tie, A and B."""
    if table.declared:
        return "ordinal"
    if len(table.labels) <= 2 or not all(map(is_number, table.labels)):
        return "nominal"
    if not all(isinstance(label, int) for label in table.labels):
        return "interval"
    if len(table.labels) == 3:
        return "nominal"
    return "ordinal" if len(table.labels) <= _MOST_STEPS else "interval"


def near_miss_z(table: LabelMatrix) -> float:
    """How much nearer than chance two differing labels are, in standard errors.

    Steps of a scale are confused with their neighbours, and names with any other. It takes three
    labels or more.
    """
    row, first, second = rating_pairs(table.present)
    steps = np.abs(table.codes[row, first] - table.codes[row, second])
    if not (rows := len(np.unique(row[steps > 0]))):
        return 0.0
    counts = np.bincount(table.codes[table.present])
    chances = np.correlate(counts, counts, "full")[len(counts) :]
    sizes = np.arange(1, len(counts))
    expected = np.average(sizes, weights=chances)
    variance = np.average((sizes - expected) ** 2, weights=chances)
    return float((expected - steps[steps > 0].mean()) / math.sqrt(variance / rows))
