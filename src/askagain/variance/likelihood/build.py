"""Chooses the cheapest exact evaluator for a design."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import log, pi, sqrt
from operator import or_

import numpy as np

from askagain.errors import AskAgainError
from askagain.grouping import one_member
from askagain.variance.cells import Cells, Floats, axes_of
from askagain.variance.likelihood.balanced import Balanced, balanced_cost
from askagain.variance.likelihood.blocks import Blocks
from askagain.variance.likelihood.dense import Dense, dense_cost
from askagain.variance.likelihood.direct import Direct
from askagain.variance.likelihood.interface import Covariance, Likelihood
from askagain.variance.likelihood.layout import cheapest_layout
from askagain.variance.likelihood.patched import Patched, cheapest_patching
from askagain.variance.likelihood.reductions import Independent, WithRepeats

# Below this, an evaluation costs less than the Python around it, and nothing is worth reducing further.
CHEAP = 2e7
MOST_COST = 2e12


def restricted_likelihood(cells: Cells, masks: Sequence[int]) -> Likelihood:
    """The likelihood of the rows behind `cells`, with lme4's constants. Variances: the masks', the residual."""
    return _of_rows(cells, _of_means(cells, list(masks), has_mean=True, copies=1))


def _of_rows(cells: Cells, between: Likelihood) -> Likelihood:
    constant = float(np.log(cells.counts).sum()) + (cells.rows - 1) * log(2 * pi)
    return WithRepeats(between, cells.rows - len(cells), float(cells.squares.sum()), constant)


def _of_means(cells: Cells, masks: list[int], *, has_mean: bool, copies: int) -> Likelihood:
    used = reduce(or_, masks, 0) & cells.varying
    if used and used != cells.varying and cells.levels(used) < len(cells):
        return _pooled(cells, masks, used, has_mean=has_mean, copies=copies)
    on_grid = balanced_cost(cells, len(masks)) if has_mean and cells.varying else np.inf
    if on_grid < CHEAP + 100 * len(cells):
        return Balanced(cells, masks)
    direct, covariance = _cheapest_covariance(cells, masks)
    balanced = [axis for axis in axes_of(used) if _is_balanced(cells, axis)] if direct > CHEAP else []
    if balanced:
        axis = max(balanced, key=lambda axis: cells.sizes[axis])
        return _split(cells, masks, axis, has_mean=has_mean, copies=copies)
    if min(on_grid, direct) > MOST_COST:
        raise _too_large(cells, masks)
    if on_grid < direct:
        return Balanced(cells, masks)
    return Direct(cells, masks, covariance(), has_mean=has_mean, copies=copies)


def reweightable_covariance(cells: Cells, masks: Sequence[int]) -> Dense | Blocks:
    """For a model that gives every cell a weight of its own, so that no balance is left to use."""
    dense = dense_cost(cells, len(masks))
    if dense <= CHEAP:
        return Dense(cells, masks)
    layout = cheapest_layout(cells, masks)
    # Such a model takes some five times the evaluations of a Gaussian one.
    if min(dense, layout.cost) > MOST_COST / 5:
        raise _too_large(cells, masks, " The gaussian family can fit larger designs.")
    return Dense(cells, masks) if dense < layout.cost else Blocks(cells, masks, layout)


def _too_large(cells: Cells, masks: Sequence[int], hint: str = "") -> AskAgainError:
    return AskAgainError(
        f"This design is too large and irregular to fit: {len(cells):,} cells and {len(masks)} terms. "
        "Ask for fewer terms (--terms m3, or a list), or for fewer facets with --facets. "
        f"A column of ids is not a facet.{hint}"
    )


def _cheapest_covariance(cells: Cells, masks: list[int]) -> tuple[float, Callable[[], Covariance]]:
    """Its cost, and a function that builds it."""
    options: list[tuple[float, Callable[[], Covariance]]] = [
        (dense_cost(cells, len(masks)), partial(Dense, cells, masks))
    ]
    if options[0][0] > CHEAP:
        layout, (cost, by) = cheapest_layout(cells, masks), cheapest_patching(cells, len(masks))
        options += [
            (layout.cost, partial(Blocks, cells, masks, layout)),
            (cost, partial(Patched, cells, masks, cost, by)),
        ]
    return min(options, key=lambda option: option[0])


def _pooled(cells: Cells, masks: list[int], used: int, *, has_mean: bool, copies: int) -> Likelihood:
    """Cells that no term tells apart are repeats."""
    pooled, codes = cells.pooled(used), cells.grouping(used)[0]
    deviations = cells.means - pooled.means[codes]
    weighted = cells.counts[:, None] * deviations
    shares = (cells.counts / pooled.counts[codes])[:, None]
    return WithRepeats(
        _of_means(pooled, masks, has_mean=has_mean, copies=copies),
        df=copies * (len(cells) - len(pooled)),
        squares=float(np.vdot(weighted, deviations)),
        constant=copies * float(np.log(pooled.counts).sum() - np.log(cells.counts).sum()),
        expand=lambda residuals, variance: shares * residuals[codes] + weighted / variance,
    )


def _is_balanced(cells: Cells, axis: int) -> bool:
    """Every combination of the other factors has all of this one's levels, equally often."""
    codes, count = cells.grouping(cells.varying ^ 1 << axis)
    if count * cells.sizes[axis] != len(cells):
        return False
    return bool(np.all(cells.counts == cells.counts[one_member(codes, count)][codes]))


