"""How far a search for reworded copies is."""

from typing import NamedTuple

from evalstats.contamination.parallel import Progress


class Compared(NamedTuple):
    """So many questions of a total have been set beside their shortlists."""

    done: int
    total: int


SearchProgress = Progress | Compared
"""The corpus is read first, and then the questions are compared."""
