"""The user's corrections to how a file is read, applied to other files that are laid out alike."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.workspace.upload import Upload

OnProgress = Callable[[float, str], None] | None


@dataclass(frozen=True)
class ReadingRule:
    """Files of this format, which show these headers under these options, are read with them."""

    format: str
    headers: frozenset[str]
    options: ReadOptions

    @classmethod
    def of(cls, upload: Upload) -> Self:
        # A workbook and a CSV of the same table are laid out alike.
        format = "table" if upload.headers else upload.runs[0].format
        return cls(format, frozenset(upload.headers), upload.options)

    def covers(self, upload: Upload) -> bool:
        other = self.of(upload)
        return (self.format, self.headers) == (other.format, other.headers)

    def read(
        self, sources: Sequence[Source], progress: OnProgress = None, *, runs: tuple[str, ...] = ()
    ) -> Upload | None:
        """The files under this rule, or None if they are laid out otherwise."""
        for options in dict.fromkeys(self._variants(runs)):
            with suppress(InputError):
                if self.covers(upload := Upload.read(sources, options, progress)):
                    return upload
        return None

    def _variants(self, runs: tuple[str, ...]) -> Iterator[ReadOptions]:
        """The same table may hold other runs, or stand elsewhere in its file."""
        options = self.options
        if len(options.runs) > 1:  # A single name picks a run, and says nothing of the layout.
            yield options
        yield (options := replace(options, runs=runs))
        yield (options := replace(options, sheet=None))
        yield replace(options, header_row=None)


def learned(rules: Sequence[ReadingRule], *uploads: Upload) -> tuple[ReadingRule, ...]:
    """The rules, newest first. How an upload was read overrules what held for its layout."""
    for upload in uploads:
        rules = [ReadingRule.of(upload), *(rule for rule in rules if not rule.covers(upload))]
    return tuple(rule for rule in rules if rule.options != ReadOptions())
