"""The way back from any step."""

from dataclasses import replace

from evalstats.review.memo import Memo
from evalstats.workspace.workspace import Workspace

Past = tuple[Workspace, ...]
"""The workspaces before the present one, oldest first."""

MOST_STEPS = 50
MOST_FILE_CHANGES = 3
"""Each holds files that would otherwise be freed. Replacing both runs takes two."""


def recorded(history: Past, before: Workspace, after: Workspace) -> Past:
    """With one more step, less those too far back. Results are not kept, since they are large."""
    past = (*history, replace(before, memo=Memo()))[-MOST_STEPS:]
    pairs = enumerate(zip(past, (*past[1:], after), strict=True))
    changes = [number for number, (old, new) in pairs if _files(old) != _files(new)]
    too_old = changes[:-MOST_FILE_CHANGES]
    return past[too_old[-1] + 1 :] if too_old else past


def _files(space: Workspace) -> set[int]:
    """The identities of all that is large in a workspace."""
    texts = (*space.screening.training, *space.screening.own_eval)
    return {*map(id, (*space.uploads, *texts, *space.rating_inputs))}
