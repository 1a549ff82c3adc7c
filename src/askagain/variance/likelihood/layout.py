"""How to cut an irregular design into blocks, and what each cut would cost.

Terms that contain the blocking factor are *local*: given the other, *shared*, terms, the blocks are
independent. A term with one level for each cell is folded into the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import numpy as np

from askagain.variance.cells import Cells, axes_of, contains, one_member

# In floating-point operations: NumPy moves one array element in the time BLAS does this many.
ELEMENT_COST = 40.0
MOST_STORED = 1.5e8  # matrix entries


@dataclass(frozen=True)
class Layout:
    by: int
    local: tuple[int, ...]
    local_basis: tuple[int, ...]
    shared: tuple[int, ...]
    shared_basis: tuple[int, ...]
    cost: float


def cheapest_layout(cells: Cells, masks: Sequence[int]) -> Layout:
    grouped = [mask for mask in masks if cells.levels(mask) < len(cells)]
    cuts = {0}
    for axis in axes_of(reduce(or_, grouped, 0)):
        cuts.add(reduce(and_, [mask for mask in grouped if mask >> axis & 1]))
    return min((layout_by(cells, masks, by) for by in sorted(cuts)), key=lambda layout: layout.cost)


def layout_by(cells: Cells, masks: Sequence[int], by: int) -> Layout:
    grouped = [mask for mask in masks if cells.levels(mask) < len(cells)]
    local = tuple(mask for mask in grouped if contains(mask, by))
    shared = tuple(mask for mask in grouped if not contains(mask, by))
    local_basis, shared_basis = _basis(cells, local), _basis(cells, shared)
    block, blocks = cells.grouping(by)

    width = np.zeros(blocks)
    for mask in local_basis:
        width += np.bincount(block[one_member(*cells.grouping(mask))], minlength=blocks)
    columns = float(sum(cells.levels(mask) for mask in shared_basis))
    touched = np.minimum(np.bincount(block) * len(shared_basis), columns)
    entries = (width + touched) ** 2
    cost = (
        (14 * width**3 + 10 * width**2 * touched + 4 * width * touched**2).sum()
        + 8 * columns**3
        + ELEMENT_COST * (3 * entries.sum() + 4 * len(cells) * len(local_basis + shared_basis) ** 2)
    )
    stored = 2.5 * (width**2).sum() + (touched[touched < 0.7 * columns] ** 2).sum() + 7 * columns**2 + 8 * entries.max()
    return Layout(by, local, local_basis, shared, shared_basis, cost if stored < MOST_STORED else np.inf)


def _basis(cells: Cells, masks: tuple[int, ...]) -> tuple[int, ...]:
    """Terms whose levels can carry all the effects: the finest ones, or their one crossing if smaller."""
    finest = tuple(mask for mask in masks if sum(contains(other, mask) for other in masks) == 1)
    crossing = reduce(or_, masks, 0)
    return (crossing,) if cells.levels(crossing) < sum(cells.levels(mask) for mask in finest) else finest
