"""Two runs and `Settings` in, a `Comparison` out."""

from evalstats.comparison.decide import compare
from evalstats.comparison.results import Comparison, Overall, Resource, Row, Side
from evalstats.comparison.settings import Settings
from evalstats.comparison.verdict import Verdict

__all__ = ["Comparison", "Overall", "Resource", "Row", "Settings", "Side", "Verdict", "compare"]
