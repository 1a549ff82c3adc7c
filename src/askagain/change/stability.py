"""Whether two samples put the brands in the same order."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askagain.change.observations import Floats, Ints, quotient, total
from askagain.change.records import RankStability
from askagain.change.resampling import mention_sums, rank_correlations

STABLE = 0.9
MOST_BRANDS = 100  # the most visible ones


def rank_stability(
    answer: Ints,
    cell: Ints,
    brand: Ints,
    successes: Floats,
    trials: Floats,
    linked: bool,
    sizes: Sequence[int],
    draws: int,
    seed: int,
) -> RankStability | None:
    """From the scored rows of one scope. A brand that is never named has no place in the order."""
    visibility = quotient(np.bincount(brand, successes), np.bincount(brand, trials))
    ranked = np.argsort(-visibility, kind="stable")[: min(np.count_nonzero(visibility), MOST_BRANDS)]
    if len(ranked) < 2:
        return None
    column = np.full(len(visibility), -1)
    column[ranked] = np.arange(len(ranked))
    rows = column[brand] >= 0
    _, first, answer = np.unique(answer[rows], return_index=True, return_inverse=True)
    named, asked = np.zeros((2, len(first), len(ranked)))
    named[answer, column[brand[rows]]], asked[answer, column[brand[rows]]] = successes[rows], trials[rows]
    cell = np.unique(cell[rows][first], return_inverse=True)[1]

    generator = np.random.default_rng(seed)
    samples: Iterator[NDArray[Any]]
    if cell.any():
        samples = _stratified_samples(named, asked, cell, linked, sizes, draws, generator)
    elif linked and (complete := asked.all(axis=1)).mean() > 0.5:
        samples = mention_sums(named[complete].astype(np.int16), sizes, draws, seed)
    else:
        samples = (generator.binomial(size, visibility[ranked, None], (len(ranked), draws + 1)) for size in sizes)
    points = np.array([np.sort(rank_correlations(sample))[[draws // 2, draws // 20]] for sample in samples])
    median, lower = points.round(6).T
    needed = first_lasting(median >= STABLE, sizes)
    return RankStability(tuple(median.tolist()), tuple(lower.tolist()), None if np.isnan(needed) else int(needed))


def first_lasting(holds: NDArray[np.bool_], sizes: Sequence[int]) -> Floats:
    """Along the last axis: the size from which something holds at every larger size too, or NaN."""
    start = (~holds * np.arange(1, len(sizes) + 1)).max(axis=-1)
    return np.asarray(np.append(sizes, np.nan)[start])


def _stratified_samples(
    named: Floats,
    asked: Floats,
    cell: Ints,
    linked: bool,
    sizes: Sequence[int],
    draws: int,
    generator: np.random.Generator,
) -> Iterator[NDArray[np.float32]]:
    """Sums over many cells are close to Gaussian, so they are drawn from their covariance and rounded."""

    def by_cell(values: Floats) -> Floats:
        return np.array([total(cell, column) for column in values.T]).T

    runs = by_cell(asked)
    rates, cells = quotient(by_cell(named), runs), (runs > 0).sum(axis=0)
    if not (runs > 1).any():  # one run a cell: the differences between cells have to pass for noise
        cell = np.zeros_like(cell)
        runs = by_cell(asked)
        within, scale = quotient(by_cell(named), runs), cells
    else:
        within, scale = rates, quotient(cells, (runs > 1).sum(axis=0))
    if linked:
        deviations = (named - within[cell]) * asked * np.sqrt(quotient(scale, runs - 1))[cell]
        covariance = deviations.T @ deviations
    else:
        covariance = np.diag((within * (1 - within) * quotient(runs, runs - 1)).sum(axis=0) * scale)
    values, vectors = np.linalg.eigh(covariance)
    noise = (vectors * np.sqrt(np.maximum(values, 0))) @ generator.standard_normal((len(cells), draws + 1))
    for size in sizes:
        counts = (size * rates.sum(axis=0)[:, None] + np.sqrt(size) * noise).round()
        yield np.clip(counts / (size * cells[:, None]), 0, 1).astype(np.float32)
