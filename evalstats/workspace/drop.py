"""Files that were dropped together, and the role of each: found for them, or said by the user.

A change of role loads the whole drop again into the workspace from before it, so a role that was
wrong at first costs nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import PurePosixPath
from typing import Literal, Self

from evalstats.agreement.labelling_form import is_form
from evalstats.contamination import CorpusFile
from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.model.stamp import natural_sort_key
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import UnclearTableError
from evalstats.workspace import checks, criteria, reading, runs
from evalstats.workspace.criteria_file import is_criteria_file, parse_criteria
from evalstats.workspace.ratings import RatingFile
from evalstats.workspace.saved import is_saved_review
from evalstats.workspace.screening import is_saved_scan, open_scan
from evalstats.workspace.upload import OnProgress
from evalstats.workspace.workspace import Workspace

Role = (
    Literal["results", "baseline", "candidate", "pair", "more", "references", "unused"]
    | Literal["training", "questions", "ratings", "criteria", "scan", "review"]
)
"""`results` are runs that have no place yet, and `pair` is one file with both of the two."""

RUN_ROLES: tuple[Role, ...] = ("baseline", "candidate", "more", "results")
_MOST_ENTRIES = 6
_LARGEST_FORM = 5_000_000
"""Bytes. People fill a form in by hand, so a larger file is not read an extra time to find out."""


@dataclass(frozen=True)
class Drop:
    """Files by their paths within the drop, and the workspace that they were dropped on."""

    before: Workspace
    files: Mapping[str, bytes]
    stated: Mapping[str, Role] = field(default_factory=dict)
    """The roles that the user chose, by entry."""
    options: ReadOptions | None = None
    """How to read those results that cannot be read unaided."""

    @classmethod
    def of(cls, before: Workspace, files: Iterable[tuple[str, bytes]]) -> Self:
        """A drop of names and contents. Files from different folders may share a name."""
        named: dict[str, bytes] = {}
        for name, content in files:
            named[checks.unique_name(name, named)] = content
        return cls(before, named)

    @cached_property
    def entries(self) -> dict[str, list[Source]]:
        """What has a role of its own: each file or folder, or all of very many results."""
        entries: dict[str, list[Source]] = {}
        for name in sorted(self.files, key=natural_sort_key):
            source = Source.from_bytes(name, self.files[name])
            entries.setdefault(name.partition("/")[0], []).append(source)
        if len(entries) <= _MOST_ENTRIES:
            return entries
        many = [name for name in entries if self._role(name, entries[name]) == "results"]
        rest = {name: sources for name, sources in entries.items() if name not in many}
        together = [source for name in many for source in entries[name]]
        return {f"{len(together):,} files": together, **rest} if together else rest

    def with_role(self, entry: str, role: Role) -> Self:
        """With the user's word on what an entry is."""
        return replace(self, stated={**self.stated, entry: role})

    def with_references(self, files: Mapping[str, bytes]) -> Self:
        """With the files that hold the right text for each line of the dropped outputs."""
        stated: dict[str, Role] = {**self.stated, **dict.fromkeys(files, "references")}
        return replace(self, files={**self.files, **files}, stated=stated)

    def load(self, progress: OnProgress = None) -> Workspace:
        """The earlier workspace, with every entry in its role. Bad input raises `InputError`."""
        space = self.before.without_notices()
        for source in self.sources("review"):
            space = reading.open_saved(space, source)
        space = self._with_runs(space, progress)
        for source in self.sources("scan"):
            space = checks.with_saved_scan(space, source.name, open_scan(source))
        if questions := self.sources("questions"):
            space = checks.with_eval(space, questions)
        if training := self.sources("training"):
            files = [CorpusFile(source.name, self.files[source.name]) for source in training]
            space = checks.with_training(space, files)
        if ratings := self.sources("ratings"):
            try:
                space = checks.with_more_ratings(space, [*map(RatingFile, ratings)])
            except UnclearTableError as error:
                raise InputError(f"{error} The Judges page can ask for its columns.") from error
        return space

    def roles_in(self, space: Workspace) -> dict[str, Role]:
        """Each entry's role in the workspace that `load` gave."""
        return {
            entry: _place_of(self.entries[entry], space) if role in RUN_ROLES else role
            for entry, role in self.roles.items()
        }

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Each entry's role, as far as it is known before any run is read."""
        return {entry: self._role(entry, sources) for entry, sources in self.entries.items()}

    def sources(self, *roles: Role) -> list[Source]:
        """The files that have any of these `roles`."""
        named = (entry for entry, role in self.roles.items() if role in roles)
        return [source for entry in named for source in self.entries[entry]]

    def _role(self, entry: str, sources: Sequence[Source]) -> Role:
        return self.stated.get(entry) or (_own_role(*sources) if len(sources) == 1 else "results")

    def _with_runs(self, space: Workspace, progress: OnProgress) -> Workspace:
        """Load the runs that have a role or may get one, and then those that only join them."""
        bar, more = self.sources("criteria"), self.sources("more")
        if not self.sources(*RUN_ROLES):
            return criteria.with_files(space, None, bar, None, progress) if bar else space
        if bar:
            space = replace(space, waiting_criteria=parse_criteria(bar[0]))
        space = self._with_placed_runs(space, progress)
        return self._with_results(space, None, more, progress) if more else space

    def _with_placed_runs(self, space: Workspace, progress: OnProgress) -> Workspace:
        """Beside a run that the user placed, a second takes the other role; more take none."""
        baseline, candidate = self.sources("baseline"), self.sources("candidate")
        rest = self.sources("results")
        placed = {side: sources for side, sources in enumerate((baseline, candidate)) if sources}
        # Read together, several results of one model would be pooled as its repeats.
        unplaced = [self.entries[name] for name, role in self.roles.items() if role == "results"]
        rivals = len(unplaced) > 1 and self._read_apart(space, unplaced, progress, akin=True)
        if not rivals and placed and len(placed) + bool(rest) == 2:
            pair = self._read_apart(space, [baseline or rest, candidate or rest], progress)
            if pair and len(pair.runs) == 2:
                space = runs.replace_runs(space, pair.uploads, (pair.runs[0], pair.runs[1]))
                return space.with_notice(*dict.fromkeys(pair.notices))
        for side, sources in placed.items():
            space = self._with_results(space, side, sources, progress)
        if not rivals:
            return (
                self._with_results(space, None if placed else "any", rest, progress)
                if rest
                else space
            )
        if placed:
            space = reduce(runs.add_runs, rivals.uploads, space)
        else:
            space = runs.place_runs(space, *rivals.uploads)
        return space.with_notice(*dict.fromkeys(rivals.notices))

    def _read_apart(
        self,
        space: Workspace,
        groups: Sequence[Sequence[Source]],
        progress: OnProgress,
        *,
        akin: bool = False,
    ) -> Workspace | None:
        """A workspace of only these groups of files, each read by itself.

        None if they only make sense together or, with `akin`, if they answer different items.
        """
        read = Workspace(reading_rules=space.reading_rules, waiting_criteria=space.waiting_criteria)
        try:
            for sources in groups:
                read = self._with_results(read, None, sources, progress)
                newest = read.uploads[-1].runs
                if akin and not any(runs.are_akin(read.runs[0], run) for run in newest):
                    return None
        except InputError:
            return None
        return read

    def _with_results(
        self, space: Workspace, side: runs.Side, sources: Sequence[Source], progress: OnProgress
    ) -> Workspace:
        if references := self.sources("references"):
            return reading.with_references(space, side, sources, references)
        sources = [*sources, *self.sources("criteria")]
        try:
            return criteria.with_files(space, side, sources, None, progress)
        except InputError:
            if self.options is None:
                raise
        return criteria.with_files(space, side, sources, self.options, progress)


