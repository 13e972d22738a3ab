"""A ranking's scores line by line, for some of its runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evalstats.analysis.panel_rows import PanelRow
from evalstats.analysis.run_means import RunMeans
from evalstats.analysis.scoreboard import RunScore, Scoreboard, ScoreLine, task_groups
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.ranks import rank_sets


@dataclass(frozen=True, eq=False)
class SharedScores:
    """The ranked runs' scores on the items that they share."""

    names: Sequence[str]
    anchor: Run
    """The run whose names for tasks the rows have."""
    readings: Sequence[Sequence[PanelRow]]
    """The rows as ranked and then, if gaps could matter, with each at the worst score."""
    settings: Settings

    def scoreboard(self, runs: Sequence[str], roll_up: str = "") -> Scoreboard:
        """These runs in this order, with those that may be best among them in each line."""
        rows, settings = self.readings[0], self.settings
        weights = {} if isinstance(settings.weights, str) else settings.weights
        counting = [row.key for row in rows if row.in_overall and weights.get(row.task, 1)]
        groups = {
            name: keys
            for name, tasks in task_groups(self.anchor, roll_up).items()
            if (keys := [key for key in counting if key[0] in tasks])
        }
        gathered = {key for keys in groups.values() for key in keys}
        lines = [
            *(self._line(runs, keys, name, weighted=True) for name, keys in groups.items()),
            *(self._line(runs, [row.key]) for row in rows if row.key not in gathered),
        ]
        overall = self._line(runs, counting, weighted=True) if len(rows) > 1 else None
        return Scoreboard(tuple(lines), overall)

    def _line(
        self,
        runs: Sequence[str],
        keys: Collection[tuple[str, str]],
        group: str = "",
        *,
        weighted: bool = False,
    ) -> ScoreLine:
        settings, chosen = self.settings, np.isin(self.names, runs)
        readings = []
        for rows in self.readings:
            own = [row.of_runs(chosen) for row in rows if row.key in keys]
            whole = RunMeans.overall(own, settings) if weighted else None
            readings.append(whole or RunMeans.of_row(own[0]))
        sets = [rank_sets(own.gains, settings.confidence, settings.seed) for own in readings]
        scores = readings[0]
        standings = map(
            RunScore,
            scores.joint.means.tolist(),
            scores.intervals(settings.confidence),
            np.any([own.may_be_best for own in sets], axis=0).tolist(),
        )
        by_name = dict(zip((name for name in self.names if name in runs), standings, strict=True))
        return ScoreLine(
            group=group,
            rows=tuple(keys),
            scale=scores.scale,
            items=scores.items,
            standings=tuple(by_name[name] for name in runs),
        )
