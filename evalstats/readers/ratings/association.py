"""Whether columns that use the same labels also move together, as raters of one thing do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evalstats.model.labels import canonical
from evalstats.model.run import LARGEST_SCORE
from evalstats.readers.formats.numbers import parse_numbers

_SAMPLE = 2000
_RELATED_Z = 2.5
"""Standard errors above zero, which unrelated columns reach less than once in a hundred."""
_SHORTFALL_Z = 1.5
_UNRELATED, _WEAK = 1 / 3, 1 / 2
"""Shares of the core's association: below the first a column is left out, and else questioned."""
_ROUNDING = 0.05
"""How far a rounded mean may be from the true one, in standard deviations of the ratings."""
_FEWEST_SPLIT_ROWS = 10


@dataclass(frozen=True)
class Association:
    """For every two columns, Cohen's kappa or Spearman's correlation, whichever is greater.

    A lenient judge has a low kappa but ranks the items as the others do.
    """

    strength: pd.DataFrame
    overlap: pd.DataFrame
    """How many rows both have filled. The standard error of `strength` is about 1 ÷ √overlap."""
    numbers: pd.DataFrame

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[str]]) -> Self:
        """Measure it on a sample of the rows."""
        frame = pd.DataFrame({n: c[:: len(c) // _SAMPLE + 1] for n, c in columns.items()})
        numbers = frame.apply(lambda cells: parse_numbers(cells).values)
        numbers = numbers.where(numbers.abs() <= LARGEST_SCORE)
        codes = pd.factorize(frame.map(canonical).to_numpy().ravel())[0].reshape(frame.shape)
        present = codes >= 0
        overlap = present.T.astype(float) @ present
        matches = np.array([((codes == own[:, None]) & present).sum(axis=0) for own in codes.T])
        counts = np.array(
            [np.bincount(own[own >= 0], minlength=codes.max() + 1) for own in codes.T]
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / counts.sum(axis=1, keepdims=True)
            kappa = 1 - (1 - matches / overlap) / (1 - shares @ shares.T)
        strength = np.fmax(kappa, numbers.rank().corr().to_numpy())
        np.fill_diagonal(overlap, 0)
        names = frame.columns
        return cls(
            pd.DataFrame(np.where(np.isfinite(strength), strength, 0), names, names),
            pd.DataFrame(overlap, names, names),
            numbers,
        )

    def outsiders(self, named: Collection[str]) -> tuple[list[str], list[str]] | None:
        """The columns unrelated to the core of raters, and those only weakly related.

        The core is two related columns: those that bring in most of the `named`, and then most
        columns. None when no two are related.
        """
        z = self.strength * np.sqrt(self.overlap)
        cores = [[a, b] for a, b in z.idxmax().items() if z.loc[a, b] >= _RELATED_Z]

        def merit(core: list[str]) -> tuple[int, int, float]:
            outside = self._below(core, _UNRELATED)
            return -len({*outside} & {*named}), -len(outside), z.loc[core[0], core[1]]

        if (core := max(cores, key=merit, default=None)) is None:
            return None
        unrelated = self._below(core, _UNRELATED)
        return unrelated, [name for name in self._below(core, _WEAK) if name not in unrelated]

    def is_mean(self, name: str, raters: Sequence[str]) -> bool:
        """Whether a column is the mean of the other raters', even where they differ."""
        own, others = self.numbers[name], self.numbers[[r for r in raters if r != name]]
        error, slack = (own - others.mean(axis=1)).abs(), _ROUNDING * own.std()
        split = error.notna() & (others.max(axis=1) - others.min(axis=1) > 4 * slack)
        return bool(split.sum() >= _FEWEST_SPLIT_ROWS and error.max() <= slack)

    def _below(self, core: list[str], share: float) -> list[str]:
        """The columns whose association with the core is clearly under a share of its own."""
        usual, overlap = self.strength.loc[core[0], core[1]], self.overlap[core]
        own = (self.strength[core] * overlap).sum(axis=1) / overlap.sum(axis=1)
        clear = (usual - own) * np.sqrt(overlap.max(axis=1)) >= _SHORTFALL_Z
        return list(own.index[(own < share * usual) & clear])
