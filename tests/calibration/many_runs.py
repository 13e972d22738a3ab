"""Rankings and histories of synthetic runs: the best kept, false alarms, and steps placed.

The scores start as aligned rows, since reading and pairing would take most of the time.
"""

import numpy as np
from scipy.special import expit

from evalstats import Settings
from evalstats.analysis.panel_rows import PanelRow, RunMeans
from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import Observed
from evalstats.analysis.tracks import series_inputs, tracks_of
from evalstats.stats.ranks import rank_sets
from tests.analysis.many_runs import passes
from tests.calibration.simulate import markdown, percent, seeded

LEAST_KEPT, MOST_ALARMS, LEAST_PLACED, LEAST_CAUGHT = 0.94, 0.05, 0.90, 0.90
WOBBLE = 0.02
SETTINGS = Settings()


def row_of(scores, task="all", *, cluster=None):
    sides, items = tuple(map(Observed.one_each, scores)), np.arange(scores.shape[1])
    return PanelRow(task, "score", Scale(UNIT), sides, items, cluster, paired=True)


def ranks_of(scores, cluster=None):
    gains = RunMeans.of_row(row_of(scores, cluster=cluster)).gains
    return rank_sets(gains, SETTINGS.confidence, SETTINGS.seed)


def tracks(rows, settings=SETTINGS):
    tracks, overall = tracks_of(series_inputs(rows, settings), settings)
    return [*tracks, *filter(None, [overall])]


