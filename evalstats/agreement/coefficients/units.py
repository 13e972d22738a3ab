"""The independent units of a table, which are what resampling draws."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from evalstats.agreement.coefficients.matrix import LabelMatrix
from evalstats.stats.checks import Floats, Integers

_BATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Units:
    """A table's clusters, with identical ones merged into kinds.

    Three raters and five labels make at most 125 kinds of item, however many items there are.
    Kinds are sorted, so the order of the table's rows changes no result.
    """

    codes: Integers
    """The distinct rows."""
    counts: Integers
    """How many clusters there are of each kind."""
    members: csr_array | None
    """How often each kind holds each row, rows × kinds. None when every cluster is one row."""

    @classmethod
    def of(cls, table: LabelMatrix) -> Self:
        """Merge the table's clusters."""
        codes, row, counts = np.unique(table.codes, axis=0, return_inverse=True, return_counts=True)
        if table.items == len(table.codes):
            return cls(codes, counts, None)
        held: dict[int, list[int]] = {}
        for cluster, member in zip(table.clusters.tolist(), row.ravel().tolist(), strict=True):
            held.setdefault(cluster, []).append(member)
        tally = Counter(tuple(sorted(rows)) for rows in held.values())
        kinds = sorted(tally)
        owners = np.repeat(np.arange(len(kinds)), [len(kind) for kind in kinds])
        members = csr_array((np.ones(len(owners)), (list(chain(*kinds)), owners)))
        return cls(codes, np.array([tally[kind] for kind in kinds]), members)

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def kinds(self) -> Integers:
        """Each cluster's kind."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def weights(self, taken: Integers) -> Floats:
        """Row weights, from how many clusters of each kind each sample takes."""
        return taken.astype(np.float64) if self.members is None else (self.members @ taken.T).T

    def batches(self, samples: int) -> Iterator[range]:
        """The samples, in batches small enough that memory stays in step with the table."""
        return batches(samples, max(self.codes.size, len(self.counts)))


def batches(samples: int, cells: int) -> Iterator[range]:
    """Split samples of this many cells each into batches of bounded size."""
    step = max(1, _BATCH_CELLS // max(cells, 1))
    return (range(start, min(start + step, samples)) for start in range(0, samples, step))
