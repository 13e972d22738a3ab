"""What a visitor first sees: the sample, or what the command line named."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalstats.workspace.workspace import Workspace

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""The folder of `app.py`: inside an installed package, or the checkout."""
SAMPLE = ROOT / "sample_data"

_named: list["Workspace"] = []


def open_on(workspace: "Workspace") -> None:
    """Have every visitor start from this workspace in place of the sample."""
    _named[:] = [workspace]


def is_named() -> bool:
    """Whether the command line named what to open."""
    return bool(_named)


def first_workspace() -> "Workspace":
    """The workspace that every visitor starts from. It is immutable, so they can share it."""
    from evalstats.workspace.sample import sample_with_criteria

    return _named[0] if _named else sample_with_criteria(SAMPLE)


def sample() -> "Workspace":
    """The synthetic sample, which is read once."""
    from evalstats.workspace.sample import sample_workspace

    return sample_workspace(SAMPLE)
