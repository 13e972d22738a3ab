"""All that a user chooses, in one object that the app, the commands and saved files hold alike.

The names of these fields are keys in users' saved reviews. Add one with a default, and rename none.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from msgspec import Meta

from evalstats.model.criteria import Policy
from evalstats.model.notes import listed
from evalstats.model.options import Lifetime, design_of, entries, option, options_of, reset_after
from evalstats.model.ratings import RaterChoices
from evalstats.model.run import InputFile, Run
from evalstats.model.settings import EVERY_METRIC, Settings

IntervalChoice = Literal["standard", "both", "bootstrap"]
PictureSize = Literal["document", "slide"]
ChartPart = Literal["items", "scores", "interval", "setting"]
Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]


@dataclass(frozen=True, kw_only=True)
class Display:
    """How results are shown. Nothing here can change a number. A blank text means the usual one."""

    title: str = option("", "Title", lasts="pair", dropped="the title “{}”")
    tasks: Mapping[str, str] = option({}, "Tasks’ names", lasts="fit", dropped="your name for {}")
    source: str = option("", "Credit for the data", lasts="always")
    hidden: tuple[tuple[str, str], ...] = option((), "Rows to hide", dropped="hiding {}")
    """The task and metric of each row that the charts leave out."""
    interval: IntervalChoice = option(
        "standard",
        "Interval",
        "The line around each change is the range that the true change is likely in. The bootstrap"
        " is a second way to get it, which runs too narrow on few items.",
        lasts="always",
        words={"standard": "Standard", "both": "Both", "bootstrap": "Bootstrap"},
    )
    size: PictureSize = option(
        "document",
        "Picture size",
        "For copies and downloads.",
        lasts="always",
        words={"document": "Document", "slide": "Slide (16:9)"},
    )
    dark: bool = option(
        False,
        "Background",
        "For copies, downloads and slides.",
        lasts="always",
        words={False: "Light", True: "Dark"},
    )
    method: bool = option(
        False,
        "Footnote",
        "Regressions, leaks and open assumptions are stated either way.",
        lasts="always",
        words={False: "Plain", True: "Full method"},
    )
    hidden_columns: tuple[ChartPart, ...] = option(
        (),
        "Columns to hide",
        lasts="always",
        words={
            "items": "Items",
            "scores": "Each run’s score",
            "interval": "Interval",
            "setting": "Setting",
        },
    )

    # The rest are for the launch pictures.
    roll_up: str = option("", "Roll tasks up by", lasts="fit")
    runs: tuple[str, ...] = option((), "Runs, in order", lasts="fit")
    candidate_first: bool = option(False, "Candidate first", lasts="always")
    first_rows: tuple[str, ...] = option((), "Rows to put first, in order", lasts="fit")
    categories: Mapping[str, str] = option({}, "Categories", lasts="fit")
    conditions: Mapping[str, str] = option({}, "Settings of benchmarks", lasts="fit")
    """These two are by "task/metric", or by a group's name. A blank removes what was published."""
    notes: Mapping[str, Mapping[str, str]] = option({}, "Notes on scores", lasts="fit")
    """By the run's name, and then likewise."""
    colours: Mapping[str, Colour] = option({}, "Colours", lasts="fit", dropped="the colour of {}")
    """By the run's name."""
    titles: Mapping[str, str] = option({}, "Launch titles", dropped="your launch title")
    """The user's wording for a title, by the usual one: it goes when the finding does."""


