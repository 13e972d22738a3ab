"""The terms in which a tool's table is described. Patterns match whole headers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evalstats.readers.formats.grid import Grid
from evalstats.readers.io.source import Source


@dataclass(frozen=True)
class ScoreColumns:
    """Columns that are metrics, named by the pattern's groups, else by the whole header."""

    pattern: str
    known: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Metric` that the tool states. The name suggests the others."""


@dataclass(frozen=True, kw_only=True)
class ToolSchema:
    """One tool's table. Columns that it does not mention are read as in any other table."""

    format: str
    signature: tuple[str, ...]
    """The table is the tool's if each of these matches a header."""
    reshape: Callable[[Grid], Grid] = lambda grid: grid
    """Makes a row of each attempt and a column of each score, where the tool does not."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Patterns, separated by spaces: the first that matches wins. A text may span columns."""
    ignored: str = "(?!)"
    """Bookkeeping, and ids that are new in every run."""
    scores: tuple[ScoreColumns, ...] = ()
    """Of several columns that get one name, the first holds the metric and the rest restate it."""
    reasons: str = "(?!)"
    """Columns of the judge's reasons. The groups name their metric."""
    directions: str = "(?!)"
    """Columns that say "maximize" or "minimize", likewise."""
    resources: Mapping[str, str] = field(default_factory=dict)
    """Headers, and their units."""
    unscored_words: tuple[str, ...] = ()
    means: Callable[[Source], Mapping[str, Any]] = lambda source: {}
    """The file's own means, by header."""
