"""Two runs and `Settings` in, a `Comparison` out."""

from evalstats.comparison.align.alignment import Alignment
from evalstats.comparison.comparison import Comparison
from evalstats.comparison.results import Finding, Overall, Resource, Row, Side
from evalstats.comparison.settings import Settings
from evalstats.comparison.verdict import Requirement, Verdict

__all__ = [
    "Alignment",
    "Comparison",
    "Finding",
    "Overall",
    "Requirement",
    "Resource",
    "Row",
    "Settings",
    "Side",
    "Verdict",
]
