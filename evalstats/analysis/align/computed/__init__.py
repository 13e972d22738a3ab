"""Metrics that are worked out from a run's outputs or repeats, and that a mean would hide."""
