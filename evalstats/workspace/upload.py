"""The runs that one set of files holds, and how they were read."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Self

from evalstats.model.run import InputFile, Run
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_sources
from evalstats.readers.series import Apart

_BASELINE_NAMES = {"baseline", "base", "control", "before", "old", "current", "a"}
_CANDIDATE_NAMES = {"candidate", "treatment", "after", "new", "b"}


@dataclass(frozen=True, eq=False)
class Upload:
    """What came through one drop zone, or one path on the command line."""

    runs: tuple[Run, ...]
    sources: tuple[Source, ...] = ()
    """Kept to read again with other options. A saved review and typed counts have none."""
    options: ReadOptions = field(default_factory=ReadOptions)
    removed: frozenset[str] = frozenset()
    """The names of runs in these files that the user does not want."""

    @classmethod
    def read(
        cls,
        sources: Sequence[Source],
        options: ReadOptions | None = None,
        progress: Callable[[float, str], None] | None = None,
        apart: Apart = "series",
    ) -> Self:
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
        return self.runs[0].reading.headers

    @property
    def files(self) -> set[InputFile]:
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
