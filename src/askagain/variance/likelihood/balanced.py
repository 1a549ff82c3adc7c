"""The likelihood of a grid that is complete and balanced but for a few cells.

On a balanced grid V is diagonal in the ANOVA strata, one for each subset of the factors, so the
likelihood needs one sum of squares a stratum. A cell with an unusual count has a little more or less
variance, and an empty cell has infinitely more. Woodbury's identity corrects for those cells.
"""

from collections.abc import Sequence
from math import log, prod

import numpy as np

from askagain.variance.cells import Cells, Floats, axes_of, sum_by
from askagain.variance.likelihood.anova import (
    effects_of,
    expected_mean_squares,
    strata_of,
    sums_of_squares,
    weigh_strata,
)
from askagain.variance.likelihood.interface import Evaluation


def balanced_cost(cells: Cells, terms: int) -> float:
    grid = prod(cells.sizes)
    irregular = grid - cells.commonest_count[1]
    if irregular**2 * terms > 5e7:
        return np.inf
    return 100.0 * grid + (terms + 2) * (2.0 * irregular**3 + 200.0 * irregular**2)


class Balanced:
    def __init__(self, cells: Cells, masks: Sequence[int]) -> None:
        self.cost = balanced_cost(cells, len(masks))
        axes = axes_of(cells.varying)
        self._shape = shape = tuple(cells.sizes[axis] for axis in axes)
        grid, usual = prod(shape), cells.commonest_count[0]
        self._occupied = cells.grid_positions()
        self._grid = sum_by(self._occupied, cells.means[:, 0], grid)
        counts = sum_by(self._occupied, cells.counts, grid)
        # REML leaves out stratum 0, the overall mean.
        strata = strata_of(shape)
        self._df, self._projection = strata.df[1:], strata.projection[1:]
        self._expected = expected_mean_squares(axes, shape, tuple(masks), usual)[1:]

        self._irregular = (counts != usual).nonzero()[0]
        where = np.array(np.unravel_index(self._irregular, shape))
        effects = effects_of(self._grid.reshape(shape))
        self._squares = sums_of_squares(effects)[1:]
        in_each_stratum = np.where(strata.members.T[:, 1:, None], where[:, None, :], -1)
        self._effects = effects[tuple(in_each_stratum)]  # (strata, irregular)
        self._agreement = (where.T[:, None] == where.T) @ (1 << np.arange(len(shape)))
        unusual = counts[self._irregular]
        self._precision = unusual * usual / (usual - unusual)  # of the extra variance, at residual 1
        self._observed = int(np.count_nonzero(unusual))
        self._constant = log(grid) - float(np.log(np.abs(self._precision[unusual > 0])).sum())

    def _by_stratum(self, matrix: Floats) -> Floats:
        """tr(matrix x projection), for each stratum, over the irregular cells."""
        return self._projection @ sum_by(self._agreement.ravel(), matrix.ravel(), self._projection.shape[1])

    def _correction(self, variances: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Inverse expected mean squares, Woodbury's core and its inverse, and each cell's shift."""
        weights = 1 / (self._expected @ variances)
        core = (weights @ self._projection).take(self._agreement)
        core.flat[:: len(core) + 1] += self._precision / variances[-1]
        inverse = np.asarray(np.linalg.inv(core), np.float64)
        return weights, core, inverse, inverse @ (weights @ self._effects)

    def evaluate(self, variances: Floats) -> Evaluation:
        return self._evaluate(variances, exactly=len(self._irregular) > 0.03 * len(self._grid))

    def information(self, variances: Floats) -> Floats:
        return self._evaluate(variances, exactly=True).curvature

    def _evaluate(self, variances: Floats, *, exactly: bool) -> Evaluation:
        """Everything is exact but the curvature, for which a few irregular cells are just lost df."""
        weights, core, inverse, shift = self._correction(variances)
        residual = float(variances[-1])
        precision = self._precision / residual
        squares = self._squares - 2 * self._effects @ shift + self._by_stratum(shift[:, None] * shift)
        lost = self._by_stratum(inverse) * weights
        slopes = self._expected * weights[:, None]
        extra_square = precision @ (shift * shift)

        df = self._df - lost
        traces = df @ slopes
        traces[-1] += (self._observed - precision @ inverse.diagonal()) / residual
        quadratics = (squares * weights) @ slopes
        quadratics[-1] += extra_square / residual
        criterion = (
            squares @ weights
            + extra_square
            - self._df @ np.log(weights)
            + np.linalg.slogdet(core)[1]
            + self._observed * log(residual)
            + self._constant
        )

        if not exactly:
            return Evaluation(float(criterion), traces, quadratics, (slopes.T * df) @ slopes)
        information = (slopes.T * (df - lost)) @ slopes
        products = inverse @ ((slopes.T * weights) @ self._projection)[:, self._agreement]
        flat = (len(products), inverse.size)
        information += products.reshape(flat) @ products.transpose(0, 2, 1).reshape(flat).T
        # P V P = P gives information @ variances = traces, and so the residual's row for nothing.
        others = variances[:-1]
        information[-1, :-1] = information[:-1, -1] = (traces[:-1] - information[:-1, :-1] @ others) / residual
        information[-1, -1] = (traces[-1] - information[-1, :-1] @ others) / residual
        return Evaluation(float(criterion), traces, quadratics, information)

    def residuals(self, variances: Floats) -> Floats:
        weights, _, _, shift = self._correction(variances)
        shifted = self._grid.copy()
        shifted[self._irregular] -= shift
        return weigh_strata(shifted.reshape(self._shape), np.append(0.0, weights)).reshape(-1, 1)[self._occupied]
