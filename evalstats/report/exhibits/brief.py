"""The charts of a brief, which name no method and leave the caveats to its text."""

from dataclasses import replace

from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.report.charts.plot import Chart
from evalstats.report.charts.table import Table
from evalstats.report.exhibits import forest, framing, history, ranking
from evalstats.report.text import words
from evalstats.review import Review


def review_chart(review: Review) -> Table:
    """Plot each row's change, or its win rate."""
    level = words.level(review.settings.confidence)
    if review.is_side_by_side:
        table, what = forest.preferences_exhibit(review).without(forest.SIGN_TEST), "win rate"
    else:
        table, what = forest.changes_exhibit(review.with_display(interval="standard")), "change"
    note = f"Lines show where the true {what} is likely to be ({level} intervals)."
    if any(finding.verdict.startswith("leans") for finding in review.comparison.findings):
        note += " “Leans” is not confirmed, or is too small to matter."
    return replace(
        table,
        title=review.display.title or "What changed",
        footnotes=[f"{note} {framing.verdict_marks(review)}".strip()],
    )


def ranking_chart(result: Ranking) -> Table:
    """Plot each run's score. The leaked items and open guesses are among the findings."""
    table = ranking.ranks_exhibit(result)
    return replace(table, title="The runs in order", footnotes=table.footnotes[:-1], warnings="")


def history_charts(result: History) -> list[Chart]:
    """Plot the scores, and list the confirmed changes if there are any."""
    plot, moves = history.main_plot(result), history.moves_exhibit(result)
    charts: list[Chart] = [replace(plot, title="Run by run", footnotes=plot.footnotes[:-1])]
    return [*charts, replace(moves, footnotes=moves.footnotes[:-1])] if moves.lines else charts
