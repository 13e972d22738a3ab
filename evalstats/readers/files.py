"""Sorting the files of a folder, an upload or an archive by format."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from evalstats.errors import InputError
from evalstats.model.run import Tally
from evalstats.readers import harnesses
from evalstats.readers.grids.delimited import has_known_header
from evalstats.readers.grids.nested import is_json
from evalstats.readers.grids.parquet import is_parquet
from evalstats.readers.grids.workbook import is_workbook
from evalstats.readers.harnesses.format import Format
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.io.unpack import files_under, is_hidden_path

# A file with such a name was meant to be read, so it is an error if it cannot be.
_SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_RESULTS = (*_SPREADSHEETS, ".json", ".jsonl", ".ndjson", ".parquet", ".eval", ".zip")
_NEVER_RESULTS = (".log", ".md", ".py", ".ipynb", ".docx", ".pptx", ".yaml", ".yml", ".html")


def sources_at(path: str | os.PathLike[str]) -> list[Source]:
    """The file at a path, or all the files under a folder, apart from hidden folders."""
    path = Path(path)
    if not path.is_dir():
        return [Source.from_path(path)]
    # A link such as "latest" would repeat a run.
    files = filter(Path.is_file, files_under(path, follow_links=False))
    root = path.resolve().name
    sources = [
        Source.from_path(file, name=(root / file.relative_to(path)).as_posix()) for file in files
    ]
    if not sources:
        raise InputError(f"{path}: the folder is empty. Choose the folder that holds the results.")
    return sources


@dataclass
class ClassifiedFiles:
    """Files by the harness that claims them, the tables, and the rest."""

    claimed: dict[Format, list[Source]] = field(default_factory=dict)
    tables: list[Source] = field(default_factory=list)
    left_out: list[Tally] = field(default_factory=list)
    size: int = 0

    def add(self, sources: Iterable[Source], *, alone: bool = False, depth: int = 0) -> None:
        """Sort files in order of name. One given `alone` is read whatever it looks like."""
        for source in sorted(sources, key=lambda source: source.name):
            if not alone and is_hidden(source):
                self.left_out.append(Tally(source.name, 1, "a hidden or system file"))
            else:
                self._add(source.decompressed(), alone, depth)

    def _add(self, source: Source, alone: bool, depth: int) -> None:
        if format := _harness_of(source):
            self._count(source)
            self.claimed.setdefault(format, []).append(source)
        elif source.is_zip and not is_workbook(source) and not _never_results(source):
            if depth >= limits.MAX_ARCHIVE_DEPTH:
                raise InputError(
                    f"{source.name}: archives are nested past the limit of "
                    f"{limits.MAX_ARCHIVE_DEPTH} levels. Unpack them and load the folder."
                )
            if depth:  # An archive inside another is held in memory.
                self.size += source.size
                limits.check_size(self.size, source.name)
            self.add(source.members(), depth=depth + 1)
        elif alone or _is_table(source):
            self._count(source)
            self.tables.append(source)
        else:
            self.left_out.append(Tally(source.name, 1, "not a file of results"))

    def _count(self, source: Source) -> None:
        self.size += sum(part.size for part in source.members()) if source.is_zip else source.size
        limits.check_size(self.size, source.name)


def _harness_of(source: Source) -> Format | None:
    """The first format that claims a file. Only promptfoo writes a CSV file that stands alone."""
    is_lone_csv = "/" not in source.name and source.name.lower().endswith((".csv", ".tsv"))
    if is_lone_csv and not (is_json(source) or is_parquet(source) or source.is_zip):
        return harnesses.PROMPTFOO_CSV if harnesses.PROMPTFOO_CSV.claims(source) else None
    return next((format for format in harnesses.HARNESSES if format.claims(source)), None)


def is_hidden(source: Source) -> bool:
    """Whether a file is hidden below the folder that the user chose, which may be so itself."""
    parts = PurePosixPath(source.name).parts
    return is_hidden_path(parts[1:] or parts)


def is_plain_text(source: Source) -> bool:
    """Whether a file is text that is neither named nor laid out as results are."""
    try:
        source = source.decompressed()
        if source.name.lower().endswith((*_RESULTS, *_NEVER_RESULTS, ".pdf")) or source.is_zip:
            return False
        return not ("\0" in source.head or has_known_header(source))
    except InputError:  # Reading it will say what is wrong.
        return False


def _never_results(source: Source) -> bool:
    return source.name.lower().endswith(_NEVER_RESULTS)


def _is_table(source: Source) -> bool:
    if source.size == 0 and source.stem.endswith(("failures", "errors")):
        return False  # Nothing failed.
    if source.name.lower().endswith(_RESULTS):
        return True
    kinds = (is_parquet, is_workbook, is_json, has_known_header)
    return not _never_results(source) and any(is_kind(source) for is_kind in kinds)
