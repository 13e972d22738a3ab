"""Item analysis over many runs: which questions none passes, all pass, or look wrongly keyed.

When most runs give one answer and it is marked wrong, the answer key may be at fault. An item's
lead is the share of runs that give the commonest failing answer, less the share that pass.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from evalstats.analysis.guesses.metrics import is_direction_settled
from evalstats.analysis.panel import Panel, checked_runs, set_aside_notes
from evalstats.analysis.panel_rows import PanelRow
from evalstats.errors import InputError
from evalstats.model.labels import canonical
from evalstats.model.metric import is_binary
from evalstats.model.notes import Note, counted, listed, short_id
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.checks import Floats, Integers

Reason = Literal["same_wrong_answer", "expected_answer_failed", "never_passed", "marked"]
_Consensus = tuple[str | None, int]
"""An item's commonest failing answer, and how many runs gave it."""

_FEW_RUNS = 5
"""With fewer, a hard question often draws the same mistake from every run."""
_SHORT_ANSWER = 40
"""Characters. Longer outputs are compared only beside an expected answer of half their length."""
_STOCK_REPLY = 3
"""A text that runs agree on for so many items, and no item expects, is a refusal or the like."""
_ENDING = 200
"""The characters at the end of an output in which its final answer is sought."""

_NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:[.,/:]\d+)*")
_NUMERIC_KEY = re.compile(rf"(?:.*[:#=] *)?[$€£]?{_NUMBER.pattern}[%.]?")
_LETTER = re.compile(r"(?:^\W*|(?i:answer(?: is)?)\W+)([A-Z])(?=\W*$|[.):\n])")
_LETTER_KEY = re.compile(r"\(?[A-Z][).]?")
_OPTION = re.compile(r"Option \d+")
"""How a reader names a choice whose text the harness did not keep."""
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")


@dataclass(frozen=True, kw_only=True)
class AuditedItem:
    """An item worth reading. Its task and id are those of the panel's anchor."""

    task: str
    item: str
    reason: Reason
    answer: str | None = None
    """The failing answer that most runs gave, for a suspect."""
    expected: str | None
    runs: int
    """How many runs scored it."""
    agreeing: int | None = None
    passed: int
    question: str | None
    record: int
    """Its first record in the anchor."""
    marked_wrong: bool = False

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        values = {name: value for name, value in vars(self).items() if name != "record"}
        withheld = {"item": short_id(self.item), "answer": None, "expected": None, "question": None}
        return values if texts else values | withheld


class Reply(NamedTuple):
    """The runs that gave one answer to an item and got one score, with the first one's output."""

    runs: list[str]
    output: str | None
    score: float
    """From 0, the worst, to 1, the best."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Audit:
    """What many runs show about their eval's questions."""

    checked: int
    """How many items at least two runs scored."""
    never_passed: int
    always_passed: int
    items: tuple[AuditedItem, ...]
    """The suspects, strongest lead first, and then the other items that no run passes."""
    has_answers: bool
    """Whether there were short answers to compare, without which there can be no suspect."""
    notes: tuple[Note, ...]
    panel: Panel
    records: Integers = field(repr=False)
    """Each checked item's first record in the anchor."""
    shares: Floats = field(repr=False)
    """Runs by checked items: the score from 0 (worst) to 1 (best), or NaN."""

    @property
    def suspects(self) -> list[AuditedItem]:
        """The items on which the runs agree, and are marked wrong."""
        return [item for item in self.items if item.answer is not None]

    @property
    def headline(self) -> str:
        """How many questions are in doubt, in one sentence."""
        questions = counted(self.checked, "question")
        if count := len(self.suspects):
            sentence = f"{count:,} of {questions} may have a wrong answer key"
        elif self.has_answers:
            sentence = f"None of {questions} shows signs of a wrong answer key"
        else:
            failed = f"{self.never_passed:,}" if self.never_passed else "none"
            sentence = f"Every run fails {failed} of {questions}"
        return self.panel.settings.scoped(sentence)

    def with_marks(self, records: Sequence[int]) -> Self:
        """With the items at these records of the anchor marked as wrong, and all of them listed."""
        marked, listed_already = {*records}, [item.record for item in self.items]
        places = np.flatnonzero(np.isin(self.records, [*marked.difference(listed_already)]))
        others = _described(
            self.panel.anchor, self.records[places], self.shares[:, places], "marked"
        )
        items = (
            replace(item, marked_wrong=item.record in marked) for item in (*self.items, *others)
        )
        return replace(self, items=tuple(items)) if marked else self

    def replies(self, record: int) -> list[Reply]:
        """What the runs said to the item at an anchor's record, the commonest reply first."""
        (expected,) = _cells(self.panel.anchor, "expected", [record])
        shares = self.shares[:, self.records == record].ravel().tolist()
        replies: dict[tuple[object, float], Reply] = {}
        for run, matches, share in zip(self.panel.runs, self.panel.matches, shares, strict=False):
            if not np.isnan(share):
                outputs = _cells(run, "output", np.flatnonzero(matches == record))
                answers = [short_answer(output, expected) for output in outputs]
                keys = [
                    canonical(answer or output)
                    for answer, output in zip(answers, outputs, strict=True)
                ]
                usual = max(keys, key=keys.count, default=None)
                output = outputs[keys.index(usual)] if keys else None
                replies.setdefault((usual, share), Reply([], output, share)).runs.append(run.name)
        return sorted(replies.values(), key=lambda reply: -len(reply.runs))

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        """Strict JSON values, as `evalstats audit --json` prints them."""
        return {
            "schema": 1,
            "headline": self.headline,
            "runs": [run.name for run in self.panel.runs],
            "checked": self.checked,
            "never_passed": self.never_passed,
            "always_passed": self.always_passed,
            "items": [item.to_dict(texts=texts) for item in self.items],
            "notes": [note.to_dict() for note in self.notes],
        }