def _own_role(source: Source) -> Role:
    """The role of a file in one of evalstats' own formats. Any other is taken for results."""
    with suppress(InputError):  # Loading it will say what is wrong.
        if is_saved_review(source):
            return "review"
        if is_criteria_file(source):
            return "criteria"
        if is_saved_scan(source):
            return "scan"
        if source.size <= _LARGEST_FORM and is_form(source):
            return "ratings"
    return "results"


def _place_of(sources: Sequence[Source], space: Workspace) -> Role:
    """Where the runs that were read from these files now stand."""
    uploads = [upload for upload in space.uploads if any(sources[0] is s for s in upload.sources)]
    if any(sources[0].name in upload.options.references for upload in uploads):
        return "references"
    held = {run for upload in uploads for run in upload.runs if _is_read_from(run, sources)}
    if len(held) == 1 and (run := next(iter(held))) in space.chosen:
        return "baseline" if run is space.chosen[0] else "candidate"
    if len(space.runs) == 2 and held and not any(space.chosen):
        return "results"
    return "pair" if held == {*space.chosen} else "more" if held else "unused"


def _is_read_from(run: Run, sources: Sequence[Source]) -> bool:
    """A run's file is a source itself, a member of it, or what it holds once decompressed."""
    names = {source.name for source in sources}
    unpacked = {name.rpartition(".")[0] for name in names}
    paths = (PurePosixPath(file.name) for file in run.reading.files)
    return any(
        str(path) in unpacked or not names.isdisjoint(map(str, (path, *path.parents)))
        for path in paths
    )
