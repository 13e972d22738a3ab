"""What a visitor first sees: the sample, or what the command line named."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalstats.workspace.workspace import Workspace

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""The folder of `app.py`: inside an installed package, or the checkout."""

_named: list["Workspace"] = []


def open_on(workspace: "Workspace") -> None:
    _named[:] = [workspace]


def is_named() -> bool:
    return bool(_named)


def first_workspace() -> "Workspace":
    """Every visitor starts from the same one, which nothing can change."""
    return _named[0] if _named else sample()


def sample() -> "Workspace":
    from evalstats.workspace.sample import sample_workspace

    return sample_workspace(ROOT / "sample_data")
