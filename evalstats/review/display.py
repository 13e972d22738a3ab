"""How results are shown. Nothing here can change a number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

IntervalChoice = Literal["standard", "both", "bootstrap"]
PictureSize = Literal["document", "slide"]


@dataclass(frozen=True, kw_only=True)
class Display:
    """Titles, names and chosen rows. A blank text means the usual one."""

    title: str = ""
    baseline: str = ""
    candidate: str = ""
    tasks: Mapping[str, str] = field(default_factory=dict)
    source: str = ""
    """A credit for the data, at the foot of each chart."""
    hidden: tuple[tuple[str, str], ...] = ()
    """The task and metric of each row that the charts leave out."""
    interval: IntervalChoice = "standard"
    size: PictureSize = "document"
