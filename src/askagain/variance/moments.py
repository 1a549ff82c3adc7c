"""Variance components by the method of moments: unbiased on any design, whatever the distribution.

Half the squared difference of two rows has, as its expectation, the variances of the terms on whose
levels they differ. Summing over the pairs inside the levels of each term gives one linear equation a
term. On a balanced design the solution is the ANOVA estimate. Every cell has the same weight.
"""

from collections.abc import Callable, Sequence

import numpy as np

from askagain.grouping import one_member, renumber
from askagain.variance.cells import Cells, Floats, Ints, sum_by

# Given a term's levels, cell weights and a function of a level's totals: its sum over the levels.
Total = Callable[[int, Sequence[Floats], Callable[..., Floats]], Floats]


def moment_estimates(cells: Cells, masks: Sequence[int]) -> Floats:
    """Unconstrained, so they may be negative."""

    def total(mask: int, columns: Sequence[Floats], function: Callable[..., Floats]) -> Floats:
        codes, _ = cells.grouping(mask)
        return np.asarray(function(*(sum_by(codes, column) for column in columns)).sum(keepdims=True))

    return np.asarray(_solve(*_equations(cells, masks, total))[0])


def deletion_shifts(cells: Cells, masks: Sequence[int], estimates: Floats, groups: Ints) -> Floats:
    """How the moment estimates move when each group of cells is left out: (groups, terms)."""
    count = int(groups.max()) + 1

    def total(mask: int, columns: Sequence[Floats], function: Callable[..., Floats]) -> Floats:
        codes, levels = cells.grouping(mask)
        joint, parts = renumber(codes * count + groups, levels * count)
        member = one_member(joint, parts)
        whole = [sum_by(codes, column) for column in columns]
        before = [sums[codes[member]] for sums in whole]
        after = [sums - sum_by(joint, column) for sums, column in zip(before, columns, strict=True)]
        change = sum_by(groups[member], function(*after) - function(*before), count)
        return np.asarray(function(*whole).sum() + change)

    coefficients, observed = _equations(cells, masks, total)
    # Solving for the shift leaves alone whatever a deletion makes inestimable.
    return _solve(coefficients, observed - coefficients @ estimates)


def _equations(cells: Cells, masks: Sequence[int], total: Total) -> tuple[Floats, Floats]:
    ones, means = np.ones(len(cells)), cells.means[:, 0]
    squares = means * means + cells.squares / cells.counts
    within = [0, *masks]
    pairs = {mask: total(mask, [ones], np.square) for mask in {a | b for a in within for b in within}}
    same_row = total(0, [1 / cells.counts], lambda weight: weight)
    coefficients = [[*(pairs[a] - pairs[a | b] for b in masks), pairs[a] - same_row] for a in within]
    observed = [total(a, [ones, means, squares], lambda n, y, yy: n * yy - y * y) for a in within]
    return np.moveaxis(np.array(coefficients), 2, 0), np.array(observed).T


def _solve(coefficients: Floats, observed: Floats) -> Floats:
    scale = np.maximum(coefficients[:, :, -1:], 1e-6)
    return np.asarray((np.linalg.pinv(coefficients / scale, rcond=1e-9) @ (observed[:, :, None] / scale))[:, :, 0])
