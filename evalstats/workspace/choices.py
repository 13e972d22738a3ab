"""All that the user has chosen about a review, which outlasts any one pair of runs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from evalstats.agreement.choices import Choices
from evalstats.model.notes import listed
from evalstats.model.settings import EVERY_METRIC, Settings
from evalstats.review import Display, Review

_SETTINGS = {
    "metrics": "deciding on {}",
    "compute": "working out {}",
    "added_metrics": "counting {}",
    "ignored": "ignoring {}",
    "unscored_when": "the marks of failure in {}",
    "lower_is_better": "“Lower is better” for {}",
    "higher_is_better": "“Higher is better” for {}",
    "bounds": "the range of {}",
    "margins": "the margin for {}",
    "weights": "the weighting of {}",
    "unscored": "what to do with unscored items",
    "must_pass": "must-pass for {}",
    "by": "grouping by {}",
    "task_names": "the match for the task {}",
    "metric_names": "the match for the metric {}",
    "design_fixed": "your word that the design was chosen beforehand",
}
"""What to call a setting that is dropped. The braces take the names that it was about."""


@dataclass(frozen=True)
class ChartEdits:
    """The edits that suit the rows of one grouping only."""

    title: str = ""
    hidden: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, kw_only=True)
class ReviewChoices:
    """The choices that a review takes, and those that are set aside until they apply again."""

    settings: Settings = field(default_factory=Settings)
    display: Display = field(default_factory=Display)
    """Without the runs' names, which belong to the runs and not to their roles."""
    exclude_flagged: bool = False
    rater_choices: Choices = field(default_factory=Choices)
    judged_metric: str | None = None
    use_corrected: bool = False
    order: str | None = None
    """What a history is ordered by, if not by what is found."""
    resource: str | None = None
    """What a ranking weighs the scores against, if not the usual."""

    spare_weights: Mapping[str, float] = field(default_factory=dict)
    """The user's own weights, while tasks or items count equally."""
    spare_edits: Mapping[str, ChartEdits] = field(default_factory=dict)
    """The edits of the groupings that are not on show, by their column, or "" for the task."""

    def taken_from(self, review: Review) -> Self:
        """The review's choices, with nothing set aside or brought back."""
        return replace(
            self,
            settings=review.settings,
            display=replace(review.display, baseline="", candidate=""),
            exclude_flagged=review.exclude_flagged,
            rater_choices=review.rater_choices,
            judged_metric=review.judged_metric,
            use_corrected=review.use_corrected,
        )

    def revised(self, review: Review) -> Self:
        """The review's choices. Those that they displace are set aside."""
        new = self.taken_from(review)
        if not isinstance(new.settings.weights, str):
            new = replace(new, spare_weights={})
        elif not isinstance(self.settings.weights, str):
            new = replace(new, spare_weights=self.settings.weights)
        as_grouped = replace(new, settings=replace(new.settings, by=self.settings.by))
        return as_grouped.grouped_by(new.settings.by)

    def grouped_by(self, column: str | None) -> Self:
        """With another grouping on show, and the edits that it had when it last was."""
        edits = self.edits
        shown = edits.pop(column or "", ChartEdits())
        return replace(
            self,
            settings=replace(self.settings, by=column),
            display=replace(self.display, title=shown.title, hidden=shown.hidden),
            spare_edits=edits,
        )

    @property
    def edits(self) -> dict[str, ChartEdits]:
        """The edits of every grouping that has any."""
        shown = ChartEdits(self.display.title, self.display.hidden)
        every = {**self.spare_edits, self.settings.by or "": shown}
        return {column: own for column, own in every.items() if own != ChartEdits()}

    def untitled(self) -> Self:
        """Without titles, which state a finding about two runs in one order."""
        spare = {column: replace(own, title="") for column, own in self.spare_edits.items()}
        return replace(self, display=replace(self.display, title=""), spare_edits=spare)

    def missing_from(self, other: "ReviewChoices") -> list[str]:
        """A phrase for each of these choices that the other lacks."""
        kept = other._made()
        return [
            phrase.format(listed(gone, most=5))
            for phrase, names in self._made().items()
            if (gone := [name for name in names if name not in kept.get(phrase, ())])
        ]

    def _made(self) -> dict[str, Collection[str]]:
        """What each choice is about, by its phrase."""
        edits, usual = self.edits.values(), Settings()
        made: dict[str, Collection[str]] = {}
        for own in fields(Settings):
            name = "margins" if own.name == "margin" else own.name
            if (value := getattr(self.settings, name)) != getattr(usual, name):
                phrase = _SETTINGS.get(name, "your choice about {}")
                made[phrase] = [*made.get(phrase, ()), *_subjects(value)]
        weights = _SETTINGS["weights"]
        return made | {
            weights: [*made.get(weights, ()), *self.spare_weights],
            "the title {}": [f"“{own.title}”" for own in edits if own.title],
            "hiding {}": [f"{task} ({metric})" for own in edits for task, metric in own.hidden],
            "your name for {}": self.display.tasks,
            "the credit {}": [f"“{self.display.source}”"] if self.display.source else [],
            "checking the judge of {}": [self.judged_metric] if self.judged_metric else [],
            "deciding on corrected grades": [""] if self.use_corrected else [],
            "leaving out flagged items": [""] if self.exclude_flagged else [],
            "your choices about the raters": [""] if self.rater_choices != Choices() else [],
        }


def _subjects(setting: Any) -> list[str]:
    """The tasks, metrics or columns that a setting names."""
    names = setting if isinstance(setting, Mapping | tuple) else [setting]
    return ["every metric" if name == EVERY_METRIC else str(name) for name in names]
