"""Latent variances and thresholds of a cumulative logit model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from operator import or_
from typing import NamedTuple

import numpy as np

from askagain.variance.cells import Cells, Floats, contains
from askagain.variance.fit import exact_term
from askagain.variance.latent.criteria import AS_NORMAL, Criterion, Quadrature
from askagain.variance.latent.observed import LOGISTIC_VARIANCE, Moments, inclusion, moments_of
from askagain.variance.latent.start import first_guess, mid_ranks, scored
from askagain.variance.likelihood.matrices import blas_threads
from askagain.variance.optimiser import Optimum, best_of, minimise


class Solved(NamedTuple):
    problem: Criterion
    optimum: Optimum
    by_cell: "Solved | None"  # the fit without the answer's term, where that sets the latent scale


@dataclass(frozen=True)
class LatentFit:
    masks: Sequence[int]
    variances: Floats  # for each mask, then the residual; one of them is the logistic's own
    thresholds: Floats
    positions: list[int]  # of the variances that were estimated
    exact: int | None  # the term inside whose levels the answers never differ. It takes the residual's place.
    solved: Solved | None  # None if no term is left to estimate
    criterion: float

    @property
    def converged(self) -> bool:
        return self.solved is None or self.solved.optimum.converged

    @property
    def is_capped(self) -> bool:
        return self.solved is not None and self.variances[self.positions].sum() > self.solved.problem.most_variance

    def moments(self, scores: Floats, drawn: tuple[Floats, Floats] | None = None) -> Moments:
        """Of the categories' scores: at the estimates, or for rows of variances and thresholds like them."""
        variances, thresholds = drawn or (self.variances[None], self.thresholds[None])
        estimated = variances[:, self.positions]
        shared = estimated @ inclusion(self.masks, [self.masks[position] for position in self.positions]).T
        moments = moments_of(shared, estimated.sum(axis=1), thresholds, scores)
        if self.exact is not None:
            moments.covariances[:, [contains(mask, self.exact) for mask in self.masks]] = moments.variance[:, None]
        return moments


def fit_latent(cells: Cells, masks: Sequence[int], question: int, approximation: type[Criterion]) -> LatentFit:
    """`cells.means` holds the shares of two or more categories, each of which occurs.

    `question` is the mask of what repeats have in common.
    """
    ranks = mid_ranks(cells.counts @ cells.means)
    exact = exact_term(scored(cells, ranks), masks)
    positions = [n for n, mask in enumerate(masks) if exact is None or (contains(exact, mask) and mask != exact)]
    if exact is not None:
        levels = cells.pooled(exact)
        cells = Cells(levels.index, levels.sizes, np.ones(len(levels)), levels.means.round(), np.zeros(len(levels)))
    estimated = [masks[position] for position in positions]
    variances = np.zeros(len(masks) + 1)
    variances[-1 if exact is None else masks.index(exact)] = LOGISTIC_VARIANCE
    totals = cells.counts @ cells.means
    if not estimated:
        below = totals.cumsum()[:-1]
        criterion = float(-2 * totals @ np.log(totals / cells.rows))
        return LatentFit(masks, variances, np.log(below / (cells.rows - below)), [], exact, None, criterion)

    solved = _optimise(cells, estimated, question, approximation)
    problem, optimum, _ = solved
    variances[positions] = optimum.variances[: len(estimated)]
    thresholds = problem.thresholds(optimum.variances) - problem.working.location * problem.has_mean
    return LatentFit(masks, variances, thresholds, positions, exact, solved, optimum.evaluation.criterion)


def _optimise(cells: Cells, masks: Sequence[int], question: int, approximation: type[Criterion]) -> Solved:
    if (used := reduce(or_, masks)) != cells.varying:
        cells = cells.pooled(used)
    problem = approximation(cells, masks, question)
    with blas_threads(problem.structure.covariance.cost):
        if isinstance(problem, Quadrature) and 0 < problem.of_cells.sum() < len(masks):
            by_cell = _optimise(cells, list(compress(masks, problem.of_cells)), question, approximation)
            return Solved(problem, _with_answers(problem, by_cell.optimum.variances), by_cell)
        return Solved(problem, best_of(problem, problem.starts(*first_guess(cells, masks))), None)


def _with_answers(problem: Quadrature, by_cell: Floats) -> Optimum:
    """An answer's effect gives each repeat a latent value of its own, so repeats are integrated one at a time.

    That shrinks the latent scale, by a fifth where the cell variance is 9. So the scale is taken from `by_cell`,
    the optimum without the answer's term, in which whole cells are integrated and that term is more noise.
    """
    of_cells, common = problem.of_cells, int(problem.of_cells.sum())
    start = np.append(np.zeros(problem.terms), by_cell[common:])
    start[: problem.terms][of_cells] = by_cell[:common]
    optimum = minimise(problem, start)
    variances = optimum.variances[: problem.terms]
    wanted = min(by_cell[:common].sum() * (1 + variances[~of_cells].sum() / AS_NORMAL), 1.05 * problem.most_variance)
    point = problem.stretched(optimum.variances, (wanted + AS_NORMAL) / (variances[of_cells].sum() + AS_NORMAL))
    point[optimum.variances == 0] = 0.0
    problem.evaluate(point)
    return replace(optimum, variances=point)
