"""What one tab remembers beside its workspace: the way back, and its place in the store."""

import threading
from dataclasses import dataclass, field, replace

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.review.annotations import grades_in
from evalstats.review.review import Memo
from evalstats.review.sign_off import runs_digest
from evalstats.workspace.store import Store, StoredReview
from evalstats.workspace.workspace import Workspace

UndoStack = tuple[Workspace, ...]
"""The workspaces before the present one, oldest first."""

MOST_STEPS = 50
MOST_FILE_CHANGES = 3
"""Each holds files that would otherwise be freed. Replacing both runs takes two."""


def push_step(stack: UndoStack, before: Workspace, after: Workspace) -> UndoStack:
    """The stack with one more step, less those too far back. One that changes nothing is no step.

    Results are not kept, since they are large.
    """
    if not after.differs_from(before):
        return stack
    stack = (*stack, replace(before, memo=Memo()))[-MOST_STEPS:]
    pairs = enumerate(zip(stack, (*stack[1:], after), strict=True))
    changes = [number for number, (old, new) in pairs if _file_ids(old) != _file_ids(new)]
    too_old = changes[:-MOST_FILE_CHANGES]
    return stack[too_old[-1] + 1 :] if too_old else stack


def _file_ids(space: Workspace) -> set[int]:
    """The identities of all that is large in a workspace."""
    texts = (*space.screening.training, *space.screening.eval_files)
    return {*map(id, (*space.uploads, *texts, *space.rating_inputs))}


@dataclass(eq=False)
class StoreSession:
    """One tab's tie to the store: which review it is on, and when a step begins another.

    A step that lets go of a run or leaves a decision behind does, so the earlier one stays whole.
    """

    store: Store
    browser: str
    stored: StoredReview | None = None
    failure: str = ""
    """Why the tab's workspace is not in the store, for as long as it is not."""
    notice: str = ""
    _inherited: frozenset[Run] = frozenset()
    """What the last step kept of the earlier review. To replace these too completes that step."""
    _lock: threading.Lock = field(default_factory=threading.Lock)
    """The script of one click may still be running when that of the next begins."""

    @property
    def address(self) -> str | None:
        """That of the tab's review, once it has been saved or opened."""
        return self.stored.address if self.stored else None

    def recover(self) -> None:
        """Clear up after any save that was killed, and put what it cost in `notice`."""
        if self.store.recover(self.browser):
            self.notice = (
                "The app stopped while it was saving a new review, so that one was not kept. Load"
                " its files again."
            )

    def open(self, address: str) -> Workspace:
        """Move to the review at an address."""
        with self._lock:
            self._move_to(stored := self.store.open(address))
            self._inherited = frozenset()
            return stored.space

    def save(self, space: Workspace, *, by_user: bool = True) -> None:
        """Keep the workspace, or else put the reason in `failure`."""
        with self._lock:
            before = self.stored.space if self.stored else space
            lost = _lost_runs(before, space)
            anew = not lost <= self._inherited or _crosses_a_decision(before, space)
            try:
                stored = self.store.save(space, self.browser, self.stored, anew=anew)
            except InputError as error:
                self.failure = str(error)
                return
            if anew and stored.is_new and not self.failure:
                self._inherited = frozenset(before.runs) - lost
            elif by_user:
                self._inherited = self._inherited - lost if lost and not anew else frozenset()
            self._move_to(stored)

    def open_if_changed(self) -> Workspace | None:
        """The review as another tab has changed it, unless this one has unsaved changes."""
        with self._lock:
            if self.stored is None or self.failure:
                return None
            entry, revision = self.store.find(self.stored.address), self.stored.header.revision
            if not (entry and entry.header) or entry.header.revision == revision:
                return None
        space = self.open(entry.address)
        self.notice = "This review was changed in another tab, and is shown as it is now."
        return space

    def _move_to(self, stored: StoredReview) -> None:
        self.stored, self.failure, self.notice = stored, "", stored.notice or self.notice


def _crosses_a_decision(before: Workspace, after: Workspace) -> bool:
    """Whether a change of runs left a decision behind, or Undo went back to one."""
    if before.chosen == after.chosen:
        return False
    had, has = (bool(space.sign_off or space.draft) for space in (before, after))
    return had != has or _is_decided(before) != _is_decided(after)


def _is_decided(space: Workspace) -> bool:
    """Whether it has a decision that is on its chosen runs, and not carried over from others."""
    chosen = filter(None, space.chosen)
    return space.sign_off is not None and space.sign_off.basis.runs == runs_digest(*chosen)


def _lost_runs(before: Workspace, after: Workspace) -> set[Run]:
    """The runs that have gone, unless their files were only read again, at no cost in marks."""
    gone = set(before.runs) - set(after.runs)
    if _count_marks(after) < _count_marks(before):
        return gone
    read = {file for upload in after.uploads if upload.sources for file in upload.files}
    return {run for run in gone if not (run.reading.files and read.issuperset(run.reading.files))}


def _count_marks(space: Workspace) -> int:
    return sum(len(marks) + len(grades_in(marks)) for marks in space.annotations.values())
