"""What an explanation found, and its sentences."""

from dataclasses import dataclass, field
from typing import Literal

from evalstats.stats.checks import Integers

PatternCode = Literal[
    "empty",
    "declined",
    "looping",
    "script",
    "cut_off",
    "wrapped",
    "malformed",
    "answer_line",
    "longer",
    "shorter",
    "new_phrase",
    "lost_phrase",
    "error",
    "reason_phrase",
    "new_tool",
    "dropped_tool",
    "changed_column",
    "column",
    "question_length",
    "holds_expected",
]


@dataclass(frozen=True)
class Trait:
    """What some items have in common, in words."""

    code: PatternCode
    predicate: str
    """What follows "175 of the 204"."""
    discreet: str = ""
    """The same without the users' text, where the predicate quotes any."""

    def said(self, *, texts: bool) -> str:
        return self.predicate if texts else self.discreet or self.predicate


@dataclass(frozen=True, eq=False, kw_only=True)
class Pattern:
    """A trait of some of a row's broken items."""

    trait: Trait
    items: Integers = field(repr=False)
    """The broken items that have it, by their numbers in the `Pairing`. The first is typical."""
    broken: int
    contrast: str = ""
    """What makes the count remarkable, such as "; none did before"."""
    also: tuple[Trait, ...] = ()
    """Other traits of nearly the same items."""
    remark: str = ""

    @property
    def code(self) -> PatternCode:
        return self.trait.code

    def sentence(self, *, texts: bool = True) -> str:
        """Without `texts`, it quotes no prompt, output, error or reason."""
        count = len(self.items)
        subject = f"{count:,} of the {self.broken:,}"
        subject = f"All {count:,}" if count == self.broken > 1 else subject
        also = " and ".join(trait.said(texts=texts) for trait in self.also)
        sentences = [
            f"{subject} {self.trait.said(texts=texts)}{self.contrast}.",
            f"Most of those also {also}." if also else "",
            self.remark,
        ]
        return " ".join(filter(None, sentences))


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation:
    """What the broken items of one row share, or those of one metric across the tasks."""

    task: str | None
    """None across the tasks."""
    metric: str
    broken: int
    patterns: tuple[Pattern, ...] = ()
    """The one that explains most comes first."""
    holds_expected: Pattern | None = None
    """Failures whose output gives the expected answer. If that is new, it ends `patterns` too."""
    has_outputs: bool = True

    @property
    def filters(self) -> tuple[Pattern, ...]:
        """The patterns, and the failures that hold the expected answer."""
        return tuple(dict.fromkeys(filter(None, (*self.patterns, self.holds_expected))))

    def sentences(self, *, texts: bool = True) -> list[str]:
        """One for each filter, after one that says so if there is no pattern."""
        found = [pattern.sentence(texts=texts) for pattern in self.filters]
        if self.patterns:
            return found
        if not self.has_outputs:
            return ["No pattern was found. Add both runs’ outputs to the files to look for more."]
        return ["No pattern stands out from chance.", *found]


def quoted(text: str, most: int = 80) -> str:
    text = " ".join(text.split())
    return f"“{text}”" if len(text) <= most else f"“{text[: most - 1]}…”"
