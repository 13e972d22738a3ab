"""A ranking or a history as files. The app, the command and Python all get them here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from markupsafe import Markup

from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.literal import csv_bytes, markdown
from evalstats.report.charts.drawing import Drawing
from evalstats.report.charts.pictures import lay_out, page_parts
from evalstats.report.charts.sheet import DOCUMENT
from evalstats.report.charts.table import Table
from evalstats.report.exhibits.history import (
    TASKS_AT_ONCE,
    broken_exhibit,
    by_interest,
    flaky_exhibit,
    main_plot,
    moves_exhibit,
    tasks_plot,
)
from evalstats.report.exhibits.ranking import frontier_plot, ranks_exhibit, tasks_exhibits
from evalstats.report.export.markdown import markdown_exhibit
from evalstats.report.text import provenance, study
from evalstats.report.writers import html
from evalstats.review import Display


@dataclass(frozen=True, kw_only=True)
class StudyReport:
    """What every kind of file is made from. Pictures are drawn only when asked for."""

    result: Ranking | History
    colour: str
    context: str
    credit: str
    findings: Sequence[str]
    tables: Sequence[Table]
    """They quote no prompt or output."""
    chart: Callable[[], Drawing]
    pictures: Callable[[bool], Iterator[Drawing]]
    """Those of the HTML report, with or without questions."""

    @classmethod
    def of(cls, result: Ranking | History, credit: str = "") -> Self:
        if isinstance(result, Ranking):
            return cls(
                result=result,
                colour=study.ranking_colour(result),
                context=study.ranking_context(result),
                credit=credit,
                findings=study.ranking_findings(result),
                tables=[
                    ranks_exhibit(result, credit),
                    *dict(tasks_exhibits(result, credit)[:1]).values(),
                ],
                chart=lambda: lay_out(ranks_exhibit(result, credit), DOCUMENT),
                pictures=lambda _: _ranking_pictures(result, credit),
            )
        tables = [moves_exhibit(result, credit), broken_exhibit(result, texts=False, most=10)]
        return cls(
            result=result,
            colour=study.history_colour(result),
            context=study.history_context(result),
            credit=credit,
            findings=study.history_findings(result),
            tables=[table for table in tables if table.lines],
            chart=lambda: lay_out(main_plot(result, credit), DOCUMENT),
            pictures=lambda texts: _history_pictures(result, credit, texts),
        )

    def html(self, *, texts: bool = True) -> bytes:
        """One page that needs no script and no other file."""
        result = self.result
        runs = [own.run for own in result.runs] if isinstance(result, Ranking) else result.runs
        files = {run.name: run.reading.files for run in runs}
        return html.page(
            "study.html",
            colour=self.colour,
            headline=result.headline,
            findings=self.findings,
            context=self.context,
            charts=[Markup(picture.svg()) for picture in self.pictures(texts)],
            caveats=study.caveats(result),
            settings=provenance.described_settings(result.settings, result.rows),
            inputs=provenance.inputs_exhibit(files),
        )

    def markdown(self) -> bytes:
        """A comment for a pull request."""
        result = self.result
        blocks = [f"## {markdown(result.headline)}", markdown(self.context), _list(self.findings)]
        for table in self.tables:
            blocks += [] if table.title == result.headline else [f"### {markdown(table.title)}"]
            blocks += markdown_exhibit(table)
        blocks += [
            "<details><summary>Notes and settings</summary>",
            _list(study.caveats(result)),
            f"Settings: {markdown(provenance.settings_line(result.settings, result.rows))}.",
            "</details>",
        ]
        return ("\n\n".join(filter(None, blocks)) + "\n").encode(errors="backslashreplace")

    def csv(self) -> bytes:
        lines = records(self.result)
        return csv_bytes([*lines[0]], ([*line.values()] for line in lines))

    def pptx(self, display: Display | None = None, leaks: str = "") -> bytes:
        """A deck, as the user set the pictures. `leaks` is what a scan found."""
        from evalstats.report.export import deck  # python-pptx is slow to import.

        display = display or Display()
        if isinstance(self.result, Ranking):
            return deck.ranking_deck(self.result, self.findings, display, self.credit, leaks)
        return deck.history_deck(self.result, [*self.findings, leaks], display, self.credit)

    def svg(self) -> bytes:
        return self.chart().svg().encode(errors="backslashreplace")


def records(result: Ranking | History) -> list[dict[str, Any]]:
    """Unrounded: a line for each ranked run, or for each row of each run in a history."""
    return [*(_ranked(result) if isinstance(result, Ranking) else _followed(result))]


def _ranked(ranking: Ranking) -> Iterator[dict[str, Any]]:
    for run, values in zip(ranking.runs, ranking.to_dict()["runs"], strict=True):
        against, spends = values["against_baseline"] or {}, run.resources
        yield {
            "run": run.name,
            "score": run.score,
            "low": run.interval and run.interval.low,
            "high": run.interval and run.interval.high,
            **{key: values[key] for key in ("rank", "rank_low", "rank_high", "may_be_best")},
            "on_frontier": run.on_frontier,
            "verdict": against.get("verdict"),
            "difference": against.get("difference"),
            "worse_rows": "; ".join(against.get("worse_rows", ())),
            **{
                f"mean {name}": spends[name].mean if name in spends else None
                for name in ranking.resources
            },
            **{f"{row.task}/{row.metric}": row.scores[run.name] for row in ranking.rows},
        }


def _followed(history: History) -> Iterator[dict[str, Any]]:
    for track in history.tracks:
        steps = {step.end: step for step in track.steps}
        for position, (run, interval) in enumerate(zip(history.runs, track.intervals, strict=True)):
            step = steps.get(position)
            yield {
                "task": track.task or track.name,
                "metric": track.metric,
                "run": run.name,
                "items": track.items,
                "score": track.scores[position],
                "low": interval and interval.low,
                "high": interval and interval.high,
                "step": step and step.verdict,
                "step_difference": step and step.difference,
                "trend": track.trend and track.trend.verdict,
            }


def _ranking_pictures(ranking: Ranking, credit: str) -> Iterator[Drawing]:
    yield from page_parts(replace(ranks_exhibit(ranking, credit), title=""))
    if ranking.resource:
        yield lay_out(frontier_plot(ranking, credit), DOCUMENT)
    for _, exhibit in tasks_exhibits(ranking, credit):
        yield from page_parts(exhibit)


def _history_pictures(history: History, credit: str, texts: bool) -> Iterator[Drawing]:
    yield lay_out(main_plot(history, credit), DOCUMENT.without_heading())
    if (moves := moves_exhibit(history, credit)).lines:
        yield from page_parts(moves)
    rows = by_interest(history) if len(history.rows) > 1 else []
    for start in range(0, len(rows), TASKS_AT_ONCE):
        yield lay_out(tasks_plot(history, rows[start : start + TASKS_AT_ONCE], credit), DOCUMENT)
    for exhibit in (broken_exhibit(history, texts=texts), flaky_exhibit(history, texts=texts)):
        yield from page_parts(exhibit)[:1] if exhibit.lines else ()


def _list(sentences: Sequence[str]) -> str:
    return "\n".join(f"- {markdown(sentence)}" for sentence in sentences)