@dataclass(frozen=True)
class ChartEdits:
    """The fields of `Display` that suit the rows of one grouping only."""

    title: str = option("", "Title", lasts="pair")
    hidden: tuple[tuple[str, str], ...] = option((), "Rows to hide")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The choices that results follow, and those that are set aside until they apply again."""

    settings: Settings = field(default_factory=Settings)
    display: Display = field(default_factory=Display)
    policy: Policy = option(Policy(), "Release criteria", dropped="the release criteria")
    exclude_flagged: bool = option(
        False,
        "Decide without the flagged items",
        lasts="fit",
        design=True,
        dropped="leaving out flagged items",
    )
    rater_choices: RaterChoices = field(default_factory=RaterChoices)
    judged_metric: str | None = option(
        None, "The judge’s metric", dropped="checking the judge of {}"
    )
    """The metric whose judge people's labels check, if not the first."""
    use_corrected: bool = option(
        False,
        "Decide on the corrections",
        lasts="pair",
        design=True,
        dropped="deciding on your corrections",
    )
    order: str | None = option(None, "Order by", lasts="fit", dropped="ordering by {}")
    """What a history is ordered by, if not by a date, step or version."""
    ranked: tuple[str, ...] = option((), "Runs to rank", lasts="fit")
    """The names of the runs that a ranking is of. With fewer than two, it is of all."""
    resource: str | None = option(None, "Weigh the score against", lasts="fit")
    """What a ranking weighs the scores against, if not the usual."""

    spare_weights: Mapping[str, Annotated[float, Meta(ge=0)]] = option({}, "Weights", lasts="fit")
    """The user's own weights, while tasks or items count equally."""
    spare_edits: Mapping[str, ChartEdits] = field(default_factory=dict)
    """The edits of the groupings that are not on show, by their column, or "" for the task."""

    def with_changes(self, **changes: Any) -> Self:
        """With the changes that a user made, and what follows from them.

        Weights and a grouping's edits that they displace are set aside. A confirmation of the
        design does not outlast an edit of it.
        """
        new = replace(self, **changes)
        if self.settings.design_fixed and new.design != self.design:
            new = replace(new, settings=replace(new.settings, design_fixed=None))
        if not isinstance(new.settings.weights, str):
            new = replace(new, spare_weights={})
        elif not isinstance(self.settings.weights, str):
            new = replace(new, spare_weights=self.settings.weights)
        as_before = replace(new, settings=replace(new.settings, by=self.settings.by))
        return as_before.with_grouping(new.settings.by)

    def with_settings(self, **changes: Any) -> Self:
        """`with_changes`, for fields of `Settings`."""
        return self.with_changes(settings=replace(self.settings, **changes))

    def with_grouping(self, column: str | None) -> Self:
        """With another grouping on show, and the edits that it had when it last was."""
        if column == self.settings.by:
            return self
        edits = self._edits
        shown = edits.pop(column or "", ChartEdits())
        return replace(
            self,
            settings=replace(self.settings, by=column),
            display=replace(self.display, **vars(shown)),
            spare_edits=edits,
        )

    @property
    def design(self) -> dict[str, Any]:
        """The choices that decide which scores count, and for how much."""
        return design_of(self.settings) | design_of(self)

    @property
    def has_titles(self) -> bool:
        """Whether the user wrote a title for any picture."""
        return bool(self.display.titles) or any(edits.title for edits in self._edits.values())

    def without_titles(self) -> Self:
        """Without the charts' titles, which state a finding about two runs in one order."""
        spare = {column: replace(edits, title="") for column, edits in self.spare_edits.items()}
        return replace(self, display=replace(self.display, title=""), spare_edits=spare)

    def reset_after(self, lifetime: Lifetime) -> Self:
        """With every option that lasts no longer than this at its default."""
        spare = {column: reset_after(lifetime, edits) for column, edits in self.spare_edits.items()}
        return replace(
            reset_after(lifetime, self),
            settings=reset_after(lifetime, self.settings),
            display=reset_after(lifetime, self.display),
            spare_edits={column: edits for column, edits in spare.items() if edits != ChartEdits()},
        )

    def missing_from(self, other: "Choices") -> list[str]:
        """A phrase for each of these choices that the other lacks."""
        kept = other._subjects_by_phrase()
        return [
            phrase.format(listed(gone, most=5))
            for phrase, subjects in self._subjects_by_phrase().items()
            if (gone := [name for name in subjects if name not in kept.get(phrase, ())])
        ]

    @property
    def _edits(self) -> dict[str, ChartEdits]:
        """The edits of every grouping that has any, on show or not."""
        shown = ChartEdits(self.display.title, self.display.hidden)
        every = {**self.spare_edits, self.settings.by or "": shown}
        return {column: edits for column, edits in every.items() if edits != ChartEdits()}

    def _subjects_by_phrase(self) -> dict[str, Collection[str]]:
        """For each option off its default, the phrase for losing it and the names that it holds."""
        spare = (replace(Display(), **vars(edits)) for edits in self.spare_edits.values())
        made: dict[str, Collection[str]] = {}
        for table in (self.settings, self.display, *spare, self):
            for name, declared, value in entries(table):
                if value != declared.default:
                    named = options_of(Settings)["weights"] if name == "spare_weights" else declared
                    phrase = named.dropped or f"“{named.label}”"
                    subjects = _subjects(self.settings.margins if name == "margin" else value)
                    made[phrase] = [*made.get(phrase, ()), *subjects]
        if self.rater_choices != RaterChoices():
            made["your choices about the raters"] = [""]
        return made


def _subjects(value: Any) -> list[str]:
    """The tasks, metrics, rows or columns that an option's value names."""
    names = value if isinstance(value, Mapping | tuple) else [value]
    texts = ("{} ({})".format(*name) if isinstance(name, tuple) else str(name) for name in names)
    return ["every metric" if text == EVERY_METRIC else text for text in texts]


def distinct_names(*runs: Run, shown: bool = True) -> tuple[str, ...]:
    """Names that tell runs apart. Namesakes, such as a model under two prompts, gain their files'.

    Unless `shown`, they start from the full names, which may quote a prompt.
    """
    given = [run.shown_name if shown else run.name for run in runs]
    files = [(run.reading.files or (InputFile("", ""),))[0] for run in runs]
    for suffixes in (
        [""] * len(runs),
        [f" ({file.name.partition('/')[0]})" for file in files],
        [f" ({file.sha256[:6]})" for file in files],
    ):
        names = tuple(name + suffix for name, suffix in zip(given, suffixes, strict=True))
        if len(set(names)) == len(runs):
            break
    return names
