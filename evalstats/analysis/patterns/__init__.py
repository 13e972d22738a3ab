"""What the broken examples share."""

from evalstats.analysis.patterns.explainer import Explainer
from evalstats.analysis.patterns.pattern import Explanation, Pattern

__all__ = ["Explainer", "Explanation", "Pattern"]