def audit_runs(runs: Sequence[Run], settings: Settings) -> Audit:
    """Audit the items that at least two of the runs scored, on one metric for each task.

    Raises `InputError` unless the runs share items, scored on a known range.
    """
    runs = sorted(checked_runs(runs), key=lambda run: run.name)
    reason = "it holds totals or votes, and no scores of single questions"
    left_out = {run.name: reason for run in runs if run.layout != "items"}
    if len(runs) - len(left_out) < 2:
        raise InputError(
            f"There are only totals or votes in {listed([*left_out])}, and no scores of single"
            " questions. Load each question’s results for two runs or more."
        )
    panel = Panel.of([run for run in runs if run.name not in left_out], settings, scores_only=True)
    rows = _deciding_rows(panel)
    shares = np.hstack([row.scale.share(row.scores) for row in rows]).round(6)
    records = np.concatenate([row.items for row in rows])
    is_checked = (~np.isnan(shares)).sum(axis=0) > 1
    shares, records = shares[:, is_checked], records[is_checked]
    is_never, is_always = np.nanmax(shares, axis=0) <= 0, np.nanmin(shares, axis=0) >= 1
    # Only where few runs pass can the lead be over a half, so no other outputs are read.
    is_hard = 4 * (shares > 0.5).sum(axis=0) < (~np.isnan(shares)).sum(axis=0)
    hard = _described(panel.anchor, records[is_hard], shares[:, is_hard], "never_passed")
    consensus = _commonest_answers(panel, hard, shares[:, is_hard] < 0.5)
    has_outputs = sum("output" in run.records for run in panel.runs) > 1
    has_answers = has_outputs and (not hard or any(count for _, count in consensus))
    stock = _stock_replies(consensus, panel.anchor, records[is_always])
    consensus = [(None, 0) if answer in stock else (answer, count) for answer, count in consensus]
    return Audit(
        checked=len(records),
        never_passed=int(is_never.sum()),
        always_passed=int(is_always.sum()),
        items=_items_to_read(hard, consensus, is_never[is_hard]),
        has_answers=has_answers,
        notes=(
            *set_aside_notes({**left_out, **panel.left_out}),
            *_strength_notes(len(panel.runs), has_answers=has_answers),
            *_coverage_notes(panel, rows, len(records)),
            *panel.gap_notes(rows, [run.name for run in panel.runs]),
            *panel.notes,
        ),
        panel=panel,
        records=records,
        shares=shares,
    )


def short_answer(output: str | None, expected: str | None) -> str | None:
    """An output's final number or letter, where one is expected; else the output, if it is short.

    >>> short_answer("13 * 2 = $26\\nA: 26", "18"), short_answer("The answer is (C).", "B")
    ('26', 'C')
    """
    if not (text := (output or "").strip()):
        return None
    pattern = _answer_pattern(expected or "")
    if pattern and not _OPTION.fullmatch(text) and (hits := pattern.findall(text[-_ENDING:])):
        return hits[-1].replace(",", "") if _THOUSANDS.fullmatch(hits[-1]) else hits[-1]
    if len(text) > max(_SHORT_ANSWER, 2 * len(expected or "")):
        return None
    return " ".join(text.split()).strip(".!\"'“”*`") or None


def _answer_pattern(expected: str) -> re.Pattern[str] | None:
    """What to look for in an output, if the expected answer ends in a number or is a letter."""
    key = expected.strip().rpartition("\n")[2]
    if len(key) <= _ENDING and _NUMERIC_KEY.fullmatch(key):
        return _NUMBER
    return _LETTER if _LETTER_KEY.fullmatch(key) else None


