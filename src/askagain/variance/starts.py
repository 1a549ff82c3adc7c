"""Where the optimiser starts, and when one start is not enough."""

from collections.abc import Sequence
from math import prod

import numpy as np

from askagain.variance.cells import Cells, Floats, axes_of, sum_by
from askagain.variance.design import is_nearly_complete
from askagain.variance.moments import moment_estimates

_FEW_LEVELS = 200


def starts_for(cells: Cells, masks: Sequence[int], within: float, cost: float) -> list[Floats]:
    """The likeliest first. `within` is the variance among repeats or 0, and `cost` that of one evaluation."""
    is_even = is_nearly_complete(cells) and len(cells) * (cells.counts @ cells.counts) < 1.003 * cells.rows**2
    if is_even and len(cells) < 5000:
        # On a balanced grid, the first step from anywhere lands on the ANOVA estimates.
        first = np.full(len(masks) + 1, 1 / (len(masks) + 1))
    else:
        first = np.clip(moment_estimates(cells, masks), 0.0, 10.0)
    first[-1] = within if within and cells.varying in masks else max(first[-1], 0.05)
    starts = [first]
    for term in _rivals(cells, masks, cost, bool(is_even)):
        starts.append(np.full(len(first), 0.1 / len(first)))
        starts[-1][[term, -1]] = 1.0, 0.1
    return starts


def _rivals(cells: Cells, masks: Sequence[int], cost: float, is_even: bool) -> Sequence[int]:
    """Where terms can stand in for each other there is an optimum for each winner, so each gets a head start."""
    terms = range(len(masks))
    if len(masks) > 1 and len(cells) <= min(300, 0.6 * prod(cells.sizes)):
        count = min(len(masks), 4000 // len(cells))
        return [turn * len(masks) // count for turn in range(count)]
    affordable = int(1e9 // max(cost, 1e8))
    # Without brand in the model, brand:language and brand:model compete for its part.
    if not {first & second for first in masks for second in masks} <= {0, *masks}:
        return terms[:affordable]
    if is_even:
        return []
    # A brand asked in one language only may be odd as a brand, or odd in that language.
    coarse = [term for term in terms if cells.levels(masks[term]) <= min(_FEW_LEVELS, len(cells) - 1)]
    return coarse[:affordable] if any(_is_lopsided(cells, masks[term]) for term in coarse) else []


def _is_lopsided(cells: Cells, mask: int) -> bool:
    rows = sum_by(cells.grouping(mask)[0], cells.counts)
    return len(rows) < prod(cells.sizes[axis] for axis in axes_of(mask)) or bool(rows.min() < rows.max() / 4)
