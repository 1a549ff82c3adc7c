"""The likelihood of a grid that is complete and balanced but for a few cells.

On a balanced grid V is diagonal in the ANOVA strata, one for each subset of the factors, so the
likelihood needs one sum of squares a stratum. A cell with an unusual count has a little more or less
variance, and an empty cell has infinitely more. Woodbury's identity corrects for those cells.
"""

from collections.abc import Sequence
from functools import reduce
from math import log, prod

import numpy as np

from askagain.variance.cells import Cells, Floats, Ints, axes_of, sum_by
from askagain.variance.likelihood.interface import Evaluation, agreement


def strata_cost(cells: Cells, terms: int) -> float:
    grid = prod(cells.sizes)
    irregular = grid - int(np.bincount(cells.counts.astype(np.intp)).max())
    if irregular**2 * terms > 5e7:
        return np.inf
    return 100.0 * grid + (terms + 2) * (2.0 * irregular**3 + 200.0 * irregular**2)


class Strata:
    def __init__(self, cells: Cells, masks: Sequence[int]) -> None:
        self.cost = strata_cost(cells, len(masks))
        axes = axes_of(cells.varying)
        self._shape = shape = tuple(cells.sizes[axis] for axis in axes)
        grid = prod(shape)
        self._occupied = np.ravel_multi_index(tuple(cells.index[axes]), shape)
        self._grid = sum_by(self._occupied, cells.means[:, 0], grid)
        counts = sum_by(self._occupied, cells.counts, grid)
        usual = int(np.bincount(cells.counts.astype(np.intp)).argmax())

        # Stratum 0 is the overall mean, which REML leaves out.
        self._members = members = np.arange(1, 1 << len(axes))[:, None] >> np.arange(len(axes)) & 1
        inside = np.array([[mask >> axis & 1 for axis in axes] for mask in masks]).reshape(-1, len(axes))
        self._df = np.where(members, np.array(shape) - 1.0, 1.0).prod(axis=1)
        self._expected = np.full((len(members), len(masks) + 1), 1 / usual)  # expected mean squares
        self._expected[:, :-1] = (members @ (1 - inside).T == 0) * np.where(inside, 1, shape).prod(axis=1)

        self._irregular = np.flatnonzero(counts != usual)
        where = np.array(np.unravel_index(self._irregular, shape))
        effects = _anova_effects(self._grid.reshape(shape))
        self._squares = _sums_of_squares(effects)
        self._effects = effects[self._in_each_stratum(where)]  # (strata, irregular)
        self._agreement = agreement(where).astype(np.intp)
        # A stratum's projection takes one value for each set of factors on which two cells agree.
        blocks = [np.array([[1, 1], [-1, size - 1]]) / size for size in shape]
        self._projection = reduce(_kronecker, blocks)[1:]
        unusual = counts[self._irregular]
        self._precision = unusual * usual / (usual - unusual)  # of the extra variance, at residual 1
        self._observed = int(np.count_nonzero(unusual))
        self._constant = log(grid) - float(np.log(np.abs(self._precision[unusual > 0])).sum())

    def _in_each_stratum(self, where: Ints) -> tuple[Ints, ...]:
        return tuple(np.where(self._members.T[:, :, None], where[:, None, :], -1))

    def _by_stratum(self, matrix: Floats) -> Floats:
        """tr(matrix x projection), for each stratum, over the irregular cells."""
        return self._projection @ sum_by(self._agreement.ravel(), matrix.ravel(), self._projection.shape[1])

    def _correction(self, variances: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Inverse expected mean squares, Woodbury's core and its inverse, and each cell's shift."""
        weights = 1 / (self._expected @ variances)
        core = (weights @ self._projection)[self._agreement]
        core.flat[:: len(core) + 1] += self._precision / variances[-1]
        inverse = np.linalg.inv(core)
        return weights, core, inverse, inverse @ (weights @ self._effects)

    def evaluate(self, variances: Floats) -> Evaluation:
        weights, core, inverse, shift = self._correction(variances)
        residual = variances[-1]
        precision = self._precision / residual
        squares = self._squares - 2 * self._effects @ shift + self._by_stratum(shift[:, None] * shift)
        lost = self._by_stratum(inverse) * weights
        slopes = self._expected * weights[:, None]
        extra_square = precision @ (shift * shift)

        traces = (self._df - lost) @ slopes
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

        information = (slopes.T * (self._df - 2 * lost)) @ slopes
        products = inverse @ ((slopes.T * weights) @ self._projection)[:, self._agreement]
        flat = (len(products), inverse.size)
        information += products.reshape(flat) @ products.transpose(0, 2, 1).reshape(flat).T
        # P V P = P gives information @ variances = traces, and so the residual's row for nothing.
        others = variances[:-1]
        information[-1, :-1] = information[:-1, -1] = (
            traces[:-1] - information[:-1, :-1] @ others
        ) / residual
        information[-1, -1] = (traces[-1] - information[-1, :-1] @ others) / residual
        return Evaluation(float(criterion), traces, quadratics, information)

    def information(self, variances: Floats) -> Floats:
        return self.evaluate(variances).curvature

    def residuals(self, variances: Floats) -> Floats:
        weights, _, _, shift = self._correction(variances)
        shifted = self._grid.copy()
        shifted[self._irregular] -= shift
        effects = _anova_effects(shifted.reshape(self._shape))
        total = np.zeros(self._shape)
        for weight, member in zip(weights, self._members, strict=True):
            total += weight * effects[tuple(slice(-1) if inside else slice(-1, None) for inside in member)]
        return total.reshape(-1, 1)[self._occupied]


def _kronecker(earlier: Floats, later: Floats) -> Floats:
    """The later factor takes the higher bit. np.kron is the same, and several times slower at this size."""
    return (later[:, None, :, None] * earlier[None, :, None, :]).reshape(2 * len(earlier), -1)


def _anova_effects(grid: Floats) -> Floats:
    """Every stratum's effects in one array: along each axis, the deviations and then their mean."""
    for axis, size in enumerate(grid.shape):
        mean = grid.sum(axis=axis, keepdims=True) / size
        grid = np.concatenate([grid - mean, mean], axis=axis)
    return grid


def _sums_of_squares(effects: Floats) -> Floats:
    squares = effects * effects
    for length in effects.shape[::-1]:
        weights = np.zeros((2, length))
        weights[0, -1] = length - 1
        weights[1, :-1] = 1
        squares = weights @ squares.reshape(-1, length).T
    return squares.reshape((2,) * effects.ndim).T.ravel()[1:]
