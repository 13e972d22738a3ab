"""The product's vocabulary: one name and one look for each thing, wherever it appears."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from evalstats import contamination
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.scale import OVERALL, UNIT, Scale
from evalstats.analysis.verdict import Verdict
from evalstats.literal import one_line
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import BAD, GOOD, GREY, INK, MUTED
from evalstats.report.charts.plot import PlotAxis
from evalstats.report.charts.table import Cell, Mark, Span, Symbol
from evalstats.stats.intervals import NEXT_TO_ZERO, Interval, excludes_zero

if TYPE_CHECKING:
    from evalstats.contamination import Flag, Status
    from evalstats.contamination.parallel import SearchProgress


@dataclass(frozen=True)
class Look:
    """A verdict's shape and weight tell it apart without its colour."""

    label: str
    meaning: str
    colour: str = MUTED
    symbol: Symbol = "circle"
    strong: bool = False

    @property
    def mark_colour(self) -> str:
        return GREY if self.colour == MUTED else self.colour

    def mark(self, interval: Interval, factor: float = 1) -> Mark:
        ends = (factor * interval.low, factor * interval.high)
        return Mark(factor * interval.estimate, ends, self.mark_colour, self.symbol, self.strong)


VERDICTS: Mapping[Verdict, Look] = {
    "worse": Look(
        "Worse",
        "A drop that chance does not explain, and large enough to matter.",
        BAD,
        "triangle-left",
        strong=True,
    ),
    "leans_worse": Look(
        "Leans worse",
        "Probably a drop, but not confirmed, or too small to matter.",
        BAD,
        "circle-open",
    ),
    "unclear": Look("Unclear", "These items cannot tell whether anything changed."),
    "no_meaningful_change": Look(
        "No meaningful change", "Any change is too small to matter.", INK, "square"
    ),
    "leans_better": Look(
        "Leans better",
        "Probably a gain, but not confirmed, or too small to matter.",
        GOOD,
        "circle-open",
    ),
    "better": Look(
        "Better",
        "A gain that chance does not explain, and large enough to matter.",
        GOOD,
        "triangle-right",
        strong=True,
    ),
    "mixed": Look("Mixed", "Some things got better and some worse.", BAD, strong=True),
}
ROW_VERDICTS = [look for verdict, look in VERDICTS.items() if verdict != "mixed"]
TESTS = {
    "sign": "sign test",
    "sign_flip": "paired permutation test",
    "fisher": "Fisher’s exact test",
    "welch": "Welch’s test",
    "normal": "normal test",
}
INTERVALS = {
    "bonett_price": "Bonett–Price",
    "padded": "padded",
    "newcombe": "Newcombe",
    "welch": "Welch",
    "wilson": "Wilson",
    "normal": "normal",
    "percentile": "percentile bootstrap",
    "bca": "BCa bootstrap",
}
CORRECTIONS = {"holm": "Holm", "bonferroni": "Bonferroni", "none": "None"}
STATUSES: Mapping[Status, Look] = {
    "not_screened": Look(
        "Not screened", "Nobody has checked whether these questions were in the training text."
    ),
    "low": Look("Low overlap", "No question was found word for word.", GOOD),
    "inspect": Look(
        "Needs a look", "Some wording is shared with the training text. Read the matches.", BAD
    ),
    "stop": Look(
        "Stop",
        "Eval questions are in the training text, so scores may reflect memory.",
        BAD,
        strong=True,
    ),
}
INCOMPLETE = Look("Incomplete", "The text that was read holds no copy, but the rest may.")
REWORDED = Look("Possible copies", STATUSES["low"].meaning, BAD)
CONFIRMED_REWORDED = Look("Reworded copies", STATUSES["stop"].meaning, BAD)
REWORDINGS = {None: "May be reworded", True: "Confirmed", False: "Dismissed"}
FLAGS: Mapping[Flag, Look] = {
    "leaked": Look(
        "Leaked", "At least 80% of its own wording is in the training text.", BAD, strong=True
    ),
    "partial": Look(
        "Partly leaked", "At least 20% of its own wording is in the training text.", BAD
    ),
    "template": Look("Template only", "Only its instruction or answer options were found."),
    "clean": Look("Wording not found", "No long stretch of it is in the training text."),
    "unscreened": Look(
        "Not screened",
        "Apart from wording that many items share, it is too short to tell a copy from a common"
        " phrase.",
    ),
}
LEVELS = {
    "nominal": "Names with no order (nominal)",
    "ordinal": "Grades in an order (ordinal)",
    "interval": "Numbers on a scale (interval)",
    "ratio": "Amounts from zero (ratio)",
}
ROLES = {
    "run": "Run",
    "task": "Task",
    "item": "Item id",
    "repeat": "Repeat",
    "score": "Score",
    "cost": "Time or cost",
    "group": "Group",
    "metric": "Metric name",
    "input": "Question",
    "prompt": "Full prompt",
    "expected": "Expected answer",
    "output": "Output",
    "transcript": "Conversation",
    "reason": "Judge’s reason",
    "error": "Error",
    "cluster": "Cluster",
    "winner": "Winner",
    "run_a": "Run shown as A",
    "run_b": "Run shown as B",
    "output_a": "Output A",
    "output_b": "Output B",
    "swapped": "Order swapped",
    "passed": "Number passed",
    "total": "Number of items",
    "benchmark": "Benchmark",
    "stderr": "Standard error",
}
_LONGEST_WORD = 12
"""Characters. An excerpt may end inside a longer one."""
_FORMATS = {
    "lm-eval": "lm-evaluation-harness results",
    "inspect-eval": "an Inspect log",
    "inspect-json": "an Inspect log",
    "promptfoo-json": "promptfoo results",
    "promptfoo-csv": "promptfoo results",
    "nemo-gym": "NeMo Gym rollouts",
    "swe-bench": "a SWE-bench report",
    "helm": "HELM results",
    "deepeval": "DeepEval results",
    "raif": "Raif results",
    "azure-ai": "Azure AI evaluation results",
    "braintrust": "a Braintrust export",
    "eval-arena": "eval-arena results",
    "langfuse": "a Langfuse export",
    "langsmith": "a LangSmith export",
    "mlflow": "MLflow results",
    "phoenix": "Phoenix results",
    "ragas": "Ragas results",
    "alpaca-eval": "AlpacaEval annotations",
    "bfcl": "BFCL scores",
    "harbor": "a Harbor job",
    "mt-bench": "MT-Bench judgements",
    "tau-bench": "tau-bench results",
    "terminal-bench": "Terminal-Bench results",
}


