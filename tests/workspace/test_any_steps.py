"""Whatever the steps and their order, what the user loaded or chose stays, or is named as lost."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import pandas as pd
from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from evalstats import InputError, ReadOptions, Settings
from evalstats.contamination import CorpusFile
from evalstats.readers.io.source import Source
from evalstats.review import Choices
from evalstats.workspace import checks, reading, runs
from evalstats.workspace.ratings import RatingFile, name_of
from evalstats.workspace.saved import save_review
from evalstats.workspace.session import push_step
from evalstats.workspace.workspace import Workspace
from tests.synthetic import flips, tables
from tests.workspace.support import source

EVALS = {"exam": ("maths", "law"), "short exam": ("maths",), "chat": ("tone", "safety")}
"""The first two share questions. The last has only the names of its columns in common with them."""
KIND = {"maths": "exam", "law": "exam", "tone": "chat", "safety": "chat"}
SIDES = st.sampled_from([0, 1])
PICKS = st.integers(0, 5)


@cache
def results(name):
    frame = tables({task: flips(fixed=3, broken=1, passing=4) for task in EVALS[name]})[1]
    return frame.assign(lang=["en", "fr"] * (len(frame) // 2))


@dataclass(frozen=True)
class Work:
    """Something that the user did, and the words that must be said if a step undoes it."""

    holds: Callable[[Workspace], bool]
    words: str


def setting(name, value, words):
    def holds(space):
        return getattr(space.choices.settings, name) == value

    return (lambda space: space.with_settings(**{name: value})), Work(holds, words)


def chart_edit(review, name, value, words):
    """It holds if it is there whenever this grouping is on show."""
    column = review.settings.by

    def holds(space):
        return getattr(space.choices.with_grouping(column).display, name) == value

    return (lambda space: space.with_display(**{name: value})), Work(holds, words)


def own_weights(weights):
    def holds(space):
        return weights in (space.choices.settings.weights, space.choices.spare_weights)

    return (lambda space: space.with_settings(weights=weights)), Work(holds, "weighting")


def display(name, value, words):
    work = Work(lambda space: getattr(space.choices.display, name) == value, words)
    return (lambda space: space.with_display(**{name: value})), work


def colour(run):
    """It holds while the run has that colour, under whatever name."""

    def paint(space):
        return space.with_display(colours={space.name_of(run): "#882255"})

    def holds(space):
        return run not in space.runs or space.name_of(run) in space.choices.display.colours

    return paint, Work(holds, "colour")


CHOICES = {
    "direction": lambda *_: setting("lower_is_better", ("score",), "Lower is better"),
    "margin": lambda *_: setting("margin", {"score": 0.2}, "margin for score"),
    "range": lambda *_: setting("bounds", {"score": (0, 2)}, "range of score"),
    "metrics": lambda *_: setting("metrics", ("score",), "deciding on score"),
    "confidence": lambda *_: setting("confidence", 0.9, "confidence"),
    "unscored": lambda *_: setting("unscored", "worst", "unscored"),
    "design": lambda *_: setting("design_fixed", True, "chosen beforehand"),
    "must pass": lambda _, task: setting("must_pass", (task,), f"must-pass for {task}"),
    "weights": lambda _, task: own_weights({task: 3}),
    "task name": lambda _, task: display("tasks", {task: "Mine"}, f"name for {task}"),
    "credit": lambda *_: display("source", "Our team", "Our team"),
    "colour": lambda review, _: colour(review.candidate),
    "launch title": lambda *_: display("titles", {"Usual": "Mine"}, "launch title"),
    "size": lambda *_: display("size", "slide", "size"),
    "title": lambda review, _: chart_edit(review, "title", "Ship it", "Ship it"),
    "hidden": lambda review, task: chart_edit(review, "hidden", ((task, "score"),), "hiding"),
    "exclusion": lambda *_: (
        lambda space: space.with_choices(exclude_flagged=space.scan_applies),
        Work(lambda space: space.choices.exclude_flagged, "flagged"),
    ),
}
comparable = precondition(lambda self: self.space.compared)
has_runs = precondition(lambda self: self.space.runs)


class Visit(RuleBasedStateMachine):
    @initialize(first=st.permutations([*CHOICES]))
    def start(self, first):
        self.space = Workspace(choices=Choices(settings=Settings(resamples=100)))
        self.work, self.numbers, self.direction_for = {}, count(), set()
        self.replace_both_runs("exam")
        for name in ("direction", *first[:8]):
            self.choose(name, 0)
        self.history = ()

    def step(self, change, *, meant=(), new=None):
        """Take a step as the app does. `meant` names the work that the user set out to change."""
        before = self.space
        with suppress(InputError):
            self.space = change(before.without_notices()).run_scan()
            self.history = push_step(getattr(self, "history", ()), before, self.space)
            said = " ".join([self.space.notice, self.space.reset])
            for name, work in self.work.items():
                if name not in meant and work.holds(before) and not work.holds(self.space):
                    assert work.words in said, f"{name} is gone, and all that was said is {said!r}"
            self.work |= new or {}

    def picked(self, pick):
        return self.space.runs[pick % len(self.space.runs)]

    @rule(side=st.sampled_from([0, 1, None]), of=st.sampled_from([*EVALS]), many=st.integers(1, 3))
    def drop_runs(self, side, of, many):
        names = [f"run{next(self.numbers):03}" for _ in range(many)]
        file = source(pd.concat(results(of).assign(model=name) for name in names), names[0])
        new = {
            name: Work(lambda space, name=name: name in (run.name for run in space.runs), name)
            for name in names
        }
        self.step(lambda space: reading.with_files(space, side, [file]), new=new)

    @rule(of=st.sampled_from([*EVALS]))
    def replace_both_runs(self, of):
        for side in (0, 1):
            self.drop_runs(side, of, 1)

    @rule(side=SIDES)
    def drop_a_damaged_file(self, side):
        before, file = self.space, Source.from_bytes("bad.csv", b"item,score\n1,inf\n")
        self.step(lambda space: reading.with_files(space, side, [file]))
        assert self.space is before

    @has_runs
    @rule(side=SIDES, pick=PICKS)
    def give_a_role(self, side, pick):
        self.step(lambda space: runs.choose_run(space, side, self.picked(pick)))

    @rule()
    def swap(self):
        self.step(runs.swap_runs)

    @has_runs
    @rule(pick=PICKS)
    def remove_a_run(self, pick):
        run = self.picked(pick)
        self.step(lambda space: runs.remove_runs(space, run), meant=[run.name])

    @has_runs
    @rule(pick=PICKS)
    def name_a_run(self, pick):
        """The name begins with the run's own, so to say that one is gone says it of both."""
        run = self.picked(pick)
        name = f"{run.name} of mine"
        new = {run.name: Work(lambda space: name in map(space.name_of, space.runs), name)}
        self.step(lambda space: runs.rename_run(space, run, name), new=new)

    @has_runs
    @rule(pick=PICKS, columns=st.sampled_from([{}, {"output": None}, {"task": "lang"}]))
    def correct_the_reading(self, pick, columns):
        position = self.space.upload_of(self.picked(pick))
        self.step(
            lambda space: reading.correct_reading(space, position, ReadOptions(columns=columns))
        )

    @comparable
    @rule(name=st.sampled_from([*CHOICES]), pick=PICKS)
    def choose(self, name, pick):
        review = self.space.review
        rows = review.comparison.rows
        edit, work = CHOICES[name](review, rows[pick % len(rows)].task)
        key = f"{name} by {review.settings.by}" if name in ("title", "hidden") else name
        self.step(edit, meant=[key], new={key: work})
        if name == "direction":
            self.direction_for |= self.evals(self.space.chosen)

    @comparable
    @rule(column=st.sampled_from([None, "lang"]))
    def group(self, column):
        edit, work = setting("by", column, "grouping by lang")
        self.step(edit, meant=["by"], new={"by": work})

    @comparable
    @rule(weights=st.sampled_from(["tasks", "items"]))
    def count_equally(self, weights):
        self.step(lambda space: space.with_settings(weights=weights))

    @rule(of=st.sampled_from([*EVALS]))
    def drop_training_text(self, of):
        name = f"train{next(self.numbers):03}.txt"
        file = CorpusFile(name, "\n".join(results(of)["input"][:2]).encode())
        new = {name: Work(lambda space: file in space.screening.training, name)}
        self.step(lambda space: checks.with_training(space, [file]), new=new)

    @precondition(lambda self: self.space.screening.training)
    @rule()
    def remove_training_text(self):
        file = self.space.screening.training[0]
        self.step(lambda space: checks.without_training(space, [file]), meant=[file.name])

    @comparable
    @rule()
    def drop_ratings(self):
        name = f"ratings{next(self.numbers):03}"
        frame = pd.concat(
            run.records[["task", "item"]].assign(run=run.name, human=1) for run in self.space.chosen
        )
        file = RatingFile(source(frame, name))
        work = Work(lambda space: f"{name}.csv" in map(name_of, space.rating_inputs), "ratings")
        self.step(lambda space: checks.with_more_ratings(space, [file]), new={name: work})

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        *earlier, last = self.history
        self.space, self.history = replace(last), tuple(earlier)

    @comparable
    @rule()
    def save_and_reopen(self):
        saved = Source.from_bytes("saved.evalstats", save_review(self.space))
        again = reading.open_saved(Workspace(), saved)
        assert (again.notice, again.choices) == ("", self.space.choices)
        assert [*map(again.name_of, again.runs)] == [*map(self.space.name_of, self.space.runs)]
        assert again.review.comparison.to_dict() == self.space.review.comparison.to_dict()

    @staticmethod
    def evals(some):
        return {KIND[run.records["input"][0].split()[1].strip(",")] for run in some}

    @invariant()
    def a_direction_stays_with_its_eval(self):
        space = self.space
        if space.choices.settings.lower_is_better and space.runs:
            assert self.evals(space.chosen if space.ready else space.runs) & self.direction_for

    @invariant()
    def all_training_text_counts(self):
        if (review := self.space.compared) and (training := self.space.screening.training):
            leaked = {line for file in training for line in file.data.decode().splitlines()}
            asked = {text for run in self.space.chosen for text in run.texts}
            assert {item.text for item in review.scan.items if item.duplicate} == (leaked & asked)


TestVisit = Visit.TestCase
# Shrinking would take minutes, and twenty steps can be read as they are.
TestVisit.settings = settings(
    max_examples=8,
    stateful_step_count=20,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
