"""What the reader of one file format provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evalstats.model.run import Run
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions


@dataclass(frozen=True)
class Format:
    """A way of storing results. Each file goes to the first format that claims it."""

    name: str
    claims: Callable[[Source], bool]
    """Recognises a file by its content, usually from `Source.head`."""
    read: Callable[[Sequence[Source], ReadOptions], list[Run]]
    """Reads all the claimed files in one call, so that companion files arrive together.

    It may return a run for each file, named by its model, else by the file's `Source.name`, and
    with its files in `Reading.files` or `Reading.account`. Runs that belong together are merged
    afterwards, given their final names, and narrowed to `ReadOptions.runs`.
    """