def format_name(run: Run) -> str:
    """Name the format of a run's files, to follow "read as"."""
    if run.format in _FORMATS or run.format in ("waza", "lighteval"):
        return _FORMATS.get(run.format, f"{run.format} results")
    if run.format == "text":
        return "plain text"
    tables = {
        "items": "a table of scores" if run.metrics else "a table of answers",
        "totals": "published scores" if run.format == "published" else "pass counts",
        "preferences": "side-by-side judgements",
    }
    return tables[run.layout]


def scan_progress(now: SearchProgress) -> tuple[float, str]:
    """Return the share of a scan that is done, and a line with its speed and time left."""
    if isinstance(now, contamination.ComparisonProgress):
        return now.done / now.total, f"Compared {now.done:,} of {now.total:,} questions by meaning"
    share = min(1.0, now.bytes_done / (now.bytes_total or 1))
    if now.bytes_per_second is None or now.seconds_left is None:
        return share, "Scanning the training text"
    left = timedelta(seconds=round(now.seconds_left))
    return (
        share,
        (
            f"Scanned {now.bytes_done / 1e6:,.0f} of {now.bytes_total / 1e6:,.0f} MB at"
            f" {now.bytes_per_second / 1e6:,.0f} MB/s; {left} left"
        ),
    )


def coefficient(value: float) -> str:
    """Write an agreement coefficient to two decimals."""
    return f"{value:z.2f}".replace("-", "−")


def percent(share: float) -> str:
    """Write a share as a percentage with one decimal, never rounded to 0% or 100%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:z.1%}".replace("-", "−")


def excerpt(text: str, most: int = 56) -> str:
    """Return at most so many characters from the start of a text, on one line."""
    line = one_line(text[: 4 * most])
    if len(line) <= most:
        return line
    last_space = line.rfind(" ", most - _LONGEST_WORD, most + 1)
    return f"{line[: last_space if last_space > 0 else most]}…"


def capitalise(text: str) -> str:
    """Make the first letter a capital, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def scope(settings: Settings) -> str:
    """Return the end of a subtitle that tells of a filter, or else nothing."""
    return f" where {settings.scope} (exploration)" if settings.where else ""


def level(confidence: float) -> str:
    """Write a confidence level: "95%"."""
    return f"{100 * confidence:g}%"


def pvalue(value: float) -> str:
    """Write a p-value to two or three decimals, or as "<0.001"."""
    return "<0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def clip_change(scale: Scale, interval: Interval) -> Interval:
    """Clip an interval for a change to the changes that are possible on its scale."""
    most = scale.span or math.inf
    return replace(interval, low=max(interval.low, -most), high=min(interval.high, most))


def change_range(scale: Scale, interval: Interval) -> str:
    """Write an interval for a change in a table's cell: "[−1.2, +3.4]"."""
    low, high = _change_ends(scale, interval, above=">0", below="<0")
    return f"[{low}, {high}]"


def change_between(scale: Scale, interval: Interval) -> str:
    """Write an interval for a change in a sentence: "between −1.2 and +3.4"."""
    low, high = _change_ends(scale, interval, above="just above 0", below="just below 0")
    return f"between {low} and {high}"


