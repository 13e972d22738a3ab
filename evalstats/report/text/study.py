"""What a ranking or a history found, in the sentences under its headline."""

from collections.abc import Mapping, Sequence

from evalstats.analysis.history import History
from evalstats.analysis.ranking import RankedRun, Ranking
from evalstats.analysis.resources import resource_name
from evalstats.analysis.scale import OVERALL, Scale
from evalstats.analysis.tracks import Track
from evalstats.model.notes import counted, listed
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import BAD, GOOD, INK, MUTED
from evalstats.report.text import provenance, words
from evalstats.report.text.health import assumption_line, assumption_lines

_PROMINENT = (
    "leaked_items",
    "corrected",
    "depends_on_unscored",
    "no_order",
    "bad_cells",
    "few_runs",
    "text_mismatch",
    "identical_runs",
)
_MOST_TOLD = 2
_LEAST_SAVING = 0.02
"""A smaller share of the cost is not worth a sentence."""


def score(scale: Scale, value: float) -> str:
    """Write a score with its unit, the overall score as a percentage."""
    return scale.score(value) + ("%" if scale is OVERALL else "")


def track_name(track: Track) -> str:
    """Name a row of a history, with its scale."""
    if track.task is None:
        return "Overall score"
    return words.with_scale("Score" if track.is_unnamed else track.name, track.scale)


def ranking_colour(ranking: Ranking) -> str:
    """Return the headline's colour: bad if every leader regresses, good if any run is out."""
    top = ranking.contenders
    if all(run.against_baseline and run.against_baseline.regresses for run in top):
        return BAD
    return GOOD if len(top) < len(ranking.runs) and not ranking.hinges_on_gaps else MUTED


def ranking_context(ranking: Ranking) -> str:
    """Say how many runs were ranked, on which items."""
    items = f"the same {ranking.items:,} items" if ranking.paired else "their own items"
    if all(run.run.format == "published" for run in ranking.listed):
        items = "their published scores"
    against = f", against the baseline {ranking.baseline}" if ranking.baseline else ""
    return f"{len(ranking.listed):,} runs on {items}{words.scope(ranking.settings)}{against}"


def ranking_findings(ranking: Ranking) -> list[str]:
    """Return the sentences under a ranking's headline."""
    first, scale = ranking.runs[0], ranking.scale
    noun = "overall score" if ranking.is_overall else "score"
    behind = len(ranking.runs) - len(ranking.contenders)
    sentences = [
        f"The best {noun} is {score(scale, first.score)}, by {first.name}."
        + (f" {counted(behind, 'run is', 'runs are')} clearly not the best." if behind else "")
    ]
    sentences += _saving(ranking.ready or ranking.contenders, ranking.resource)
    pairs = [run.against_baseline for run in ranking.contenders if run.against_baseline]
    if pairs and ranking.is_tested and not any(pair.regresses or pair.is_open for pair in pairs):
        sentences.append(f"No regression against {ranking.baseline} was found at the top.")
    if bad := [
        run.name
        for run in ranking.listed
        if (against := run.against_baseline) and against.regresses
    ]:
        sentences.append(f"Confirmed worse than {ranking.baseline} somewhere: {listed(bad)}.")
    if unranked := [run.name for run in ranking.unranked]:
        sentences.append(f"Not ranked, for lack of some benchmarks: {listed(unranked)}.")
    return [*sentences, *_prominent_notes(ranking)]


def _saving(top: Sequence[RankedRun], resource: str | None) -> list[str]:
    """Say what the cheapest of these runs saves over the first, or else over the next cheapest."""
    if resource is None or len(top) < 2 or not all(resource in run.resources for run in top):
        return []
    cheapest, second, *_ = sorted(top, key=lambda run: run.resources[resource].mean)
    spend = cheapest.resources[resource]
    for rival in (top[0], second):
        more = rival.resources[resource].mean
        saving = 1 - spend.mean / more if more > 0 else 0
        if rival.name in spend.clearly_less_than and saving >= _LEAST_SAVING:
            less = f"is {saving:.0%} lower in {resource_name(resource)}"
            less = f"costs {saving:.0%} less" if "cost" in resource.casefold() else less
            return [f"{cheapest.name} {less} than {rival.name}."]
    return []


