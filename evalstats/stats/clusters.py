"""Items that come in clusters, such as questions about one passage, are not independent."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from evalstats.stats.checks import Floats, Integers


@dataclass(frozen=True)
class Clusters:
    """Each cluster's total and size, in an order that does not depend on the items' order."""

    totals: Floats
    sizes: Floats

    @classmethod
    def of(cls, values: Floats, labels: Iterable[Hashable] | None) -> Self:
        """Group the values by label. Without labels, each value is its own cluster."""
        if labels is None:
            return cls(np.sort(values), np.broadcast_to(1.0, len(values)))
        if isinstance(labels, np.ndarray) and labels.dtype.kind == "i":
            codes = np.unique(labels, return_inverse=True)[1]
        else:
            seen: dict[Hashable, int] = {}
            codes = np.array([seen.setdefault(label, len(seen)) for label in labels], dtype=int)
        if len(codes) != len(values):
            raise ValueError(f"clusters has {len(codes)} labels for {len(values)} values.")
        # Rises and falls are summed apart, smallest first: negated values give negated totals.
        by_size = np.argsort(np.abs(values))
        codes, values = codes[by_size], values[by_size]
        up, down = (np.bincount(codes, np.maximum(sign * values, 0)) for sign in (1, -1))
        # Changes that cancel on paper must not leave a residue that has a sign.
        totals = np.where(np.abs(up - down) <= 1e-14 * up, 0.0, up - down)
        sizes = np.bincount(codes).astype(np.float64)
        order = np.lexsort((totals, sizes))
        return cls(totals[order], sizes[order])

    def __len__(self) -> int:
        return len(self.totals)

    def __neg__(self) -> "Clusters":
        totals = -self.totals[::-1]
        if self.are_equal:
            return Clusters(totals, self.sizes)
        order = np.argsort(self.sizes[::-1], kind="stable")
        return Clusters(totals[order], self.sizes)

    @property
    def are_equal(self) -> bool:
        """Whether every cluster has as many items as any other."""
        return not len(self) or self.sizes[0] == self.sizes[-1]

    @cached_property
    def items(self) -> int:
        """How many items the clusters hold."""
        return int(self.sizes.sum())

    @cached_property
    def mean(self) -> float:
        """The mean of the items."""
        return float(self.totals.sum() / self.items)

    @cached_property
    def units(self) -> Floats:
        """One independent value a cluster, with the items' mean and its cluster-robust variance.

        This linearises the ratio of totals to sizes. Equal clusters give their own means.
        """
        if len(self) == self.items:
            return self.totals
        usual = self.sizes.mean()
        return (self.totals - (self.sizes - usual) * self.mean) / usual

    @property
    def pseudovalues(self) -> Floats:
        """Like `units`, with the jackknife's variance, which a few large clusters do not shrink.

        Each is the mean plus the pull of its cluster, found by leaving that cluster out.
        """
        if self.are_equal:
            return self.units
        without = (self.totals.sum() - self.totals) / (self.items - self.sizes)
        return self.mean + (len(self) - 1) * (without.mean() - without)

    def effective_items(self, variance: float) -> float:
        """How many independent items with this variance would pin the mean as closely.

        At least one a cluster unless a few large clusters dominate, and never more than there are.
        """
        if len(self) == self.items:
            return float(self.items)
        fewest = float(self.items**2 / (self.sizes**2).sum())
        if len(self) < 2 or variance == 0:
            return fewest
        between = float(self.units.var(ddof=1)) / len(self)
        return float(np.clip(variance / between if between else np.inf, fewest, self.items))


def intraclass_p(values: Floats, groups: Integers) -> float:
    """One-way ANOVA: the p-value that the values of one group are no more alike than any others."""
    codes = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(codes)
    means = np.bincount(codes, values) / sizes
    between, within = sizes @ (means - values.mean()) ** 2, ((values - means[codes]) ** 2).sum()
    freedom = len(sizes) - 1, len(values) - len(sizes)
    if not (min(freedom) and between):
        return 1.0
    if not within:
        return 0.0
    return float(scipy.special.fdtrc(*freedom, between / freedom[0] / (within / freedom[1])))
