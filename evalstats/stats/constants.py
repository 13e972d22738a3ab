"""The methods that a user can choose between, and their defaults.

This module imports no NumPy, so that the command can list them without loading it.
"""

from typing import Literal

BootstrapMethod = Literal["percentile", "bca"]
Multiplicity = Literal["holm", "bonferroni", "none"]

SEED = 20260804
RESAMPLES = 10_000