def history_colour(history: History) -> str:
    """Return the headline's colour: bad while a fall stands, grey while one is possible."""
    if history.blocks or any(track.losses for track in history.tracks):
        return BAD
    if history.doubts or any(track.possible_losses for track in history.tracks):
        return MUTED
    return GOOD if any(track.moves for track in history.tracks) else INK


def history_context(history: History) -> str:
    """Say how many runs a history has, from when to when."""
    first, last = history.moments[0].label, history.moments[-1].label
    scope = history.settings.scope and f", on the items{words.scope(history.settings)}"
    return f"{len(history.runs):,} runs from {first} to {last}{scope}"


def history_findings(history: History) -> list[str]:
    """Return the sentences under a history's headline, without the fall that it tells of."""
    falls = [(track, move) for track in history.rows for move in track.losses]
    leading = history.leading_move
    others = [f"{history.describe(*fall)}." for fall in falls if fall != leading]
    sentences = others if len(others) <= _MOST_TOLD else []
    cut = [f"{history.describe(*leading)}."] if leading else history.blocks[:1]
    sentences[:0] = [text for text in cut if text[:-1] not in history.main_change]
    if (primary := history.primary) and (
        known := [value for value in primary.scores if value is not None]
    ):
        noun = "overall score" if history.overall else "score"
        first, last = (score(primary.scale, value) for value in (known[0], known[-1]))
        sentences.append(f"The {noun} was {first} in the first run and {last} in the newest.")
    if history.broken and falls:
        sentences.append(f"{counted(len(history.broken), 'item')} broke and stayed broken.")
    return [*dict.fromkeys([*sentences, *history.doubts, *_prominent_notes(history)])]


def caveats(result: Ranking | History) -> list[str]:
    """List every assumption and note of a ranking or a history."""
    return [*map(assumption_line, result.assumptions), *(note.text for note in result.notes)]


def closing_note(result: Ranking | History, credit: str) -> str:
    """Return the footnote that lets a picture stand alone: omissions, guesses and settings."""
    aside = f"{counted(count, 'other run')} set aside." if (count := len(_absent(result))) else ""
    return f"{aside} {cautions(result, credit)}".strip()


def cautions(result: Ranking | History, credit: str, *, methods: bool = True) -> str:
    """State the gaps, guesses and settings that a result rests on, and its credit."""
    gaps = "Unscored or missing items leave the result open." if _is_undecided(result) else ""
    changed = provenance.changed_settings(result.settings, result.rows, methods=methods)
    return " ".join(filter(None, [gaps, *_open_guesses(result), changed, credit]))


def leak_warning(result: Ranking | History) -> str:
    """Say how many items a scan found in the training text, and whether the scores have them."""
    return " ".join(note.text for note in result.notes if note.code == "leaked_items")


def allowance(settings: Settings, what: str) -> str:
    """Say whether p-values were corrected for `what`, such as "the number of rows"."""
    if settings.correction == "none":
        return f"with no allowance for {what}"
    return f"after allowing for {what}"


def level(result: Ranking | History) -> str:
    """Write a result's confidence level: "95%"."""
    return words.level(result.settings.confidence)


def _absent(result: Ranking | History) -> Mapping[str, str]:
    return result.absent if isinstance(result, Ranking) else result.set_aside


def _is_undecided(result: Ranking | History) -> bool:
    return result.hinges_on_gaps if isinstance(result, Ranking) else bool(result.doubts)


def _prominent_notes(result: Ranking | History) -> list[str]:
    """Return the guesses and notes that belong under the headline."""
    aside = [f"Set aside {name}: {reason}." for name, reason in _absent(result).items()]
    if len(aside) > _MOST_TOLD:
        aside = [f"{len(aside):,} other runs were set aside. The full notes say which, and why."]
    notes = [note.text for note in result.notes if note.code in _PROMINENT]
    return [*_open_guesses(result, but="order"), *aside, *notes]  # The order has its own note.


def _open_guesses(result: Ranking | History, but: str = "") -> list[str]:
    return assumption_lines([a for a in result.assumptions if a.matters and a.code != but])
