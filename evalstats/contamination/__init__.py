"""Which eval items also occur in training text."""

from evalstats.contamination.ngrams.text import Overlap, contamination_overlap, text_hash
from evalstats.contamination.parallel import Progress
from evalstats.contamination.results import (
    EvalItem,
    Flag,
    Passage,
    Rewording,
    RunCount,
    Scan,
    ScannedItem,
    SharedGram,
    Skipped,
    Status,
)
from evalstats.contamination.scanning import scan
from evalstats.readers.streaming.corpus import CorpusFile, corpus_files

__all__ = [
    "CorpusFile",
    "EvalItem",
    "Flag",
    "Overlap",
    "Passage",
    "Progress",
    "Rewording",
    "RunCount",
    "Scan",
    "ScannedItem",
    "SharedGram",
    "Skipped",
    "Status",
    "contamination_overlap",
    "corpus_files",
    "scan",
    "text_hash",
]
