"""How to cut an irregular design into blocks, and what each cut would cost.

Terms that contain the blocking factor are *local*: given the other, *shared*, terms, the blocks are
independent. A term with one level for each cell is folded into the weights. The blocks are *linked* to the shared
terms' levels, or to the combinations of those levels if there are fewer of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import numpy as np

from askagain.grouping import one_member
from askagain.variance.cells import Cells, axes_of, contains

# In floating-point operations: NumPy moves one array element in the time BLAS does this many.
ELEMENT_COST = 40.0
MOST_STORED = 1.5e8  # matrix entries


@dataclass(frozen=True)
class Layout:
    by: int
    local: tuple[int, ...]
    shared: tuple[int, ...]
    linked: tuple[int, ...]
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
    block, blocks = cells.grouping(by)

    width = np.zeros(blocks)
    for mask in local:
        width += np.bincount(block[one_member(*cells.grouping(mask))], minlength=blocks)
    columns = float(sum(cells.levels(mask) for mask in shared))
    combined = reduce(or_, shared, 0)
    linked = (combined,) if local and cells.levels(combined) < columns else shared
    links = min(cells.levels(combined), columns) if local else columns
    touched = np.minimum(np.bincount(block) * len(linked), links)
    entries = (width + touched) ** 2
    cost = (
        (8 * width**3 + 10 * width**2 * touched + 5 * width * touched**2).sum()
        + 1.5 * columns**3
        + ELEMENT_COST * (3 * entries.sum() + 4 * len(cells) * len(local + linked) ** 2)
    )
    stored = 1.5 * (width**2).sum() + (touched[touched < 0.7 * links] ** 2).sum() + 5 * columns**2 + 8 * entries.max()
    return Layout(by, local, shared, linked, cost if stored < MOST_STORED else np.inf)