def _change_ends(scale: Scale, interval: Interval, *, above: str, below: str) -> tuple[str, str]:
    """Write both ends. One that was cut at zero would round to 0, which the interval rules out."""
    interval = clip_change(scale, interval)
    return (
        above if 0 < interval.low <= NEXT_TO_ZERO else scale.change(interval.low),
        below if 0 < -interval.high <= NEXT_TO_ZERO else scale.change(interval.high),
    )


def score_range(scale: Scale, interval: Interval) -> str:
    """Write an interval for a score in a table's cell: "[41.0%, 58.5%]"."""
    return f"[{scale.score(interval.low)}, {scale.score(interval.high)}]"


def items_cell(count: int, *, known: bool = True) -> Cell:
    """Write a number of items, which a published score may lack."""
    return Cell(f"{count:,}", MUTED) if known else blank("not given")


def blank(reason: str, hint: str = "") -> Cell:
    """Return a cell that gives the reason for an absent number in its place."""
    return Cell(reason, MUTED, hint=hint)


def held_back_by(finding: Finding) -> str:
    """Name what keeps a verdict open other than too little evidence, if anything does."""
    if finding.doubted:
        return "what is in doubt"
    return "unscored or missing items" if finding.hinges_on_gaps else ""


def verdict_cell(finding: Finding) -> Cell:
    """Write a row's verdict, with † if a guess or missing items hold it back."""
    look = VERDICTS[finding.verdict]
    if isinstance(finding, Row) and finding.blocks:
        return Cell(
            "Must-pass failed",
            BAD,
            bold=True,
            hint=f"By the statistics alone: {look.label.lower()}.",
        )
    if cause := held_back_by(finding):
        return Cell(f"{look.label} †", look.colour, hint=f"It depends on {cause}.")
    return Cell(look.label, look.colour, look.strong, look.meaning)


def interval_look(interval: Interval, sign: int = 1) -> Look:
    """Label an interval as a gain, a loss or neither. `sign` is -1 if lower is better."""
    if not excludes_zero(interval):
        return replace(VERDICTS["unclear"], label="Could be either way")
    if sign * interval.low > 0:
        return replace(VERDICTS["better"], label="A gain")
    return replace(VERDICTS["worse"], label="A loss")


def overall_name(comparison: Comparison) -> str:
    """Name the overall row, with its weighting."""
    if comparison.by_task.overall is None:
        scores = sum(row.counts_in_overall for row in comparison.by_task.rows)
        return f"All items (average of {scores:,} scores)" if scores > 1 else "All items"
    return f"Overall ({weighting(comparison.settings)})"


def weighting(settings: Settings) -> str:
    """Say what the overall score is an average of."""
    return f"average of {settings.weights}" if isinstance(settings.weights, str) else "weighted"


def with_scale(name: str, scale: Scale) -> str:
    """Return a row's name, followed by any range and direction that it lacks: "Tone (1–5)"."""
    is_named = f"({scale.range})" in name.replace("-", "–")
    parts = [scale.range] if scale.bounds not in (UNIT, None) and not is_named else []
    parts += [] if scale.higher_is_better else ["lower is better"]
    return f"{name} ({', '.join(parts)})" if parts else name


def item_score(row: Row, score: float | None) -> str:
    """Write one item's score: "Pass", "Won", or a number in its row's units."""
    if score is None or math.isnan(score):
        return "no score"
    if row.win_rate is not None and score in (0, 1):
        return "Won" if score else "Did not win"
    if row.kind == "pass_fail" and score in (0, 1):
        return ("Fail", "Pass")[int(score)] if row.higher_is_better else ("No", "Yes")[int(score)]
    return _item_number(row.scale, score)


def _item_number(scale: Scale, score: float) -> str:
    return (
        f"{score:g}" if scale.span and scale.span > 1 and score.is_integer() else scale.score(score)
    )


def full_name(run: Run) -> list[str]:
    """Say which prompt a run is, if it is shown by a number."""
    differs = run.shown_name != run.name
    return [f"In the file, {run.shown_name} is “{excerpt(run.name, 300)}”."] if differs else []


def span(interval: Interval | None, factor: float = 1) -> Span | None:
    """Return an interval's ends as a chart takes them, multiplied by a factor."""
    return (factor * interval.low, factor * interval.high) if interval else None


def display_factor(scale: Scale) -> float:
    """Return what a score is multiplied by for display: a share is shown out of 100."""
    return 100 if scale.bounds == UNIT else 1


def score_axis(scale: Scale, title: str, *, reverse: bool = False) -> PlotAxis:
    """Return an axis for scores in their own units, labelled as percentages where they are."""
    suffix = "%" if scale.bounds == UNIT or scale is OVERALL else ""
    return PlotAxis(title, factor=display_factor(scale), suffix=suffix, reverse=reverse)


def is_regression(finding: Finding) -> bool:
    """Tell whether a row is confirmed worse, or fails its must-pass rule."""
    return finding.verdict == "worse" or (isinstance(finding, Row) and finding.blocks)
