"""A workspace in one file: a zip of JSON and Parquet, which holds data and nothing that runs."""

from evalstats.workspace.saved.archive import SUFFIX, is_saved_review, open_review, save_review

__all__ = ["SUFFIX", "is_saved_review", "open_review", "save_review"]
