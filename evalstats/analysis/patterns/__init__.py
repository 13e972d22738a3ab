"""What the broken examples share."""

from evalstats.analysis.patterns.pattern import Explanation, Pattern
from evalstats.analysis.patterns.search import Explainer

__all__ = ["Explainer", "Explanation", "Pattern"]
