"""The titles, footnotes and warnings of the launch pictures."""

from collections.abc import Iterator, Sequence

from evalstats.analysis.findings import Row
from evalstats.analysis.ranking import Ranking
from evalstats.analysis.scoreboard import ScoreLine, confirmed_gain
from evalstats.contamination import Scan
from evalstats.model.notes import counted, listed
from evalstats.report.text import health, marks, narrative, provenance, study, words
from evalstats.review import Review

_MOST_LOSSES = 4
_ALWAYS = ("exploratory", "missing_tasks", "text_mismatch")
_ABOUT_ITEMS = ("missing_items", "unscored", "gaps_filled", "few_items")


def pair_title(review: Review) -> str:
    """The difference in the whole, and any regression; or else the review's own headline."""
    comparison, whole = review.comparison, review.comparison.primary
    baseline, candidate = map(words.shortened, review.run_names)
    is_open = comparison.hinges_on_gaps or any(found.doubted for found in comparison.findings)
    if whole is None or whole.interval is None or is_open or review.decision.blocked:
        return narrative.headline(review, candidate)
    scope = " overall" if comparison.overall else ""
    ways = ("below", "above") if whole.scale.higher_is_better else ("worse than", "better than")
    title = f"{candidate} scores {whole.scale.amount(whole.gain)} {ways[whole.gain > 0]} {baseline}"
    if confirmed_gain(whole, comparison.settings):
        title += scope
    elif whole.verdict == "no_meaningful_change":
        title = f"{candidate} and {baseline} score about the same{scope}"
    elif whole.verdict == "unclear":
        title = f"{candidate} and {baseline} cannot be told apart{scope}"
    else:
        title += f"{scope} (not confirmed)"
    worse = [words.shortened(review.name_of(row)) for row in _losses(review)]
    if comparison.overall and worse and not whole.verdict.endswith("worse"):
        subject = "" if whole.verdict.endswith("better") else f" {candidate}"
        title += f", but{subject} is worse on {listed(worse, most=2)}"
    return title


def pair_range(review: Review) -> str:
    """The interval for the change, which the bars' own intervals do not show."""
    whole = review.comparison.primary
    if whole is None or whole.interval is None:
        return ""
    possible = words.within(whole.scale, whole.interval)
    scope = "overall " if review.comparison.overall else ""
    low, high = map(whole.scale.change, (possible.low, possible.high))
    text = f"The {scope}change is between {low} and {high}"
    confirmed = confirmed_gain(whole, review.settings)
    if whole.verdict.startswith("leans") and not confirmed and _is_corrected(review):
        text += f", before allowing for {len(review.comparison.findings):,} comparisons"
    return f"{text}."


def pair_allowance(review: Review) -> str:
    return ", allowing for the number of rows" if _is_corrected(review) else ""


def _is_corrected(review: Review) -> bool:
    return len(review.comparison.rows) > 1 and review.settings.correction != "none"


def pair_warnings(review: Review, *, retitled: bool) -> Iterator[str]:
    """A regression that the usual title names is not said again."""
    comparison, candidate = review.comparison, words.shortened(review.run_names[1])
    if blocking := [review.name_of(row) for row in review.decision.rows if row.blocks]:
        yield f"Must-pass items got worse in {listed(blocking)}."
    overall, losses = comparison.overall, _losses(review)
    if retitled and overall and confirmed_gain(overall, review.settings) < 0:
        yield f"{candidate} is confirmed worse overall ({overall.scale.change(overall.gain)})."
    in_title = f"worse on {listed([review.name_of(row) for row in losses])}" in pair_title(review)
    if losses and (retitled or not (in_title or losses == [comparison.primary])):
        named = [
            f"{words.shortened(review.name_of(row))} ({row.scale.change(row.difference or 0)})"
            for row in losses
        ]
        yield f"{candidate} is confirmed worse on {listed(named, most=_MOST_LOSSES)}."
    yield from narrative.collapse_lines(comparison)
    yield from health.open_questions(review)
    yield from (note.text for note in comparison.notes if note.code in _ALWAYS)
    if comparison.hinges_on_gaps:
        yield "Unscored or missing items leave the result open."
    yield narrative.judge_line(review)
    if review.leaks and review.leaks.flagged.any():
        yield health.contamination_line(review)
        yield from narrative.leak_effects(review)
    yield health.suspected_line(review)
    if review.regrading and review.use_corrected:
        yield from (marks.grades_in_use(review), marks.uneven_reading(review.regrading))


def _losses(review: Review) -> list[Row]:
    """Every confirmed loss, also one under the margin, from the largest."""
    slices = review.comparison.rows if review.settings.by else ()
    rows = (*review.decision.rows, *slices)
    losses = [row for row in rows if confirmed_gain(row, review.settings) < 0]
    return sorted(losses, key=lambda row: row.relative_gain)


