"""V's inverse as one dense matrix: best for few cells and many terms."""

from collections.abc import Sequence

import numpy as np

from askagain.variance.cells import Cells, Floats, sum_by
from askagain.variance.likelihood.layout import ELEMENT_COST, MOST_STORED
from askagain.variance.likelihood.matrices import agreement, inverse_factor, times_own_transpose


def dense_cost(cells: Cells, terms: int) -> float:
    entries = float(len(cells)) ** 2
    if 5 * entries > MOST_STORED:
        return np.inf
    return entries * (1.5 * len(cells) + 4 * ELEMENT_COST + 2 * terms * len(cells.means.T))


class Dense:
    """Two cells' covariance depends only on the factors on which they agree, however many terms there are."""

    def __init__(self, cells: Cells, masks: Sequence[int]) -> None:
        self.cost = dense_cost(cells, len(masks))
        self.counts = cells.counts
        self.patterns = agreement(cells.index).astype(np.intp)
        self.slopes = (~np.arange(1 << len(cells.sizes)) & np.array(masks, dtype=np.intp)[:, None] == 0) * 1.0

    def invert(self, variances: Floats, counts: Floats | None = None) -> "DenseInverse":
        return DenseInverse(self, variances, self.counts if counts is None else counts)


class DenseInverse:
    def __init__(self, dense: Dense, variances: Floats, counts: Floats) -> None:
        covariance = (variances[:-1] @ dense.slopes).take(dense.patterns)
        covariance.flat[:: len(covariance) + 1] += variances[-1] / counts
        factor, self.log_determinant = inverse_factor(covariance)
        self._inverse = times_own_transpose(factor)
        self.diagonal = self._inverse.diagonal()
        by_pattern = sum_by(dense.patterns.ravel(), self._inverse.ravel(), dense.slopes.shape[1])
        self.traces = np.append(dense.slopes @ by_pattern, (self.diagonal / counts).sum())

    def solve(self, columns: Floats) -> Floats:
        return self._inverse @ columns
