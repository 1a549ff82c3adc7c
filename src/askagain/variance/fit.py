"""REML estimates of the variance components."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from askagain.variance.cells import Cells, Floats, contains
from askagain.variance.likelihood import Likelihood, restricted_likelihood
from askagain.variance.optimiser import Gaussian, Optimum, best_of
from askagain.variance.starts import starts_for

LEAST_RESIDUAL = 1e-10  # of the outcome's variance; a residual this small is reported as zero
_ROUNDING = 1e-26  # a mean square below this is rounding error


@dataclass(frozen=True)
class Estimation:
    """The model that was optimised. It is smaller than the one asked for if a term fits the data exactly."""

    cells: Cells
    masks: Sequence[int]
    likelihood: Likelihood
    optimum: Optimum
    positions: list[int]  # of its variances among those asked for
    grouped_by: int | None = None  # the term that fits exactly, whose levels are the cells here


@dataclass(frozen=True)
class Fit:
    variances: Floats  # for each mask, then the residual
    criterion: float | None  # None where the likelihood has no maximum, because nothing is left over
    estimation: Estimation | None  # None for a constant outcome

    @property
    def converged(self) -> bool:
        return self.estimation is None or self.estimation.optimum.converged


def fit_variances(cells: Cells, masks: Sequence[int], start: Floats | None = None) -> Fit:
    """`masks` run from coarse to fine, and the outcome has a variance near 1."""
    exact = exact_term(cells, masks)
    if exact is not None:
        return _fit_levels(cells, masks, exact)
    likelihood = restricted_likelihood(cells, masks)
    within = float(cells.squares.sum()) / max(cells.rows - len(cells), 1)
    # Only on a balanced grid does rounding not limit how small a residual can be told from zero.
    is_balanced = cells.commonest_count[1] == prod(cells.sizes)
    least = min(LEAST_RESIDUAL, within / 100) if is_balanced and within > _ROUNDING else LEAST_RESIDUAL
    if start is None or start[-1] == 0:
        starts = starts_for(cells, masks, max(within, least) if within > _ROUNDING else 0.0, likelihood.cost)
    else:
        starts = [start]
    optimum = best_of(Gaussian(likelihood, least), starts)

    variances = optimum.variances.copy()
    unbounded = False
    if variances[-1] <= least:
        unbounded = optimum.evaluation.gradient[-1] * variances[-1] > 0.5
        variances[variances <= least] = 0.0
    estimation = Estimation(cells, masks, likelihood, optimum, list(range(len(variances))))
    return Fit(variances, None if unbounded else optimum.evaluation.criterion, estimation)


def exact_term(cells: Cells, masks: Sequence[int]) -> int | None:
    """The coarsest term inside whose levels the outcome never varies, as with identical repeats."""
    if cells.squares.sum() > _ROUNDING * cells.rows:
        return None
    for mask in (0, *masks):
        codes, count = cells.grouping(mask)
        # In a sparse design a few pairs of 0/1 rows agree by luck, which is no reason to zero other terms.
        if mask != cells.varying and count > 0.75 * cells.rows:
            continue
        example = np.empty(count)
        example[codes] = cells.means[:, 0]
        if np.square(cells.means[:, 0] - example[codes]).mean() <= _ROUNDING:
            return mask
    return None


def _fit_levels(cells: Cells, masks: Sequence[int], exact: int) -> Fit:
    """Every term that would vary inside `exact` is zero, and `exact` is the residual of its own levels."""
    variances = np.zeros(len(masks) + 1)
    if exact == 0:
        return Fit(variances, None, None)
    coarser = [mask for mask in masks if contains(exact, mask) and mask != exact]
    levels = cells.pooled(exact)
    inner = fit_variances(Cells.from_rows(levels.index, levels.sizes, levels.means[:, 0]), coarser)
    positions = [masks.index(mask) for mask in (*coarser, exact)]
    variances[positions] = inner.variances
    estimation = inner.estimation and replace(inner.estimation, positions=positions, grouped_by=exact)
    return Fit(variances, None, estimation)
