"""The ANOVA strata of a complete grid, in which a balanced design's V is diagonal.

There is one stratum for each subset of the grid's axes, numbered by its mask. Stratum 0 is the overall mean.
"""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from askagain.variance.cells import Floats, Ints

_LONGEST_DENSE_AXIS = 100


class Strata(NamedTuple):
    members: Ints  # (strata, axes): 1 for the axes of each stratum
    df: Floats  # (strata,)
    projection: Floats  # (strata, patterns): its entry for two cells that agree on just those axes


@lru_cache(maxsize=16)
def strata_of(shape: tuple[int, ...]) -> Strata:
    members = np.arange(1 << len(shape))[:, None] >> np.arange(len(shape)) & 1
    df = np.where(members, np.array(shape) - 1.0, 1.0).prod(axis=1)
    projection: Floats = np.ones((1, 1))
    for size in shape:
        projection = np.kron(np.array([[1, 1], [-1, size - 1]]) / size, projection)
    return Strata(members, df, projection)


@lru_cache(maxsize=16)
def expected_mean_squares(
    axes: tuple[int, ...], shape: tuple[int, ...], masks: tuple[int, ...], repeats: int
) -> Floats:
    """Each variance's multiple in each stratum, (strata, terms), for a grid whose axes are these factors."""
    outside = np.array([[~mask >> axis & 1 for axis in axes] for mask in masks]).reshape(-1, len(axes))
    multiples = (strata_of(shape).members @ outside.T == 0) * np.where(outside, shape, 1).prod(axis=1)
    return np.column_stack([multiples, np.full(len(multiples), 1 / repeats)])


def weigh_strata(grid: Floats, weights: Floats) -> Floats:
    """The sum over strata of weight x projection, applied to the leading axes of `grid`."""
    shape = grid.shape[: len(weights).bit_length() - 1]
    # Each pass moves an axis from one end to the other, so that it is one product of matrices.
    turned = grid
    for size in shape:
        turned = _reflected(turned.reshape(size, -1), transposed=True)
    turned = turned.reshape(-1, prod(shape))
    turned *= weights.take(_stratum_of_places(shape))
    for size in reversed(shape):
        turned = _reflected(turned.reshape(-1, size).T, transposed=False)
    return turned.reshape(grid.shape)


def _reflected(columns: Floats, *, transposed: bool) -> Floats:
    """Householder's reflection, which is its own inverse: the mean goes to row 0, and contrasts to the others."""
    normal = np.full(len(columns), len(columns) ** -0.5)
    normal[0] += 1
    if len(columns) <= _LONGEST_DENSE_AXIS:
        mirror: Floats = np.eye(len(columns)) - np.outer(normal, normal / normal[0])
        return columns.T @ mirror if transposed else mirror @ columns
    reflected: Floats = columns - np.outer(normal, normal @ columns / normal[0])
    return reflected.T if transposed else reflected


@lru_cache(maxsize=2)
def _stratum_of_places(shape: tuple[int, ...]) -> Ints:
    """In a grid that is reflected along every axis."""
    bits = (np.minimum(place, 1) << axis for axis, place in enumerate(np.indices(shape, sparse=True)))
    return np.ravel(sum(bits))


def effects_of(grid: Floats) -> Floats:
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


def sums_of_squares(effects: Floats) -> Floats:
    squares = effects * effects
    for length in effects.shape[::-1]:
        squares = _mean_and_deviations(length - 1) @ squares.reshape(-1, length).T
    return squares.reshape((2,) * effects.ndim).T.ravel()


@lru_cache(maxsize=16)
def _mean_and_deviations(size: int) -> Floats:
    """How often the mean, and each deviation from it, counts in a sum along an axis."""
    return np.array([[0.0] * size + [size], [1.0] * size + [0.0]])
