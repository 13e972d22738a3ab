"""One tab's tie to the store: which review it is on, and when a step begins another."""

import threading
from dataclasses import dataclass, field

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.review.annotations import grades_in
from evalstats.workspace.store.store import Kept, Store
from evalstats.workspace.workspace import Workspace


@dataclass(eq=False)
class Keeper:
    """A step that lets go of a run begins another review, so that the earlier one stays whole."""

    store: Store
    browser: str
    kept: Kept | None = None
    failure: str = ""
    """Why the tab's workspace is not in the store, for as long as it is not."""
    notice: str = ""
    _inherited: frozenset[Run] = frozenset()
    """What the last step kept of the earlier review. To replace these too completes that step."""
    _lock: threading.Lock = field(default_factory=threading.Lock)
    """The script of one click may still be running when that of the next begins."""

    @property
    def address(self) -> str | None:
        return self.kept.address if self.kept else None

    def open(self, address: str) -> Workspace:
        with self._lock:
            self._hold(kept := self.store.open(address))
            self._inherited = frozenset()
            return kept.space

    def save(self, space: Workspace, *, by_user: bool = True) -> None:
        """Keep the workspace, or else record why not."""
        with self._lock:
            lost = _lost_runs(self.kept.space, space) if self.kept else set()
            anew = not lost <= self._inherited
            try:
                kept = self.store.save(space, self.browser, self.kept, anew=anew)
            except InputError as error:
                self.failure = str(error)
                return
            if anew and self.kept and kept.is_new and not self.failure:
                self._inherited = frozenset(self.kept.space.runs) - lost
            elif by_user:
                self._inherited = self._inherited - lost if lost and not anew else frozenset()
            self._hold(kept)

    def newer(self) -> Workspace | None:
        """The review as another tab has changed it, unless this one has unsaved changes."""
        with self._lock:
            if self.kept is None or self.failure:
                return None
            entry = self.store.find(self.kept.address)
            if not (entry and entry.header) or entry.header.revision == self.kept.header.revision:
                return None
        space = self.open(entry.address)
        self.notice = "This review was changed in another tab, and is shown as it is now."
        return space

    def _hold(self, kept: Kept) -> None:
        self.kept, self.failure, self.notice = kept, "", kept.notice or self.notice


def _lost_runs(before: Workspace, after: Workspace) -> set[Run]:
    """The runs that have gone, unless their files were only read again, at no cost in marks."""
    gone = set(before.runs) - set(after.runs)
    if _marks(after) < _marks(before):
        return gone
    read = {file for upload in after.uploads if upload.sources for file in upload.files}
    return {run for run in gone if not (run.reading.files and read.issuperset(run.reading.files))}


def _marks(space: Workspace) -> int:
    return sum(len(own) + len(grades_in(own)) for own in space.annotations.values())