def _split(cells: Cells, masks: list[int], axis: int, *, has_mean: bool, copies: int) -> Likelihood:
    """Along a balanced factor, the mean is independent of the deviations from it.

    This is what makes shared answers cheap: however many answers failed, each has every brand.
    """
    bit, size = 1 << axis, cells.sizes[axis]
    codes, count = cells.grouping(cells.varying ^ bit)
    table = np.empty((count, size, cells.means.shape[1]))
    table[codes, cells.index[axis]] = cells.means
    mean = table.mean(axis=1)
    index, sizes = cells.positions(cells.varying ^ bit)
    counts = cells.counts[one_member(codes, count)]

    def part(means: Floats, multiples: list[int], has_mean: bool, copies: int) -> tuple[Floats, Likelihood]:
        smaller = Cells(index, sizes, counts, means, np.zeros(count))
        own, mapping = _without_factor(smaller, masks, multiples, has_mean=has_mean)
        return mapping, _of_means(smaller, own, has_mean=has_mean, copies=copies)

    def combine(of_mean: Floats, of_deviations: Floats) -> Floats:
        whole = of_mean[:, None, :] / sqrt(size) + of_deviations.reshape(table.shape)
        return np.asarray(whole[codes, cells.index[axis]])

    deviations = (table - mean[:, None, :]).reshape(count, -1)
    parts = [
        part(mean * sqrt(size), [1 if mask & bit else size for mask in masks], has_mean, copies),
        part(deviations, [1 if mask & bit else 0 for mask in masks], False, copies * (size - 1)),
    ]
    return Independent(parts, log(size) if has_mean else 0.0, combine)


def _without_factor(
    cells: Cells, masks: list[int], multiples: list[int], *, has_mean: bool
) -> tuple[list[int], Floats]:
    """The terms that remain on `cells`, and the matrix that gives their variances from the model's."""
    rows: dict[int, Floats] = {}
    residual = np.append(np.zeros(len(masks)), 1.0)
    equal_counts = bool(np.all(cells.counts == cells.counts[0]))
    for position, (mask, multiple) in enumerate(zip(masks, multiples, strict=True)):
        remaining = mask & cells.varying
        if multiple == 0 or (has_mean and remaining == 0):
            continue
        if equal_counts and cells.levels(remaining) == len(cells):
            residual[position] = multiple * cells.counts[0]
        else:
            rows.setdefault(remaining, np.zeros(len(masks) + 1))[position] = multiple
    return list(rows), np.array([*rows.values(), residual])
