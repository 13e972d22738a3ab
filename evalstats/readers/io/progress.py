"""Reporting how far a read has come."""

from collections.abc import Callable
from dataclasses import replace

from evalstats.readers.io.source import Source

_STEP = 0.01
_READING_SHARE = 0.95  # The rest is left for building the runs.


class ReadProgress:
    """Counts the bytes that readers take from their files, and reports each hundredth."""

    def __init__(self, size: int, report: Callable[[float, str], None] | None) -> None:
        self._size = max(size, 1)
        self._report = report
        self._done = 0
        self._reported = -_STEP
        self._file = ""

    def watching(self, source: Source) -> Source:
        """The same file, now counted as it is read."""
        if self._report is None:
            return source
        remaining = source.size

        def count(size: int) -> None:
            nonlocal remaining
            fresh = min(size, remaining)  # A file may be read twice.
            remaining -= fresh
            self._advance(fresh, source.name)

        return replace(source, on_read=count)

    def finish(self) -> None:
        """Report that all is read."""
        if self._report:
            self._report(1.0, self._file)

    def _advance(self, size: int, file: str) -> None:
        self._done += size
        self._file = file
        share = _READING_SHARE * min(self._done / self._size, 1)
        if self._report and share - self._reported >= _STEP:
            self._reported = share
            self._report(share, file)
