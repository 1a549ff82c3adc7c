"""V's inverse for a grid with too many irregular cells for one dense correction.

As in `balanced`, V is a balanced grid's plus extra variance on the irregular cells, and Woodbury's core
has a row for each of them. Cut along one factor, the core is block-diagonal but for a part that depends
only on the cells' *context*, their levels of the other factors. So it takes one small system for each
block and one over the contexts.
"""

from collections.abc import Sequence
from math import log, prod

import numpy as np
from numpy.typing import NDArray

from askagain.grouping import rank_within, renumber
from askagain.variance.cells import Cells, Floats, Ints, axes_of, sum_by
from askagain.variance.likelihood.anova import expected_mean_squares, strata_of, weigh_strata
from askagain.variance.likelihood.layout import ELEMENT_COST, MOST_STORED
from askagain.variance.likelihood.matrices import agreement, general_inverse, similar_sizes, symmetric_inverses

_ROWS_AT_ONCE = 256  # of a matrix over the contexts, which can take 300 MB
_STRATA_COST = 700  # of one element weighed by strata, as the length of a row in a plain product


def cheapest_patching(cells: Cells, terms: int) -> tuple[float, int]:
    """The cost, and the factor to cut along."""
    grid, axes = prod(cells.sizes), axes_of(cells.varying)
    if len(axes) < 2 or grid > 5 * len(cells):
        return np.inf, 0
    is_regular = cells.counts == cells.commonest_count[0]

    def cost(axis: int) -> float:
        contexts = grid // cells.sizes[axis]
        irregular = contexts - sum_by(cells.index[axis], is_regular * 1.0, cells.sizes[axis])
        shared = min(float(contexts), irregular.sum())
        if 2 * (irregular**2).sum() + 4 * shared**2 > MOST_STORED:
            return np.inf
        elements = 8 * (irregular**2).sum() + grid * terms * len(axes) * cells.means.shape[1]
        return float(
            8 * (irregular**3).sum()
            + (6 if _is_quicker_by_strata(shared, contexts) else 10) * shared**3
            + ELEMENT_COST * elements
        )

    return min((cost(axis), axis) for axis in axes)


def _is_quicker_by_strata(contexts: float, possible: int) -> bool:
    return contexts**2 > _STRATA_COST * possible


class Patched:
    def __init__(self, cells: Cells, masks: Sequence[int], cost: float, by: int) -> None:
        self.cost = cost
        axes = (by, *(axis for axis in axes_of(cells.varying) if axis != by))
        self.shape = shape = tuple(cells.sizes[axis] for axis in axes)
        usual = cells.commonest_count[0]
        self.expected = expected_mean_squares(axes, shape, tuple(masks), usual)
        self.occupied = np.ravel_multi_index(tuple(cells.index[list(axes)]), shape)
        counts = sum_by(self.occupied, cells.counts, prod(shape))
        self.irregular = np.flatnonzero(counts != usual)
        unusual = counts[self.irregular]
        self.precision = unusual * usual / (usual - unusual)  # of the extra variance, at residual 1
        self.observed = int(np.count_nonzero(unusual))
        self.constant = -float(np.log(np.abs(self.precision[unusual > 0])).sum())

        block, context = np.divmod(self.irregular, prod(shape[1:]))
        contexts, self.context = np.unique(context, return_inverse=True)
        self.contexts = contexts
        # One more context and one more pattern, with no covariance, stand for padding.
        self.patterns = np.full((len(contexts) + 1,) * 2, 1 << len(axes) - 1, np.int16)
        self.patterns[:-1, :-1] = agreement(np.array(np.unravel_index(contexts, shape[1:])))
        self.projection = np.pad(strata_of(shape[1:]).projection, ((0, 0), (0, 1)))
        self.batches = self._batches(renumber(block, shape[0])[0]) if len(block) else []

    def _batches(self, block: Ints) -> list[Ints]:
        """Each batch's irregular cells, (blocks, width), with one past the last as padding."""
        batch_of, place = similar_sizes(np.bincount(block))
        slot = rank_within(block)
        batches = []
        for batch in range(int(batch_of.max()) + 1):
            members = np.flatnonzero(batch_of[block] == batch)
            rows, columns = place[block[members]], slot[members]
            batches.append(np.full((rows.max() + 1, columns.max() + 1), len(block)))
            batches[-1][rows, columns] = members
        return batches

    def places(self, batch: Ints) -> Ints:
        """Where each pair of a block's cells lies in a matrix over the contexts."""
        context = np.append(self.context, len(self.patterns) - 1)[batch]
        return np.asarray(context[:, :, None] * len(self.patterns) + context[:, None, :])

    def over_contexts(self, weights: Floats, matrix: Floats) -> Floats:
        """The sum over the contexts' strata of weight x projection, times `matrix`."""
        possible, product = prod(self.shape[1:]), np.zeros(matrix.shape)
        for rows in _slices(len(matrix)):
            if _is_quicker_by_strata(len(self.contexts), possible):
                filled = np.zeros((possible, rows.stop - rows.start))
                filled[self.contexts] = matrix[:-1, rows]
                weighed = weigh_strata(filled.reshape(*self.shape[1:], -1), weights)
                product[:-1, rows] = weighed.reshape(filled.shape)[self.contexts]
            else:
                product[rows] = (weights @ self.projection).take(self.patterns[rows]) @ matrix
        return product

    def invert(self, variances: Floats) -> "PatchedInverse":
        return PatchedInverse(self, variances)


