"""Observations reduced to one count, mean and sum of squares for each combination of factor levels.

A *mask* is a set of factors, one bit each. A term's levels are the distinct combinations of the
factors in its mask, so all the algebra below works on masks and never on names.
"""

from dataclasses import dataclass, field
from functools import cache, cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from askagain.grouping import one_member, renumber

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


@cache
def axes_of(mask: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(mask.bit_length()) if mask >> axis & 1)


def contains(outer: int, inner: int) -> bool:
    return outer & inner == inner


def sum_by(codes: Ints, values: Floats, count: int = 0) -> Floats:
    return np.bincount(codes, values, count).astype(np.float64, copy=False)


@dataclass(frozen=True)
class Cells:
    index: Ints  # (factors, cells): each cell's position along each factor
    sizes: tuple[int, ...]  # (factors,)
    counts: Floats  # (cells,)
    means: Floats  # (cells, columns): several columns are independent copies with one covariance
    squares: Floats  # (cells,): sum of squared deviations from the cell's mean
    _groupings: dict[int, tuple[Ints, int]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def varying(self) -> int:
        """The mask of the factors that have more than one position."""
        return sum(1 << axis for axis, size in enumerate(self.sizes) if size > 1)

    @cached_property
    def commonest_count(self) -> tuple[int, int]:
        """The commonest number of rows in a cell, and how many cells have it."""
        frequency = np.bincount(self.counts.astype(np.intp))
        count = int(frequency.argmax())
        return count, int(frequency[count])

    def grouping(self, mask: int) -> tuple[Ints, int]:
        """Each cell's level of a term, and the number of levels."""
        if mask not in self._groupings:
            self._groupings[mask] = renumber(*self._keys(mask))
        return self._groupings[mask]

    def _keys(self, mask: int) -> tuple[Ints, int]:
        """A number for each cell's level, and a bound. Renumbering on the way keeps it from overflowing."""
        if mask == 0:
            return np.zeros(len(self), dtype=np.intp), 1
        *earlier, last = axes_of(mask)
        if not earlier:
            return self.index[last], self.sizes[last]
        rest = mask ^ 1 << last
        is_small = prod(self.sizes[axis] for axis in earlier) * self.sizes[last] <= 8 * len(self)
        keys, bound = self._keys(rest) if is_small and rest not in self._groupings else self.grouping(rest)
        return keys * self.sizes[last] + self.index[last], bound * self.sizes[last]

    def grid_positions(self) -> Ints:
        """Each cell's place in the flattened grid of all combinations."""
        strides = [prod(self.sizes[axis + 1 :]) for axis in range(len(self.sizes))]
        return np.asarray(np.dot(strides, self.index))

    def levels(self, mask: int) -> int:
        return self.grouping(mask)[1]

    def positions(self, mask: int) -> tuple[Ints, tuple[int, ...]]:
        """The index and sizes of a term's levels, with the other factors flattened away."""
        index = self.index.take(one_member(*self.grouping(mask)), axis=1)
        for axis in axes_of(self.varying & ~mask):
            index[axis] = 0
        return index, tuple(size if mask >> axis & 1 else 1 for axis, size in enumerate(self.sizes))

    def pooled(self, mask: int) -> "Cells":
        """One cell for each level of a term."""
        codes, count = self.grouping(mask)
        counts = sum_by(codes, self.counts, count)
        means, squares = np.empty((count, self.means.shape[1])), self.squares
        for position, column in enumerate(self.means.T):
            means[:, position] = mean = sum_by(codes, self.counts * column, count) / counts
            squares = squares + self.counts * np.square(column - mean.take(codes))
        return Cells(*self.positions(mask), counts, means, sum_by(codes, squares))

    @classmethod
    def from_rows(cls, index: Ints, sizes: tuple[int, ...], values: Floats) -> "Cells":
        """One cell for each observation, whether or not its position is shared."""
        return cls(index, sizes, np.ones(len(values)), values[:, None], np.zeros(len(values)))
