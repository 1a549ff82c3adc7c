"""Observations reduced to one count, mean and sum of squares for each combination of factor levels.

A *mask* is a set of factors, one bit each. A term's levels are the distinct combinations of the
factors in its mask, so all the algebra below works on masks and never on names.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def axes_of(mask: int) -> list[int]:
    return [axis for axis in range(mask.bit_length()) if mask >> axis & 1]


def contains(outer: int, inner: int) -> bool:
    return outer & inner == inner


def renumber(keys: Ints, bound: int) -> tuple[Ints, int]:
    """Keys below `bound` as dense codes in the same order, and how many there are."""
    if bound > 8 * len(keys) + 1024:
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes, len(distinct)
    seen = np.zeros(bound, dtype=np.intp)
    seen[keys] = 1
    ranks = seen.cumsum()
    count = int(ranks[-1])
    return (keys if count == bound else ranks[keys] - 1), count


def one_member(codes: Ints, count: int) -> Ints:
    """For each code, the position of one element that has it."""
    member = np.empty(count, dtype=np.intp)
    member[codes] = np.arange(len(codes))
    return member


def rank_within(groups: Ints) -> Ints:
    """Each element's position among the elements of its own group."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    ranks = np.empty(len(groups), dtype=np.intp)
    ranks[order] = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks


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

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def varying(self) -> int:
        """The mask of the factors that have more than one position."""
        return sum(1 << axis for axis, size in enumerate(self.sizes) if size > 1)

    def grouping(self, mask: int) -> tuple[Ints, int]:
        """Each cell's level of a term, and the number of levels."""
        if mask not in self._groupings:
            if mask == 0:
                self._groupings[mask] = np.zeros(len(self), dtype=np.intp), 1
            else:
                # One factor at a time: the keys cannot overflow, and related terms share the work.
                last = mask.bit_length() - 1
                codes, count = self.grouping(mask ^ 1 << last)
                size = self.sizes[last]
                self._groupings[mask] = renumber(codes * size + self.index[last], count * size)
        return self._groupings[mask]

    def levels(self, mask: int) -> int:
        return self.grouping(mask)[1]

    def positions(self, mask: int) -> tuple[Ints, tuple[int, ...]]:
        """The index and sizes of a term's levels, with the other factors flattened away."""
        kept = np.array([mask >> axis & 1 for axis in range(len(self.sizes))])
        index = self.index[:, one_member(*self.grouping(mask))] * kept[:, None]
        return index, tuple(size if keep else 1 for size, keep in zip(self.sizes, kept, strict=True))

    def pooled(self, mask: int) -> "Cells":
        """One cell for each level of a term."""
        codes, count = self.grouping(mask)
        counts = sum_by(codes, self.counts)
        totals = [sum_by(codes, self.counts * column) for column in self.means.T]
        means = np.stack(totals, axis=1) / counts[:, None]
        spread = np.square(self.means - means[codes]).sum(axis=1)
        squares = sum_by(codes, self.squares + self.counts * spread, count)
        return Cells(*self.positions(mask), counts, means, squares)

    @classmethod
    def from_rows(cls, index: Ints, sizes: tuple[int, ...], values: Floats) -> "Cells":
        """One cell for each observation, whether or not its position is shared."""
        return cls(index, sizes, np.ones(len(values)), values[:, None], np.zeros(len(values)))
