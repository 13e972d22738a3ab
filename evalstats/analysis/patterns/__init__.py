"""Error analysis: what the items that got worse ("broken") have in common."""

from evalstats.analysis.patterns.pattern import Explanation, Pattern
from evalstats.analysis.patterns.search import Explainer

__all__ = ["Explainer", "Explanation", "Pattern"]
