"""Latent variances and thresholds of a cumulative logit model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from operator import or_
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from askagain.variance.cells import Cells, Floats, contains
from askagain.variance.fit import exact_term
from askagain.variance.latent.criteria import AS_NORMAL, Criterion, Quadrature
from askagain.variance.latent.observed import LOGISTIC_VARIANCE, Moments, inclusion, moments_of
from askagain.variance.likelihood.matrices import blas_threads
from askagain.variance.moments import moment_estimates
from askagain.variance.optimiser import Optimum, best_of, minimise


@dataclass(frozen=True)
class LatentFit:
    masks: Sequence[int]
    variances: Floats  # for each mask, then the residual; one of them is the logistic's own
    thresholds: Floats
    positions: list[int]  # of the variances that were estimated
    exact: int | None  # the term inside whose levels the answers never differ. It takes the residual's place.
    problem: Criterion | None  # None if no term is left to estimate
    optimum: Optimum | None
    criterion: float

    @property
    def converged(self) -> bool:
        return self.optimum is None or self.optimum.converged

    @property
    def is_capped(self) -> bool:
        return self.problem is not None and self.variances[self.positions].sum() > self.problem.most_variance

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
    ranks = _mid_ranks(cells.counts @ cells.means)
    exact = exact_term(_scored(cells, ranks), masks)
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
        return LatentFit(masks, variances, np.log(below / (cells.rows - below)), [], exact, None, None, criterion)

    problem, optimum = _optimise(cells, estimated, question, approximation)
    variances[positions] = optimum.variances[: len(estimated)]
    thresholds = problem.thresholds(optimum.variances) - problem.working.location * problem.has_mean
    return LatentFit(masks, variances, thresholds, positions, exact, problem, optimum, optimum.evaluation.criterion)


def _optimise(
    cells: Cells, masks: Sequence[int], question: int, approximation: type[Criterion]
) -> tuple[Criterion, Optimum]:
    if (used := reduce(or_, masks)) != cells.varying:
        cells = cells.pooled(used)
    problem, of_cells = approximation(cells, masks), [contains(question, mask) for mask in masks]
    with blas_threads(problem.structure.covariance.cost):
        if isinstance(problem, Quadrature) and 0 < sum(of_cells) < len(masks) and cells.levels(question) < len(cells):
            by_cell = _optimise(cells, list(compress(masks, of_cells)), question, approximation)[1]
            return problem, _with_answers(problem, by_cell.variances, np.array(of_cells))
        return problem, best_of(problem, problem.starts(*_start(cells, masks)))


def _with_answers(problem: Quadrature, by_cell: Floats, of_cells: NDArray[np.bool]) -> Optimum:
    """An answer's effect gives each repeat a latent value of its own, so repeats are integrated one at a time.

    That shrinks the latent scale, by a fifth where the cell variance is 9. So the scale is taken from `by_cell`,
    the optimum without the answer's term, in which whole cells are integrated and that term is more noise.
    """
    common, finest = int(of_cells.sum()), int(of_cells.nonzero()[0][-1])
    start = np.append(np.zeros(problem.terms), by_cell[common:])
    start[: problem.terms][of_cells] = by_cell[:common]
    optimum = minimise(problem, start)
    variances = optimum.variances[: problem.terms]
    wanted = min(by_cell[:common].sum() * (1 + variances[~of_cells].sum() / AS_NORMAL), 1.05 * problem.most_variance)
    point = problem.stretched(optimum.variances, (wanted + AS_NORMAL) / (variances[of_cells].sum() + AS_NORMAL), finest)
    point[optimum.variances == 0] = 0.0
    problem.evaluate(point)
    return replace(optimum, variances=point)


def _mid_ranks(totals: Floats) -> Floats:
    return np.asarray((totals.cumsum() - totals / 2) / totals.sum() - 0.5)


def _scored(cells: Cells, scores: Floats) -> Cells:
    means = cells.means @ scores[:, None]
    return replace(cells, means=means, squares=cells.counts * (cells.means * np.square(scores - means)).sum(axis=1))


def _start(cells: Cells, masks: Sequence[int]) -> tuple[Floats, Floats]:
    """The variances and thresholds that would give the covariances found by the method of moments."""
    totals = cells.counts @ cells.means
    ranks, sharing = _mid_ranks(totals), inclusion(masks, masks)
    observed = moment_estimates(_scored(cells, ranks), masks)
    cuts = np.array([NormalDist().inv_cdf(below) for below in totals.cumsum()[:-1] / cells.rows])
    # With so large a variance the logistic noise is lost in it, and this gives a latent correlation's observed one.
    correlations, large = np.linspace(0, 0.97, 40), np.array([400.0])
    curve = moments_of(correlations[None] * large, large, cuts[None] * np.sqrt(large), ranks)
    shared = sharing @ observed[:-1] / observed.sum()
    shares = np.linalg.solve(sharing, np.interp(shared, curve.covariances[0] / curve.variance, correlations))
    noise = max(1 - shares.sum(), 0.03)
    shares = np.maximum(shares, 0)
    variances = AS_NORMAL * shares / noise
    return variances * min(1, 100 / max(variances.sum(), 1)), cuts * np.sqrt(min(variances.sum(), 100) + AS_NORMAL)