def _deciding_rows(panel: Panel) -> list[PanelRow]:
    """One row for each task: of its primary metrics, that most like "is the answer right?"."""

    def preference(row: PanelRow) -> tuple[bool, ...]:
        return (
            not row.scale.higher_is_better,
            _is_direction_guessed(panel, row),
            not all(is_binary(side.values) for side in row.sides),
        )

    by_task = defaultdict(list)
    for row in panel.rows:
        is_usable = row.paired and row.is_mean and row.counts_in_overall
        if is_usable and panel.settings.is_primary(row.asked_as):
            by_task[row.task].append(row)
    rows = [min(of_task, key=preference) for of_task in by_task.values()]
    if rows := [row for row in rows if row.has_score.sum(axis=0).max(initial=0) > 1]:
        return rows
    if not any(row.paired for row in panel.rows):
        raise InputError(
            "The runs’ questions could not be matched, so none can be checked. Load runs of one"
            " eval, with an id or the text of each question."
        )
    raise InputError(
        "No question has a score with a known range in two runs, so none can be said to pass."
        " Choose another metric (--metric), or give this one its range (--bounds)."
    )


def _is_direction_guessed(panel: Panel, row: PanelRow) -> bool:
    metric = None if row.computed else panel.anchor.metrics.get(row.metric)
    return metric is not None and not is_direction_settled([metric], panel.settings)


def _items_to_read(
    items: Sequence[AuditedItem], consensus: Sequence[_Consensus], is_never: np.ndarray
) -> tuple[AuditedItem, ...]:
    """The suspects, whose lead is over a half, and then the other items that no run passes."""
    entries = []
    for item, (answer, agreeing), never in zip(items, consensus, is_never, strict=True):
        lead = agreeing - item.passed
        if 2 * lead > item.runs:
            is_key = canonical(answer) == canonical(short_answer(item.expected, item.expected))
            reason: Reason = "expected_answer_failed" if is_key else "same_wrong_answer"
            entries.append(
                (0, -lead, replace(item, reason=reason, answer=answer, agreeing=agreeing))
            )
        elif never:
            entries.append((1, -lead, item))
    # Ties keep the order of the tasks and of the anchor's file.
    entries.sort(key=lambda entry: (*entry[:2], entry[2].task, entry[2].record))
    return tuple(item for *_, item in entries)


def _described(anchor: Run, records: Integers, shares: Floats, reason: Reason) -> list[AuditedItem]:
    """The items at these records of the anchor, before their answers are read."""
    asked = "input" if "input" in anchor.records else "prompt"
    texts = (_cells(anchor, name, records) for name in ("task", "item", "expected", asked))
    counts = ((~np.isnan(shares)).sum(axis=0), (shares > 0.5).sum(axis=0), records)
    return [
        AuditedItem(
            task=task,
            item=item,
            reason=reason,
            expected=expected,
            runs=runs,
            passed=passed,
            question=question,
            record=record,
        )
        for task, item, expected, question, runs, passed, record in zip(
            *texts, *(column.tolist() for column in counts), strict=True
        )
    ]


