"""The likelihood of any design, from V's inverse."""

from collections.abc import Sequence
from math import log

import numpy as np

from askagain.variance.cells import Cells, Floats, Ints, sum_by
from askagain.variance.likelihood.interface import Covariance, Evaluation, Inverse
from askagain.variance.likelihood.matrices import blas_threads, indicators, stacked_levels

_ENTRIES_AT_ONCE = 2_000_000


class Direct:
    def __init__(
        self, cells: Cells, masks: Sequence[int], covariance: Covariance, *, has_mean: bool, copies: int
    ) -> None:
        """The columns of `cells.means` span `copies` independent vectors, with mean 0 unless `has_mean`."""
        self.cost = covariance.cost
        self._cells, self._has_mean, self._copies = cells, has_mean, copies
        self._covariance = covariance
        self._levels, count = stacked_levels(cells, masks)
        self._level_counts = [cells.levels(mask) for mask in masks]
        self._spread = indicators(self._levels, count)
        self._gather = self._spread.T
        self._latest: tuple[bytes, Projection] | None = None

    def _projection(self, variances: Floats) -> "Projection":
        # Intervals and predictions ask again at the optimum, which is the last point evaluated.
        if self._latest is None or self._latest[0] != variances.tobytes():
            self._latest = None
            inverse = self._covariance.invert(variances)
            self._latest = variances.tobytes(), Projection(inverse, len(self._cells), self._has_mean)
        return self._latest[1]

    def _times_patterns(self, columns: Floats) -> Floats:
        """V_k columns, as (cells, columns, terms)."""
        grouped = np.asarray(self._gather @ columns)[self._levels].mT
        return np.concatenate([grouped, (columns / self._cells.counts[:, None])[:, :, None]], axis=2)

    def _moments(self, project: "Projection", residuals: Floats) -> tuple[Floats, Floats]:
        """r' V_k r and the average information r' V_k P V_l r, summed over the columns of r."""
        width = max(_ENTRIES_AT_ONCE // (len(residuals) * (len(self._level_counts) + 1)), 1)
        if residuals.shape[1] > width:
            parts = [self._moments(project, residuals[:, at : at + width]) for at in range(0, len(residuals.T), width)]
            return np.sum([part[0] for part in parts], axis=0), np.sum([part[1] for part in parts], axis=0)
        working = self._times_patterns(residuals)
        flat = working.reshape(-1, working.shape[2])
        projected = project(working.reshape(len(working), -1)).reshape(flat.shape)
        average = flat.T @ projected
        return residuals.ravel() @ flat, (average + average.T) / 2

    def evaluate(self, variances: Floats) -> Evaluation:
        with blas_threads(self.cost):
            project = self._projection(variances)
            residuals = project(self._cells.means)
            quadratics, average = self._moments(project, residuals)
        # y'Py as 2 r'y - r'Vr, in which rounding errors in r = Py cancel to first order.
        misfit = 2 * np.vdot(residuals, project.centred(self._cells.means)) - quadratics @ variances
        criterion = self._copies * project.inverse.log_determinant + misfit
        traces = self._copies * project.inverse.traces
        if self._has_mean:
            criterion += log(project.mean_precision)
            mean = project.mean_weights
            traces -= (mean[:, 0] @ self._times_patterns(mean)[:, 0]) * project.mean_precision
        return Evaluation(float(criterion), traces, quadratics, average)

    def information(self, variances: Floats) -> Floats:
        """Exact for the terms with the fewest levels, where simulation would be noisy, and simulated for the rest."""
        project, cells = self._projection(variances), self._cells
        levels = np.array([*self._level_counts, len(cells)])
        order = np.argsort(levels, kind="stable")
        exact = order[levels[order].cumsum() <= max(_ENTRIES_AT_ONCE // (4 * len(cells)), 40)]
        information = np.zeros((len(levels),) * 2)
        for term in exact.tolist():
            information[term] = information[:, term] = self._exact_information(project, term)
        if len(rest := order[len(exact) :]):
            # Only what the exact terms leave is simulated. Pasting the two together can make no covariance matrix.
            simulated = self._simulated_information(project, variances)
            left = simulated[np.ix_(rest, rest)] - _explained(simulated, exact, rest)
            information[np.ix_(rest, rest)] = _explained(information, exact, rest) + left
        return information * self._copies

    def _exact_information(self, project: "Projection", term: int) -> Floats:
        """One term's row: the squares of Z_l' P Z_k, a few of its levels at a time."""
        cells, terms = self._cells, len(self._level_counts)
        codes = self._levels[:, term] if term < terms else np.arange(len(cells))
        entries = 1.0 if term < terms else 1 / np.sqrt(cells.counts[:, None])
        levels, width = np.arange(codes.min(), codes.max() + 1), max(_ENTRIES_AT_ONCE // len(cells), 1)
        row = np.zeros(terms + 1)
        for start in range(0, len(levels), width):
            projected = project((codes[:, None] == levels[start : start + width]) * entries)
            squares = np.square(np.asarray(self._gather @ projected)).sum(axis=1)
            row += sum_by(np.repeat(np.arange(terms), self._level_counts), squares, terms + 1)
            row[-1] += np.square(projected).sum(axis=1) @ (1 / cells.counts)
        return row

    def _simulated_information(self, project: "Projection", variances: Floats) -> Floats:
        """The average information of simulated outcomes, whose expectation is the expected information."""
        cells, generator = self._cells, np.random.default_rng(0)
        probes = int(np.clip(_ENTRIES_AT_ONCE // (len(cells) * len(variances)), 4, 24))
        effects = generator.standard_normal((sum(self._level_counts), probes))
        effects *= np.repeat(np.sqrt(variances[:-1]), self._level_counts)[:, None]
        noise = generator.standard_normal((len(cells), probes)) * np.sqrt(variances[-1] / cells.counts)[:, None]
        return self._moments(project, project(self._spread @ effects + noise))[1] / probes

    def residuals(self, variances: Floats) -> Floats:
        return self._projection(variances)(self._cells.means)


def _explained(matrix: Floats, by: Ints, rest: Ints) -> Floats:
    """The part of a covariance matrix's block for `rest` that a regression on `by` accounts for."""
    scale = np.sqrt(np.maximum(matrix.diagonal()[by], 1e-300))
    cross = matrix[np.ix_(rest, by)] / scale
    inverse = np.linalg.pinv(matrix[np.ix_(by, by)] / scale / scale[:, None], rcond=1e-10, hermitian=True)
    return np.asarray(cross @ inverse @ cross.T)


class Projection:
    """Multiplies by P."""

    def __init__(self, inverse: Inverse, cells: int, has_mean: bool) -> None:
        self.inverse = inverse
        solved = inverse.solve(np.ones((cells, 1))) if has_mean else np.zeros((cells, 1))
        self.mean_precision = float(solved.sum()) if has_mean else 1.0
        if not self.mean_precision > 0:
            raise np.linalg.LinAlgError("rounding has swamped the inverse")
        self.mean_weights = solved / self.mean_precision

    def centred(self, columns: Floats) -> Floats:
        return columns - self.mean_weights.T @ columns

    def __call__(self, columns: Floats) -> Floats:
        width = max(2 * _ENTRIES_AT_ONCE // len(columns), 1)
        if columns.shape[1] <= width:
            return self.inverse.solve(self.centred(columns))
        projected = np.empty(columns.shape)
        for at in range(0, columns.shape[1], width):
            projected[:, at : at + width] = self(columns[:, at : at + width])
        return projected
