"""An audit of the questions: its findings, its list of items, and each item's answers."""

from collections.abc import Sequence

from evalstats.analysis.audit import Audit, AuditedItem, Reply
from evalstats.model.notes import counted, listed, short_id, short_name
from evalstats.model.run import DEFAULT_TASK
from evalstats.report.charts.palette import BAD, MUTED
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.exhibits.examples import AttemptView, ExampleView, SideView, truncate
from evalstats.report.text import words

_PROMINENT = (
    "filtered",
    "scores_alone",
    "weak_lead",
    "audited_metric",
    "assumed_direction",
    "runs_set_aside",
    "text_mismatch",
    "corrected",
)
_LABELS = {
    "same_wrong_answer": "The answer key may be wrong",
    "expected_answer_failed": "The grader may be wrong",
    "never_passed": "Every run fails",
    "marked": "Marked as wrong",
}
_MOST_REPLIES = 6
_TASK = Column("Task", "left")


def audit_findings(audit: Audit) -> list[str]:
    """Return the sentences under an audit's headline."""
    never, always = (f"{n:,}" if n else "none" for n in (audit.never_passed, audit.always_passed))
    fails = f"fails {never} of the questions, and " if audit.has_answers else ""
    sentences = [f"Every run {fails}passes {always}."]
    if suspects := audit.suspects:
        sentences.append(
            "On each suspect, most runs give the same answer and fail. Read it before you blame the"
            " key: runs can share a mistake, above all those of one model."
        )
    if count := sum(item.reason == "expected_answer_failed" for item in suspects):
        sentences.append(f"On {count:,} of them that answer is the expected one: check the grader.")
    if count := sum(item.marked_wrong for item in audit.items):
        sentences.append(f"{counted(count, 'question is', 'questions are')} marked as wrong.")
    return [*sentences, *(note.text for note in audit.notes if note.code in _PROMINENT)]


def items_exhibit(
    audit: Audit,
    items: Sequence[AuditedItem],
    *,
    texts: bool = True,
) -> Table:
    """Tabulate some of an audit's items, each with the expected answer beside the runs'."""
    answers = [Column("Expected", "left"), Column("Most runs said", "left"), Column("Said so")]
    mark = Column("Your mark", "left")
    lines = [
        Line(
            [
                Cell(_name(item, texts)),
                Cell(item.task, MUTED),
                Cell(_ending(item.expected)),
                Cell(words.excerpt(item.answer or "–", 40), bold=bool(item.answer)),
                Cell(f"{item.agreeing:,} of {item.runs:,}" if item.agreeing else "–"),
                Cell(f"{item.passed:,} of {item.runs:,}"),
                Cell("Wrong" if item.marked_wrong else "", BAD),
            ]
        )
        for item in items
    ]
    columns = [Column("Question", "left", widest=380), _TASK, *answers, Column("Passed"), mark]
    unused = [
        *([] if len(audit.panel.anchor.tasks) > 1 else [_TASK]),
        *([] if texts and "expected" in audit.panel.anchor.records else answers[:1]),
        *([] if texts and audit.suspects else answers[1:]),
        *([] if any(item.marked_wrong for item in audit.items) else [mark]),
    ]
    return Table("", "", columns, lines).without(*unused)


def item_view(audit: Audit, item: AuditedItem) -> ExampleView:
    """Describe an item with what the runs said, those that agree in one place."""
    replies = audit.replies(item.record)
    others = sum(len(reply.runs) for reply in replies[_MOST_REPLIES:])
    return ExampleView(
        row="Question" if item.task == DEFAULT_TASK else item.task,
        item=item.item,
        outcome="both_failing",
        label=_LABELS["marked" if item.marked_wrong else item.reason],
        question=item.question and truncate(item.question),
        expected=item.expected and truncate(item.expected),
        sides=tuple(map(_side, replies[:_MOST_REPLIES])),
        conversations=None,
        repeats=[],
        repeat=0,
        starred=False,
        remarks=[f"{counted(others, 'run')} with rarer answers not shown."] if others else [],
    )


def _side(reply: Reply) -> SideView:
    score = {0.0: "Fail", 1.0: "Pass"}.get(reply.score, f"{reply.score:.0%} of full marks")
    output = [(truncate(reply.output), False)] if reply.output else None
    names = listed([*map(short_name, reply.runs)], most=2)
    attempt = AttemptView("", score, output, None, None)
    return SideView(counted(len(reply.runs), "run"), names, score, None, [attempt])


def _name(item: AuditedItem, texts: bool) -> str:
    if texts:
        return words.excerpt(item.question or item.item, 70)
    return short_id(item.item)


def _ending(expected: str | None) -> str:
    """The last line of an expected answer, where a worked solution has its result."""
    return words.excerpt((expected or "–").strip().rpartition("\n")[2], 40)