def _commonest_answers(
    panel: Panel, items: Sequence[AuditedItem], fails: np.ndarray
) -> list[_Consensus]:
    """For each item, the short answer that most of its failing runs gave, and how many did.

    A run with repeats gives an answer if more than half of its attempts do.
    """
    consensus: list[_Consensus] = [(None, 0)] * len(items)
    if not any("output" in run.records for run in panel.runs):
        return consensus
    run_of, item_of, outputs = _failing_outputs(panel, [item.record for item in items], fails)
    # Each distinct output of an item is read once, however many runs gave it.
    output_of, texts = pd.factorize(outputs.fillna(""))
    pair_of, pairs = pd.factorize(output_of * len(items) + item_of)
    text_at, item_at = np.divmod(pairs, max(1, len(items)))
    expected = (items[n].expected for n in item_at.tolist())
    answers = [*map(short_answer, texts.take(text_at).tolist(), expected)]
    spelling_of, spellings = pd.factorize(np.array(answers, dtype=object))
    # Spellings of one answer, such as "Paris" and "paris", all stand as the first of them.
    first: dict[object, int] = {}
    usual = [first.setdefault(canonical(text), n) for n, text in enumerate(spellings)]
    answer_of = np.array([*usual, -1])[spelling_of][pair_of]

    runs, kinds = len(panel.runs), max(1, len(spellings))
    entry_of = item_of * runs + run_of
    votes, attempts = np.unique((entry_of * kinds + answer_of)[answer_of >= 0], return_counts=True)
    entry, answer = np.divmod(votes, kinds)
    is_usual = 2 * attempts > np.bincount(entry_of)[entry]
    tallies, counts = np.unique((entry // runs * kinds + answer)[is_usual], return_counts=True)
    for tally, count in sorted(
        zip(tallies.tolist(), counts.tolist(), strict=True), key=itemgetter(1)
    ):
        consensus[tally // kinds] = spellings[tally % kinds], count  # The commonest comes last.
    return consensus


def _failing_outputs(
    panel: Panel, records: Sequence[int], fails: np.ndarray
) -> tuple[Integers, Integers, pd.Series]:
    """For each attempt of a run at an item that it fails: the run, the item and the output."""
    item_at = np.full(len(panel.anchor.records) + 1, -1)  # The last is for unmatched records.
    item_at[records] = np.arange(len(records))
    keys = panel.anchor.records.get("expected")
    runs, items, outputs = [], [], []
    for number, (run, matches) in enumerate(zip(panel.runs, panel.matches, strict=True)):
        if "output" not in run.records:
            continue
        lines = np.flatnonzero(np.append(fails[number], False)[item_at[matches]])
        if keys is not None and "expected" in run.records:
            # Under another key, as when choices are shuffled, the same letter is another answer.
            ours = keys.array.take(matches[lines])
            theirs = run.records["expected"].array.take(lines)
            if not ours.equals(theirs):
                lines = lines[(ours == theirs) | ours.isna() | theirs.isna()]
        runs.append(np.full(len(lines), number))
        items.append(item_at[matches[lines]])
        outputs.append(pd.Series(run.records["output"].array.take(lines), copy=False))
    return np.concatenate(runs), np.concatenate(items), pd.concat(outputs, ignore_index=True)


def _stock_replies(consensus: Sequence[_Consensus], anchor: Run, passed: Integers) -> set[str]:
    """The words that runs fall back on, such as "I don't know", which say nothing of the key.

    They recur, and are neither expected anywhere nor the output at one of the `passed` records.
    """
    agreed = (answer for answer, count in consensus if count > 1)
    recurring = {
        answer
        for answer, count in Counter(agreed).items()
        if answer and count >= _STOCK_REPLY and len(answer) > 1
        if not (_OPTION.fullmatch(answer) or _NUMBER.fullmatch(answer))
    }
    if not recurring:
        return set()
    keys = {
        *_cells(anchor, "expected", range(len(anchor.records))),
        *_cells(anchor, "output", passed),
    }
    labels = {canonical(short_answer(key, key)) for key in keys}
    return {answer for answer in recurring if canonical(answer) not in labels}


def _cells(run: Run, column: str, records: Sequence[int] | Integers) -> list[Any]:
    """A column's texts at these records, with None for a blank or where there is no such column."""
    if column not in run.records:
        return [None] * len(records)
    return run.records[column].take(records).to_numpy(object, na_value=None).tolist()


def _strength_notes(runs: int, *, has_answers: bool) -> Iterator[Note]:
    """How little the list proves."""
    if not has_answers:
        yield Note(
            "scores_alone",
            "These files hold no short answers to compare, so a wrong answer key would look"
            " like a hard question. Those that every run fails are listed.",
        )
    if runs < _FEW_RUNS:
        yield Note(
            "weak_lead",
            f"With only {runs} runs this is a weak lead: most such questions are just hard. On"
            " MMLU, people found a flaw in 18% of the questions on which two models gave the same"
            " wrong answer, and in 32% where ten did. Add runs of different models.",
        )


def _coverage_notes(panel: Panel, rows: Sequence[PanelRow], checked: int) -> Iterator[Note]:
    """What counts as passing, and which items were not checked."""
    metrics = {row.metric: row.metric_title for row in rows}
    if len({row.metric for row in panel.rows}) > 1:
        yield Note("audited_metric", f"Passing is read from {listed([*metrics.values()])}.")
    for row in {row.metric: row for row in rows if _is_direction_guessed(panel, row)}.values():
        way = "higher" if row.scale.higher_is_better else "lower"
        yield Note("assumed_direction", f"Assumed: a {way} “{row.metric}” is better.")
    if graded := [
        row.task
        for row in rows
        if not all(is_binary(row.scale.share(side.values)) for side in row.sides)
    ]:
        where = f" in {listed(graded)}" if len(graded) < len(rows) else ""
        yield Note(
            "graded_items",
            f"Scores are graded{where}. There, every run fails a question only at the worst score,"
            " and passes it only at the best.",
        )
    rest = len(pd.unique(np.concatenate(panel.items))) - checked
    if rest > 0 and not panel.settings.where:
        yield Note(
            "not_audited",
            f"{counted(rest, 'more question was', 'more questions were')} not checked, for want of"
            f" a score with a known range in {panel.anchor.name} and another run.",
        )
