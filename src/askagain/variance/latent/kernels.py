"""V's inverse where the objects meet the same questions, at a cost that does not grow with the number of terms.

The terms with the object add up to one covariance K among an object's questions, and the others to one among the
answers. For one object, with cell weights W, their totals D by question, and each cell's share s of its total,

    inverse without the answers' terms = W + s E s',    E = N - D,    N = (K + D^-1)^-1.

Summed over the objects this is the answers' precision, and Woodbury's identity brings their terms in.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from math import inf, prod
from operator import or_

import numpy as np

from askagain.grouping import one_member, rank_within
from askagain.variance.cells import Cells, Floats, Ints, sum_by
from askagain.variance.likelihood.blocks import Blocks
from askagain.variance.likelihood.build import MOST_COST, reweightable_covariance
from askagain.variance.likelihood.dense import Dense, dense_cost
from askagain.variance.likelihood.layout import ELEMENT_COST, MOST_STORED, cheapest_layout
from askagain.variance.likelihood.matrices import agreement, inverse_factor, times_own_transpose
from askagain.variance.uncertainty import ratio

_ENTRIES_AT_ONCE = 1 << 20


def cheapest_covariance(cells: Cells, masks: Sequence[int]) -> "Kernels | Dense | Blocks":
    kernels = Kernels(cells, masks)
    if kernels.cost < min(MOST_COST / 5, dense_cost(cells, len(masks)), cheapest_layout(cells, masks).cost):
        return kernels
    return reweightable_covariance(cells, masks)


class Kernels:
    """Cells lie on a grid of objects x questions x repeats, in which an empty place has no weight."""

    def __init__(self, cells: Cells, masks: Sequence[int]) -> None:
        self.counts, self._cells = cells.counts, cells
        self.folded = np.array([cells.levels(mask) == len(cells) for mask in masks])
        self.of_object = ~self.folded & np.array([bool(mask & 1) for mask in masks])
        self._others = np.array(masks, dtype=np.intp) & ~1
        question, questions = cells.grouping(reduce(or_, self._others[self.of_object].tolist(), 0))
        answer, answers = cells.grouping(cells.varying & ~1)
        repeat = rank_within(question[one_member(answer, answers)])[answer]
        self.shape = objects, _, repeats = cells.sizes[0], questions, int(repeat.max()) + 1
        self._columns, width = question * repeats + repeat, questions * repeats
        self.places = cells.index[0] * width + self._columns
        at_once = max(_ENTRIES_AT_ONCE // (questions * width), 1)
        self.parts = [slice(start, start + at_once) for start in range(0, objects, at_once)]
        work = objects * (16.0 * questions**3 + 16 * ELEMENT_COST * questions * width) + 12.0 * width**3
        self.cost = work if objects * (questions**2 + 40 * width) + 7 * width**2 < MOST_STORED else inf

    @cached_property
    def patterns(self) -> tuple[Ints, Ints, Floats]:
        """The factors on which two questions agree, the same for two answers, and the terms that each case shares."""
        _, questions, repeats = self.shape
        # An empty place takes the labels of another cell of its question.
        example = np.empty((questions, repeats), dtype=np.intp)
        example[self._columns // repeats] = np.arange(len(self.counts))[:, None]
        example.flat[self._columns] = np.arange(len(self.counts))
        among = agreement(self._cells.index[:, example.ravel()]).astype(np.intp)
        shares = ~np.arange(1 << len(self._cells.sizes)) & self._others[:, None] == 0
        return among[::repeats, ::repeats], among, shares * ~self.folded[:, None] * 1.0

    def on_grid(self, values: Floats) -> Floats:
        grid = np.zeros((prod(self.shape), *values.shape[1:]))
        grid[self.places] = values
        return grid.reshape(*self.shape, *values.shape[1:])

    def invert(self, variances: Floats, counts: Floats | None = None) -> "KernelInverse":
        return KernelInverse(self, variances, self.counts if counts is None else counts)


class KernelInverse:
    def __init__(self, kernels: Kernels, variances: Floats, counts: Floats) -> None:
        from scipy.linalg import lu_factor, lu_solve

        self._kernels, (_, questions, repeats) = kernels, kernels.shape
        of_questions, of_answers, shares = kernels.patterns
        own, width = kernels.of_object, questions * repeats
        weights = 1 / (variances[:-1] @ kernels.folded + variances[-1] / counts)
        self.log_determinant = -float(np.log(weights).sum())
        self._weights = kernels.on_grid(weights)
        self._totals = self._weights.sum(axis=2)
        self._shares = ratio(self._weights, self._totals[:, :, None])

        precision = self._absorb_objects((variances[:-1] * own @ shares).take(of_questions))
        kernel = (variances[:-1] * ~own @ shares).take(of_answers)
        factors = lu_factor(np.eye(width) + precision @ kernel, check_finite=False)
        self.log_determinant += float(np.log(np.abs(factors[0].diagonal())).sum())
        self._posterior = lu_solve(factors, kernel, trans=1, check_finite=False)
        among_answers = lu_solve(factors, precision, check_finite=False)
        among_questions, diagonal = self._revisit_objects()

        self.diagonal = diagonal.take(kernels.places)
        by_question, by_answer = (
            shares @ sum_by(patterns.ravel(), inverse.ravel(), shares.shape[1])
            for patterns, inverse in ((of_questions, among_questions), (of_answers, among_answers))
        )
        traces = np.where(kernels.folded, self.diagonal.sum(), np.where(own, by_question, by_answer))
        self.traces = np.append(traces, (self.diagonal / counts).sum())

    def _absorb_objects(self, kernel: Floats) -> Floats:
        """Finds each object's E, and returns the answers' precision."""
        objects, questions, repeats = self._kernels.shape
        self._excess = np.empty((objects, questions, questions))
        for excess, totals in zip(self._excess, self._totals, strict=True):
            scale = np.sqrt(np.outer(totals, totals))
            factor, log_determinant = inverse_factor(kernel * scale + np.eye(questions))
            self.log_determinant += log_determinant
            excess[:] = (times_own_transpose(factor) - np.eye(questions)) * scale
        precision = np.diag(self._weights.sum(axis=0).ravel())
        for part in self._kernels.parts:
            shares = self._shares[part]
            spread = self._excess[part].repeat(repeats, axis=2) * shares.reshape(len(shares), 1, -1)
            precision += (shares.transpose(1, 2, 0) @ spread.swapaxes(0, 1)).reshape(precision.shape)
        return precision

    def _revisit_objects(self) -> tuple[Floats, Floats]:
        """Z' V^-1 Z among an object's questions, summed over the objects, and the diagonal of V^-1 on the grid."""
        _, questions, repeats = self._kernels.shape
        among, posterior = np.zeros((questions, questions)), self._posterior
        diagonal = self._weights - np.square(self._weights) * posterior.diagonal().reshape(questions, repeats)
        for part in self._kernels.parts:
            shares, excess = self._shares[part], self._excess[part]
            # s' posterior, as (objects, a cell's question, other question, the cell's repeat), and then s' posterior s.
            half = shares.swapaxes(0, 1) @ posterior.reshape(questions, repeats, -1)
            half = half.reshape(questions, -1, questions, repeats).transpose(1, 2, 0, 3)
            whole = (half @ shares[..., None])[..., 0]
            own = np.einsum("bqq->bq", excess) - np.einsum("bqp,bqp->bq", excess @ whole, excess)
            crossed = (excess[:, :, None, :] @ half)[:, :, 0]
            diagonal[part] += shares * (shares * own[:, :, None] - 2 * self._weights[part] * crossed)
            inverse = excess + self._totals[part, :, None] * np.eye(questions)
            among += (inverse - inverse @ whole @ inverse).sum(axis=0)
        return among, diagonal

    def solve(self, columns: Floats) -> Floats:
        partial = self._solve_objects(self._kernels.on_grid(columns))
        effects = self._posterior @ partial.sum(axis=0).reshape(len(self._posterior), -1)
        partial -= self._solve_objects(effects.reshape(1, *partial.shape[1:]))
        return np.asarray(partial.reshape(-1, columns.shape[1])[self._kernels.places])

    def _solve_objects(self, grid: Floats) -> Floats:
        means = (self._shares[:, :, None, :] @ grid)[:, :, 0]
        solved: Floats = self._shares[..., None] * (self._excess @ means)[:, :, None, :]
        solved += self._weights[..., None] * grid
        return solved
