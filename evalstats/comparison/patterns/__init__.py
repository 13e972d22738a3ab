"""What the broken examples share."""

from evalstats.comparison.patterns.explainer import Explainer
from evalstats.comparison.patterns.pattern import Explanation, Pattern

__all__ = ["Explainer", "Explanation", "Pattern"]
