"""A review: the inputs, the user's choices, and all that follows from them."""

from evalstats.review.choices import Choices, Display
from evalstats.review.review import Review

__all__ = ["Choices", "Display", "Review"]