def equal_runs(shape, runs, items, samples):
    """Among equal runs, how often one may be best, and how often its range holds every rank.

    Equal runs are the hardest case: a run that is truly ahead is kept more often.
    """
    rng, kept, covered = seeded("ranking", shape, runs, items), [], []
    for _ in range(samples):
        scores, cluster = passes(rng, [0.6] * runs, items, redrawn=0.5), None
        if shape == "Continuous":
            scores = expit(rng.normal(size=items) + rng.normal(size=(runs, items)))
        elif shape == "Clusters of 5":
            scores = scores[:, : items // 5].repeat(5, axis=1)
            cluster = np.arange(items) // 5
        ranks = ranks_of(scores, cluster)
        kept.append(ranks.may_be_best)
        covered.append((ranks.low == 1) & (ranks.high == runs))
    return np.mean(kept), np.mean(covered)


def histories(name, levels, samples, *, wobble=0.0, tasks=1, redrawn=0.2, margin=0.01):
    """Series of 500 items a task, whose pass rates wobble from run to run about the levels."""
    rng = seeded("history", name, len(levels), wobble, tasks, redrawn)
    for _ in range(samples):
        rates = levels + wobble * rng.standard_normal((tasks, len(levels)))
        scores = [passes(rng, task_rates, 500, redrawn=redrawn) for task_rates in rates]
        yield tracks(
            [row_of(task_scores, f"task {n}") for n, task_scores in enumerate(scores)],
            Settings(margin=margin),
        )


def false_alarms(runs, samples, **options):
    """In steady series, how often a change is told, a fall fails the gate, or one holds it back."""
    outcomes = [
        [
            any(track.moves for track in series),
            fails := any(track.losses for track in series),
            not fails and any(track.possible_losses for track in series),
        ]
        for series in histories("steady", np.full(runs, 0.6), samples, margin=0, **options)
    ]
    return np.mean(outcomes, axis=0)


def newest_fall(levels, fall, samples, **options):
    """How often a fall at the newest run, after these levels, fails the gate; and stops it."""
    levels = np.append(levels, levels[-1] - fall)
    series = [track for (track,) in histories(f"newest {levels}", levels, samples, **options)]
    outcomes = [[bool(t.losses), bool(t.losses or t.possible_losses)] for t in series]
    return np.mean(outcomes, axis=0)


def step_placed(at, samples, **options):
    """How often a 12-point fall in ten runs is the one step, on its run; and is found at all."""
    levels = np.where(np.arange(10) < at, 0.53, 0.41)
    tracks = [track for (track,) in histories(f"step {at}", levels, samples, **options)]
    exact = [[step.end for step in track.steps] == [at] and not track.trend for track in tracks]
    return np.mean(exact), np.mean([bool(track.losses) for track in tracks])


def slide_found(samples, **options):
    """How often a fall of 12 points over 15 runs is told as a trend; and is found at all."""
    levels = np.linspace(0.53, 0.41, 15)
    tracks = [track for (track,) in histories("slide", levels, samples, **options)]
    return np.mean([[bool(track.trend), bool(track.losses)] for track in tracks], axis=0)


def ranking_table():
    cells = []
    for shape, runs, items, samples in [
        ("Pass/fail", 3, 20, 1000),
        ("Pass/fail", 6, 50, 500),
        ("Pass/fail", 6, 200, 500),
        ("Pass/fail", 20, 50, 100),
        ("Continuous", 6, 20, 500),
        ("Clusters of 5", 6, 200, 500),
    ]:
        rates = equal_runs(shape, runs, items, samples)
        shown = [percent(rate, holds=rate >= LEAST_KEPT) for rate in rates]
        cells.append([shape, runs, items, f"{samples:,}", *shown])
    return markdown(["Scores", "Runs", "Items", "Samples", "Best kept", "Range covers"], cells)


def alarms_table():
    cells = []
    for runs, tasks, wobble, samples in [
        (3, 1, WOBBLE, 1000),
        (4, 1, 0, 1000),
        (4, 1, WOBBLE, 1000),
        (5, 1, WOBBLE, 1000),
        (6, 1, WOBBLE, 1000),
        (10, 1, 0, 1000),
        (10, 1, WOBBLE, 1000),
        (10, 5, WOBBLE, 500),
        (20, 1, WOBBLE, 1000),
        (100, 1, WOBBLE, 200),
    ]:
        told, fails, undecided = false_alarms(runs, samples, wobble=wobble, tasks=tasks)
        rates = [percent(told), percent(fails, holds=fails <= MOST_ALARMS), percent(undecided)]
        cells.append(["Wobbling" if wobble else "Quiet", runs, tasks, f"{samples:,}", *rates])
    headers = ["Series", "Runs", "Tasks", "Samples", "Any change", "Gate fails", "Too few runs"]
    return markdown(headers, cells)


def newest_table(samples=1000):
    cells = []
    for earlier, levels, fall in [
        ("3 level runs", np.full(3, 0.6), 0.12),
        ("5 level runs", np.full(5, 0.6), 0.12),
        ("9 level runs", np.full(9, 0.6), 0.12),
        ("29 level runs", np.full(29, 0.6), 0.12),
        ("A climb of 30 points over 9 runs", np.linspace(0.45, 0.75, 9), 0.18),
        ("The same climb", np.linspace(0.45, 0.75, 9), 0),
    ]:
        fails, stops = newest_fall(levels, fall, samples, wobble=WOBBLE)
        holds = fails <= MOST_ALARMS if not fall else len(levels) < 9 or fails >= LEAST_CAUGHT
        cells.append([earlier, f"{100 * fall:.0f}", percent(fails, holds=holds), percent(stops)])
    return markdown(["After", "Fall, in points", "Gate fails", "Does not pass"], cells)


def changes_table(samples=400):
    cells = []
    for series, options in [
        ("Quiet", {}),
        ("Quiet, every item redrawn", {"redrawn": 1}),
        ("Wobbling", {"wobble": WOBBLE}),
    ]:
        for change, (told, failed) in {
            "Step at run 6 of 10": step_placed(5, samples, **options),
            "Step at run 10 of 10": step_placed(9, samples, **options),
            "Slide over 15 runs": slide_found(samples, **options),
        }.items():
            holds = series != "Quiet" or change.startswith("Slide") or told >= LEAST_PLACED
            cells.append(
                [series, change, f"{samples:,}", percent(told, holds=holds), percent(failed)]
            )
    headers = ["Series", "Fall of 12 points", "Samples", "Told exactly", "Gate fails"]
    return markdown(headers, cells, labels=2)