def _slices(length: int) -> list[slice]:
    return [slice(start, min(start + _ROWS_AT_ONCE, length)) for start in range(0, length, _ROWS_AT_ONCE)]


class PatchedInverse:
    def __init__(self, grid: Patched, variances: Floats) -> None:
        self._grid = grid
        self._weights = weights = 1 / (grid.expected @ variances)
        residual, df, blocks = float(variances[-1]), strata_of(grid.shape).df, grid.shape[0]
        precision = np.append(grid.precision / residual, 1.0)
        self.log_determinant = float(grid.constant + grid.observed * log(residual) - df @ np.log(weights))

        within, across = weights[1::2] @ grid.projection, (weights[0::2] - weights[1::2]) / blocks
        gram = np.zeros(grid.patterns.shape)
        self._inverses: list[Floats] = []
        for batch in grid.batches:
            places = grid.places(batch)
            core = within.take(grid.patterns.take(places))
            np.einsum("bii->bi", core)[:] += precision[batch]
            inverse, log_determinant = symmetric_inverses(core)
            self._inverses.append(inverse)
            self.log_determinant += log_determinant
            np.add.at(gram.reshape(-1), places.ravel(), inverse.ravel())
        system = grid.over_contexts(across, gram)
        system.flat[:: len(system) + 1] += 1
        inverse, log_determinant = general_inverse(system)
        damping = inverse.T
        self.log_determinant += log_determinant
        parts = [self._by_stratum(grid.patterns[rows], damping[rows] @ gram) for rows in _slices(len(gram))]
        everywhere = np.sum(parts, axis=0) / blocks
        del gram
        self._shared = grid.over_contexts(across, damping)

        lost: Floats = np.stack([everywhere, -everywhere], axis=1)
        extra = float(grid.observed)
        precision[-1] = 0.0
        for batch, inverse in zip(grid.batches, self._inverses, strict=True):
            places = grid.places(batch)
            own = inverse - inverse @ self._shared.take(places) @ inverse
            lost[:, 1] += self._by_stratum(grid.patterns.take(places), own)
            extra -= float(np.vdot(np.einsum("bii->bi", own), precision[batch]))
        self.traces = ((df - lost.ravel() * weights) * weights) @ grid.expected
        self.traces[-1] += extra / residual

    def _by_stratum(self, patterns: NDArray[np.int16], matrix: Floats) -> Floats:
        projection = self._grid.projection
        return np.asarray(projection @ sum_by(patterns.ravel().astype(np.intp), matrix.ravel(), projection.shape[1]))

    def solve(self, columns: Floats) -> Floats:
        grid = self._grid
        filled = np.zeros((prod(grid.shape), columns.shape[1]))
        filled[grid.occupied] = columns
        partial = self._solve_blocks(self._solve_balanced(filled)[grid.irregular])
        totals = np.stack([sum_by(grid.context, column, len(self._shared)) for column in partial.T], axis=1)
        filled[grid.irregular] -= partial - self._solve_blocks((self._shared @ totals)[grid.context])
        return np.asarray(self._solve_balanced(filled)[grid.occupied])

    def _solve_balanced(self, filled: Floats) -> Floats:
        return weigh_strata(filled.reshape(*self._grid.shape, -1), self._weights).reshape(filled.shape)

    def _solve_blocks(self, columns: Floats) -> Floats:
        padded = np.vstack([columns, np.zeros(columns.shape[1])])
        for batch, inverse in zip(self._grid.batches, self._inverses, strict=True):
            padded[batch] = inverse @ padded[batch]
        return padded[:-1]
