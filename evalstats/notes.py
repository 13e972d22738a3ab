"""Caveats that travel inside results."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Something a reader should know: a stable `code` for scripts, and a sentence for people."""

    code: str
    text: str

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "text": self.text}


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun: "1 item", "1,200 items"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: list[str], *, most: int = 3) -> str:
    """Write names as prose: "a, b and c", or "a, b, c and 4 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
