"""The runs that one set of files holds, how they were read, and how to read others like them."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Self

from evalstats.errors import InputError
from evalstats.model.run import InputFile, Run
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_sources
from evalstats.readers.series import Apart
from evalstats.readers.unclear import UnclearTableError

OnProgress = Callable[[float, str], None] | None
"""Told the share that has been read, and the file being read."""

_BASELINE_NAMES = {"baseline", "base", "control", "before", "old", "current", "a"}
_CANDIDATE_NAMES = {"candidate", "treatment", "after", "new", "b"}


@dataclass(frozen=True, eq=False)
class Upload:
    """Files that were read together: from one drop, or one path on the command line."""

    runs: tuple[Run, ...]
    sources: tuple[Source, ...] = ()
    """Kept to read again with other options. A saved review has none."""
    options: ReadOptions = field(default_factory=ReadOptions)
    removed: frozenset[str] = frozenset()
    """The names of runs in these files that the user does not want."""

    @classmethod
    def read(
        cls,
        sources: Sequence[Source],
        options: ReadOptions | None = None,
        progress: OnProgress = None,
        apart: Apart = "series",
    ) -> Self:
        """Read the runs in some files. `apart` says when one model's results are several runs."""
        options = options or ReadOptions()
        runs = read_sources(sources, options, progress=progress, apart=apart)
        return cls(tuple(runs), tuple(sources), options)

    def without(self, names: Set[str]) -> Self | None:
        """Without the runs of these names, or None if that leaves none."""
        if not names:
            return self
        runs = tuple(run for run in self.runs if run.name not in names)
        return replace(self, runs=runs, removed=self.removed | names) if runs else None

    @property
    def headers(self) -> tuple[str, ...]:
        """The columns of a table; none for a harness's own format."""
        return self.runs[0].reading.headers

    @property
    def files(self) -> set[InputFile]:
        """The name and checksum of each file that a run came from."""
        return {file for run in self.runs for file in run.reading.files}

    @property
    def evident_pair(self) -> tuple[Run, Run] | None:
        """The baseline and the candidate, when the user or the file says which is which."""
        if len(self.runs) != 2:
            return None
        first, second = self.runs
        for before, after in ((first, second), (second, first)):
            if (
                before.name.lower() in _BASELINE_NAMES
                and after.name.lower() in _CANDIDATE_NAMES
                and not self.options.runs
            ):
                return before, after
        return (first, second) if self.options.runs else None


@dataclass(frozen=True)
class ReadingRule:
    """Files of this format, which show these headers under these options, are read with them."""

    format: str
    headers: frozenset[str]
    options: ReadOptions

    @classmethod
    def of(cls, upload: Upload) -> Self:
        """The rule that an upload was read by."""
        # A workbook and a CSV of the same table are laid out alike.
        format = "table" if upload.headers else upload.runs[0].format
        return cls(format, frozenset(upload.headers), upload.options)

    def covers(self, upload: Upload) -> bool:
        """Whether an upload has this rule's format and headers."""
        other = self.of(upload)
        return (self.format, self.headers) == (other.format, other.headers)

    def read(
        self,
        sources: Sequence[Source],
        progress: OnProgress = None,
        *,
        runs: tuple[str, ...] = (),
        ask: bool = False,
    ) -> Upload | None:
        """The files under this rule, or None if they are laid out otherwise.

        With `ask`, a table that only has new words raises, so that the others keep their numbers.
        """
        for options in dict.fromkeys(self._variants(runs)):
            try:
                if self.covers(upload := Upload.read(sources, options, progress)):
                    return upload
            except UnclearTableError as error:
                if ask and error.words and self.headers == {*error.headers}:
                    raise
            except InputError:
                continue
        return None

    def _variants(self, runs: tuple[str, ...]) -> Iterator[ReadOptions]:
        """The same table may hold other runs, or stand elsewhere in its file."""
        options = self.options
        if len(options.runs) > 1:  # A single name picks a run, and says nothing of the layout.
            yield options
        yield (options := replace(options, runs=runs))
        yield (options := replace(options, sheet=None))
        yield replace(options, header_row=None)


def learn_rules(rules: Sequence[ReadingRule], *uploads: Upload) -> tuple[ReadingRule, ...]:
    """The rules, newest first. How an upload was read overrules what held for its layout."""
    for upload in uploads:
        rules = [ReadingRule.of(upload), *(rule for rule in rules if not rule.covers(upload))]
    return tuple(rule for rule in rules if rule.options != ReadOptions())