def pair_method(review: Review) -> str:
    comparison, settings = review.comparison, review.settings
    tests = listed(sorted({words.TESTS[own.test] for own in comparison.findings if own.test}))
    parts = [
        "A score’s interval is Wilson’s for pass/fail scores, and otherwise a"
        f" {words.INTERVALS[settings.bootstrap]}.",
        _weighting(review.settings.weights) if comparison.overall else "",
        f"Runs are told apart by a test of their difference ({tests or 'none applies'}),"
        f" {study.allowance(settings, 'the number of rows')}.",
    ]
    return " ".join(filter(None, parts))


def pair_fine_print(review: Review) -> str:
    parts = [
        health.evidence_line(review),
        health.cautions(review, review.comparison.rows),
        health.left_out(review),
        "" if review.leaks and review.leaks.flagged.any() else health.contamination_line(review),
        provenance.changed_settings(review.settings, review.decision.rows),
    ]
    return " ".join(filter(None, parts))


def ranking_title(ranking: Ranking, runs: Sequence[str], whole: ScoreLine) -> str:
    """Who leads among these runs, and whether that can be told."""
    if any(own.matters and own.status == "doubted" for own in ranking.assumptions):
        return ranking.headline
    standings = dict(zip(runs, whole.standings, strict=True))
    first, *others = sorted(
        standings, key=lambda name: -whole.scale.sign * (standings[name].score or 0)
    )
    rivals = [words.shortened(name) for name in others if standings[name].may_be_best]
    top = standings[first].score
    tied = [words.shortened(name) for name in others if standings[name].score == top]
    first = words.shortened(first)
    scope = " overall" if ranking.is_overall else ""
    if rivals and len(rivals) == len(others):
        who = listed([first, *rivals]) if len(runs) == 2 else f"These {len(runs)} runs"
        return f"{who} cannot be told apart{scope}"
    best = "highest" if whole.scale.higher_is_better else "best"
    title = f"{first} has the {best}{scope} score of these {len(runs)} runs"
    if tied:
        return f"{listed([first, *tied], most=2)} share the {best}{scope} score"
    if not rivals:
        return title
    who = rivals[0] if len(rivals) == 1 else f"{len(rivals)} of the others"
    return f"{title}, but cannot be told from {who}"


def ranking_warnings(ranking: Ranking, runs: Sequence[str], featured: str) -> Iterator[str]:
    shown = [run for run in ranking.runs if run.name in runs]
    worse = {
        run.name: ranking.names_of(own.worse_rows)
        for run in shown
        if (own := run.against_baseline) and own.regresses
    }
    baseline = words.shortened(ranking.baseline or "")
    if featured in worse:
        rows = [*map(words.shortened, worse.pop(featured))]
        where = f" on {listed(rows, most=_MOST_LOSSES)}" if rows and ranking.is_overall else ""
        yield f"{words.shortened(featured)} is confirmed worse than {baseline}{where}."
    if worse:
        where = " on some task" if ranking.is_overall else ""
        yield f"Confirmed worse than {baseline}{where}: {listed([*map(words.shortened, worse)])}."
    against = next(run.against_baseline for run in shown if run.name == featured)
    if against and against.is_open and not against.regresses:
        yield f"{words.shortened(featured)} may be worse than {baseline}: see its own review."
    if hidden := len(ranking.runs) - len(shown):
        ahead = sum(run.rank < shown[0].rank for run in ranking.runs)
        above = f", {ahead:,} of them with a better score than any here" if ahead else ""
        yield f"{counted(hidden, 'other run is', 'other runs are')} not shown{above}."
    if ranking.hinges_on_gaps:
        yield "Unscored or missing items leave the result open."
    yield from (health.assumed(own) for own in ranking.assumptions if own.matters)


def scan_warning(scan: Scan | None) -> str:
    """For a ranking, which is not decided again without the flagged items."""
    flagged = sum(item.flag in ("leaked", "partial") for item in scan.items) if scan else 0
    found = counted(flagged, "question was", "questions were")
    return f"{found} found in the training text, wholly or partly." if flagged else ""


def ranking_method(ranking: Ranking) -> str:
    parts = [
        "A score’s interval is Wilson’s for independent pass/fail scores, and otherwise a padded"
        " normal one.",
        _weighting(ranking.settings.weights) if ranking.is_overall else "",
        "In each row, a run may be best unless another’s lead over it is more than chance"
        " explains, allowing for the number of runs.",
    ]
    return " ".join(filter(None, parts))


def ranking_fine_print(ranking: Ranking) -> str:
    aside = len(ranking.set_aside)
    parts = [
        f"{counted(aside, 'run was', 'runs were')} set aside." if aside else "",
        *(note.text for note in ranking.notes if note.code in _ABOUT_ITEMS),
        provenance.changed_settings(ranking.settings, ranking.rows),
    ]
    return " ".join(filter(None, parts))


def _weighting(weights: object) -> str:
    how = f"all {weights} equally" if isinstance(weights, str) else "tasks by the chosen weights"
    return f"A score of several tasks weighs {how}, and has a padded normal interval."
