"""The likelihood of a grid that is complete and balanced but for a few cells.

On a balanced grid V is diagonal in the ANOVA strata, one for each subset of the factors, so the
likelihood needs one sum of squares a stratum. A cell with an unusual count has a little more or less
variance, and an empty cell has infinitely more. Woodbury's identity corrects for those cells.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from math import log, prod

import numpy as np

from askagain.variance.cells import Cells, Floats, Ints, axes_of, sum_by
from askagain.variance.likelihood.interface import Evaluation
from askagain.variance.likelihood.matrices import agreement


def strata_cost(cells: Cells, terms: int) -> float:
    grid = prod(cells.sizes)
    irregular = grid - cells.commonest_count[1]
    if irregular**2 * terms > 5e7:
        return np.inf
    return 100.0 * grid + (terms + 2) * (2.0 * irregular**3 + 200.0 * irregular**2)


class Strata:
    def __init__(self, cells: Cells, masks: Sequence[int]) -> None:
        self.cost = strata_cost(cells, len(masks))
        axes = axes_of(cells.varying)
        self._shape = shape = tuple(cells.sizes[axis] for axis in axes)
        grid, usual = prod(shape), cells.commonest_count[0]
        self._occupied = cells.grid_positions()
        self._grid = sum_by(self._occupied, cells.means[:, 0], grid)
        counts = sum_by(self._occupied, cells.counts, grid)
        self._members, self._df, self._projection = _strata_of(shape)
        self._expected = _expected_mean_squares(cells.sizes, tuple(masks), usual)

        self._irregular = (counts != usual).nonzero()[0]
        where = np.array(np.unravel_index(self._irregular, shape))
        effects = _anova_effects(self._grid.reshape(shape))
        self._squares = _sums_of_squares(effects)
        in_each_stratum = np.where(self._members.T[:, :, None], where[:, None, :], -1)
        self._effects = effects[tuple(in_each_stratum)]  # (strata, irregular)
        self._agreement = agreement(where).astype(np.intp)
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
        core = (weights @ self._projection)[self._agreement]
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
        effects = _anova_effects(shifted.reshape(self._shape))
        total = np.zeros(self._shape)
        for weight, member in zip(weights, self._members, strict=True):
            total += weight * effects[tuple(slice(-1) if inside else slice(-1, None) for inside in member)]
        return total.reshape(-1, 1)[self._occupied]


@lru_cache(maxsize=16)
def _strata_of(shape: tuple[int, ...]) -> tuple[Ints, Floats, Floats]:
    """Each stratum's factors, degrees of freedom and projection. REML leaves out the overall mean's.

    A projection takes one value for each set of factors on which two cells agree.
    """
    members = np.arange(1, 1 << len(shape))[:, None] >> np.arange(len(shape)) & 1
    df = np.where(members, np.array(shape) - 1.0, 1.0).prod(axis=1)
    blocks = [np.array([[1, 1], [-1, size - 1]]) / size for size in reversed(shape)]
    return members, df, reduce(np.kron, blocks)[1:]


@lru_cache(maxsize=16)
def _expected_mean_squares(sizes: tuple[int, ...], masks: tuple[int, ...], repeats: int) -> Floats:
    """Each variance's multiple in each stratum: (strata, terms)."""
    axes = [axis for axis, size in enumerate(sizes) if size > 1]
    shape = tuple(sizes[axis] for axis in axes)
    outside = np.array([[~mask >> axis & 1 for axis in axes] for mask in masks]).reshape(-1, len(axes))
    multiples = (_strata_of(shape)[0] @ outside.T == 0) * np.where(outside, shape, 1).prod(axis=1)
    return np.column_stack([multiples, np.full(len(multiples), 1 / repeats)])


def _anova_effects(grid: Floats) -> Floats:
    """Every stratum's effects in one array: along each axis, the deviations and then their mean."""
    shape = grid.shape
    # Each pass moves the last axis to the front, so that NumPy always works on long rows.
    for size in reversed(shape):
        rows = grid.reshape(-1, size).T
        mean = _mean_and_deviations(size)[1, :-1] @ rows / size
        grid = np.empty((size + 1, len(mean)))
        np.subtract(rows, mean, out=grid[:-1])
        grid[-1] = mean
    return grid.reshape([size + 1 for size in shape])


def _sums_of_squares(effects: Floats) -> Floats:
    squares = effects * effects
    for length in effects.shape[::-1]:
        squares = _mean_and_deviations(length - 1) @ squares.reshape(-1, length).T
    return squares.reshape((2,) * effects.ndim).T.ravel()[1:]


@lru_cache(maxsize=16)
def _mean_and_deviations(size: int) -> Floats:
    """How often the mean, and each deviation from it, counts in a sum along an axis."""
    return np.array([[0.0] * size + [size], [1.0] * size + [0.0]])
