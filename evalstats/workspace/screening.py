"""What to screen for contamination, and against what."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from evalstats import contamination
from evalstats.errors import InputError
from evalstats.model.run import KEYS, Run
from evalstats.readers.files import ClassifiedFiles
from evalstats.readers.io.source import Source
from evalstats.readers.read import read_sources
from evalstats.readers.streaming.records import first_fields

if TYPE_CHECKING:
    from evalstats.contamination import CorpusFile, EvalItem, Progress, Scan
    from evalstats.contamination.parallel import SearchProgress


@dataclass(frozen=True, kw_only=True)
class Screening:
    """The inputs of a scan."""

    training: tuple[CorpusFile, ...] = ()
    eval_files: tuple[Source, ...] = ()
    """Files of eval items to screen in place of the compared runs' questions."""
    n: int = 5
    eval_fields: tuple[str, ...] = ()
    training_fields: tuple[str, ...] = ()
    workers: int = 1
    scheduler: str | None = None
    earlier: Scan | None = field(default=None, compare=False, repr=False)
    """A scan whose reworded matches still hold, and which the next one takes over."""

    def with_changes(self, latest: Scan | None, **changes: Any) -> Self:
        """With these changes. Reworded matches last while all the text they came from is read."""
        new = replace(self, **changes)
        earlier = (
            latest if latest and (latest.reworded_model or latest.rewordings) else self.earlier
        )
        kept = self.training and set(self.training) <= set(new.training)
        if not (earlier and kept and new.training_fields == self.training_fields):
            return replace(new, earlier=None)
        model = earlier.reworded_model if new.training == self.training else None
        return replace(new, earlier=replace(earlier, reworded_model=model))

    def run(
        self, runs: Sequence[Run] = (), progress: Callable[[Progress], None] | None = None
    ) -> Scan:
        """Scan the training text for these runs' questions, or for those of `eval_files`."""
        items = (
            self._items_in_files()
            if self.eval_files
            else contamination.items_to_screen(runs, self.eval_fields)
        )
        result = contamination.scan(
            items,
            self.training,
            n=self.n,
            fields=self.training_fields,
            workers=self.workers,
            scheduler=self.scheduler,
            progress=progress,
        )
        return (
            contamination.with_earlier_rewordings(result, self.earlier) if self.earlier else result
        )

    def find_rewordings(
        self, result: Scan, model: str, report: Callable[[SearchProgress], None]
    ) -> Scan:
        """The `result` of this screening, with its items' reworded copies."""
        from evalstats.contamination.reworded.search import (
            with_rewordings,  # SciPy is slow to load.
        )

        executor = contamination.Executor(self.workers, self.scheduler)
        return with_rewordings(result, self.training, model, executor, report)

    def field_choices(self, runs: Sequence[Run]) -> tuple[list[str], list[str]]:
        """The fields that the eval and the training text seem to have."""
        if self.eval_files:
            ours = contamination.eval_fields(self.eval_files[0])
        else:
            ours = sorted({name for run in runs for name in run.records} - {*KEYS})
        return ours, first_fields(self.training[0]) if self.training else []

    def _items_in_files(self) -> list[EvalItem]:
        """A harness's results are read as runs; a table of texts needs no scores."""
        classified = ClassifiedFiles()
        classified.add(self.eval_files, alone=len(self.eval_files) == 1)
        if classified.claimed or not classified.tables:
            return contamination.items_to_screen(read_sources(self.eval_files), self.eval_fields)
        return [
            item
            for table in classified.tables
            for item in contamination.eval_items.eval_items(table, self.eval_fields)
        ]


def covers(scan: Scan, runs: Sequence[Run], columns: Sequence[str]) -> bool:
    """Whether a scan could check any of these runs' questions, or these columns of theirs."""
    screened = {
        item.text_hash for item in scan.items if item.flag != "unscreened" or item.confirmed
    }
    texts = (text for run in runs for text in contamination.question_texts(run, columns).unique())
    return not screened.isdisjoint(map(contamination.text_hash, texts))


def open_scan(source: Source) -> Scan:
    """Read what `evalstats contamination --json` wrote."""
    data = source.decompressed().json()
    try:
        return contamination.Scan.from_dict(data)
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from error


def is_saved_scan(source: Source) -> bool:
    """Whether a file begins as the JSON of a scan does."""
    return all(f'"{key}"' in source.head[:400] for key in ("schema", "status", "exact_duplicates"))
