"""A review: the inputs, the user's choices, and all that follows from them."""

from evalstats.review.display import Display
from evalstats.review.review import Review

__all__ = ["Display", "Review"]
