"""Searching shards in this process, in several, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from evalstats.contamination.searching import MatchesT, ScanCounts, Searcher, Shard, search_shard
from evalstats.errors import InputError
from evalstats.readers.streaming.corpus import CorpusFile

_REPORT_SECONDS = 0.1
_CONNECT_SECONDS = 15

_scan_in_worker: Callable[[Shard], ScanCounts[Any]]


@dataclass(frozen=True)
class Progress:
    """How far a scan is, in bytes as stored. Speed and time left are None until it has begun."""

    bytes_done: int
    bytes_total: int
    bytes_per_second: float | None
    seconds_left: float | None


class _ProgressMeter:
    """Counts finished bytes, and reports the start, the end, and ten times a second between."""

    def __init__(self, shards: Sequence[Shard], report: Callable[[Progress], None] | None) -> None:
        self.done = 0
        self._total = sum(shard.size for shard in shards)
        self._report = report or (lambda _: None)
        self._started = self._reported = time.perf_counter()
        self._report(Progress(0, self._total, None, None))

    def advance(self, count: int) -> None:
        self.done += count
        now = time.perf_counter()
        if count and (self.done == self._total or now - self._reported >= _REPORT_SECONDS):
            self._reported = now
            speed = self.done / (now - self._started)
            self._report(Progress(self.done, self._total, speed, (self._total - self.done) / speed))


@dataclass(frozen=True)
class Executor:
    """Who searches: so many processes here, or the workers of a Dask scheduler."""

    workers: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers < 1:
            raise InputError(f"The number of workers must be 1 or more, not {self.workers!r}.")

    def search(
        self,
        searcher: Searcher[MatchesT],
        fields: Sequence[str],
        shards_for: Callable[[int], list[Shard]],
        report: Callable[[Progress], None] | None,
    ) -> ScanCounts[MatchesT]:
        """Search the shards that `shards_for` makes for the number of workers."""
        counts = ScanCounts(searcher.no_matches())
        for part in (
            _on_cluster(searcher, fields, shards_for, self.scheduler, report)
            if self.scheduler
            else _locally(searcher, fields, shards_for(self.workers), self.workers, report)
        ):
            counts.merge(part)
        return counts


def _locally(
    searcher: Searcher[MatchesT],
    fields: Sequence[str],
    shards: Sequence[Shard],
    workers: int,
    report: Callable[[Progress], None] | None,
) -> Iterator[ScanCounts[MatchesT]]:
    """Yield the counts of each shard, as it is finished."""
    meter = _ProgressMeter(shards, report)
    if min(workers, len(shards)) > 1:
        return _in_processes(searcher, fields, shards, min(workers, len(shards)), meter)
    return (search_shard(searcher, fields, shard, meter.advance) for shard in shards)


def _in_processes(
    searcher: Searcher[MatchesT],
    fields: Sequence[str],
    shards: Sequence[Shard],
    workers: int,
    meter: _ProgressMeter,
) -> Iterator[ScanCounts[MatchesT]]:
    # A fork starts at once and shares the searcher, but is safe only without other threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    done, abandoned = context.Value("q", 0), context.Event()
    waiting = iter(sorted(shards, key=lambda shard: -shard.size))
    running: set[Future[ScanCounts[MatchesT]]] = set()
    with ProcessPoolExecutor(workers, context, _start, (searcher, fields, done, abandoned)) as pool:
        try:
            while True:
                room = 2 * workers - len(running)
                running |= {pool.submit(_scan, shard) for shard in islice(waiting, room)}
                if not running:
                    return
                finished, running = wait(running, _REPORT_SECONDS, FIRST_COMPLETED)
                meter.advance(done.value - meter.done)
                yield from (future.result() for future in finished)
        except BrokenProcessPool as error:
            raise InputError(
                "A worker was ended mid-scan, perhaps for lack of memory. Scan again with fewer"
                " workers."
            ) from error
        finally:
            abandoned.set()  # Or an interrupted scan would wait for shards that may take hours.


def _start(searcher: Searcher[Any], fields: Sequence[str], done: Any, abandoned: Any) -> None:
    def advance(count: int) -> None:
        if abandoned.is_set():
            raise InterruptedError
        with done.get_lock():
            done.value += count

    global _scan_in_worker
    _scan_in_worker = partial(search_shard, searcher, fields, advance=advance)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A parent that is ended by a signal has no chance to stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _scan(shard: Shard) -> ScanCounts[Any]:
    return _scan_in_worker(shard)


def _on_cluster(
    searcher: Searcher[MatchesT],
    fields: Sequence[str],
    shards_for: Callable[[int], list[Shard]],
    scheduler: str,
    report: Callable[[Progress], None] | None,
) -> Iterator[ScanCounts[MatchesT]]:
    """Yield each shard's counts from Dask workers, which must see the files at the same paths."""
    with _connect(scheduler) as client:
        from distributed import as_completed

        threads = sum(client.nthreads().values())
        shards = [
            replace(shard, file=_absolute(shard.file)) for shard in shards_for(max(threads, 2))
        ]
        meter = _ProgressMeter(shards, report)
        # As a task, unlike scattered data, the searcher is sent again if its worker is lost.
        sent = client.submit(pickle.loads, pickle.dumps(searcher), pure=False)
        waiting = iter(shards)
        running = as_completed(loop=client.loop)
        sizes: dict[Any, int] = {}
        while True:
            for shard in islice(waiting, 4 * max(threads, 1) - len(sizes)):
                future = client.submit(partial(search_shard, shard=shard), sent, fields, pure=False)
                sizes[future.key] = shard.size
                running.add(future)
            if not sizes:
                return
            future = next(running)
            if future.status in ("error", "cancelled"):
                cause = future.exception() if future.status == "error" else "it was cancelled"
                raise InputError(
                    f"The cluster at {scheduler} could not finish the scan: {cause}. Check that it "
                    "is still running, and has this version of evalstats on every machine."
                )
            yield future.result()
            meter.advance(sizes.pop(future.key))


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "Scanning on a cluster needs Dask. Install evalstats with its cluster extra "
            "(pip install '.[cluster]' in its folder), or scan without a scheduler."
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {scheduler}. Check that it is running, "
            "and that the address has the form tcp://HOST:PORT."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise InputError(
            f"The Dask scheduler at {scheduler} has no workers. Start some with `dask worker`."
        ) from error
    return client


def _absolute(file: CorpusFile) -> CorpusFile:
    return replace(file, path=Path(file.path).absolute()) if file.data is None else file


class ComparisonProgress(NamedTuple):
    """So many questions of a total have been set beside their shortlists."""

    done: int
    total: int


SearchProgress = Progress | ComparisonProgress
"""The corpus is read first, and then the questions are compared."""
