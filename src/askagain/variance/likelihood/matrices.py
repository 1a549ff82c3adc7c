"""Matrices that several evaluators need. SciPy is imported only by the designs that use it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from askagain.executor import blas_pools
from askagain.grouping import rank_within, renumber
from askagain.variance.cells import Cells, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH_ENTRIES = 1 << 20
_NARROW = 24  # below this width, one call for a stack of matrices beats a better routine for each


def agreement(index: Ints) -> NDArray[np.int16]:
    """For positions (factors, ..., n), the mask of the factors on which each pair agrees: (..., n, n)."""
    masks = np.zeros((*index.shape[1:], index.shape[-1]), dtype=np.int16)
    for position in index[::-1]:
        masks += masks
        masks += position[..., :, None] == position[..., None, :]
    return masks


def inverse_factor(matrix: Floats) -> tuple[Floats, float]:
    """The lower triangle R with R' R the inverse, and the log-determinant. `matrix` is overwritten."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    if not matrix.size:
        return matrix, 0.0
    upper, failed = dpotrf(matrix.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the covariance is not positive definite")
    log_determinant = 2 * float(np.log(upper.diagonal()).sum())
    return dtrtri(upper, overwrite_c=True)[0].T, log_determinant


def inverse_factors(stack: Floats) -> tuple[Floats, float]:
    """The same for a stack of matrices, with the sum of their log-determinants."""
    if stack.shape[-1] < _NARROW:
        lower = np.linalg.cholesky(stack)
        # Inverted as an upper triangle, in which NumPy's general routine has no rows to swap.
        return np.asarray(np.linalg.inv(lower.mT).mT), 2 * float(np.log(np.einsum("bii->bi", lower)).sum())
    factors, log_determinants = zip(*map(inverse_factor, stack), strict=True)
    return np.array(factors), sum(log_determinants)


def general_inverse(matrix: Floats) -> tuple[Floats, float]:
    """With the logarithm of the determinant's size, from the one factorisation. `matrix` is overwritten."""
    from scipy.linalg.lapack import dgetrf, dgetri

    factors, pivots, singular = dgetrf(matrix.T, overwrite_a=True)
    if singular:
        raise np.linalg.LinAlgError("the matrix is singular")
    log_determinant = float(np.log(np.abs(factors.diagonal())).sum())
    return dgetri(factors, pivots, lwork=64 * len(matrix), overwrite_lu=True)[0].T, log_determinant


def symmetric_inverses(stack: Floats) -> tuple[Floats, float]:
    """As `general_inverse`, for a stack. Those that are positive definite take half the time."""
    if stack.shape[-1] < _NARROW:
        return np.asarray(np.linalg.inv(stack), np.float64), float(np.linalg.slogdet(stack)[1].sum())

    def invert(matrix: Floats) -> tuple[Floats, float]:
        if matrix.diagonal().min() > 0:
            with suppress(np.linalg.LinAlgError):
                factor, log_determinant = inverse_factor(matrix.copy())
                return times_own_transpose(factor), log_determinant
        return general_inverse(matrix.copy())

    inverses, log_determinants = zip(*map(invert, stack), strict=True)
    return np.array(inverses), sum(log_determinants)


def times_own_transpose(lower: Floats) -> Floats:
    """R' R, in a sixth of a general product's operations."""
    from scipy.linalg.lapack import dlauum

    if not lower.size:
        return lower
    half = dlauum(lower.T)[0].T
    product = np.add(half, half.T, order="C")
    product.flat[:: len(product) + 1] /= 2
    return np.asarray(product)


def blas_threads(cost: float) -> AbstractContextManager[object]:
    """One thread for all but the largest systems.

    NumPy and SciPy each bring a pool of threads that spin while idle. Taking turns, they can be six times
    slower than one thread.
    """
    if cost > 2e10:
        return nullcontext()
    return cast(AbstractContextManager[object], blas_pools().limit(limits=1))


def indicators(columns: Ints, count: int) -> "csr_array[np.float64, tuple[int, int]]":
    """A 0/1 matrix with a row for each row of `columns`, and its ones there."""
    from scipy.sparse import csr_array

    kind: Any = np.int32 if max(columns.size, count) < 2**31 else np.intp
    starts = np.arange(len(columns) + 1, dtype=kind) * columns.shape[1]
    return csr_array((np.ones(columns.size), columns.astype(kind).ravel(), starts), shape=(len(columns), count))


def similar_sizes(sizes: Ints) -> tuple[Ints, Ints]:
    """A batch for each block and its place there, so that padding and memory stay small."""
    band = (np.log(sizes.max() / sizes) / np.log(1.5)).astype(np.intp)
    capacity = np.maximum(_BATCH_ENTRIES // (sizes.max() / 1.5**band) ** 2, 1).astype(np.intp)
    part, place = np.divmod(rank_within(band), capacity)
    return renumber(band * len(sizes) + part, (int(band.max()) + 1) * len(sizes))[0], place


def stacked_levels(cells: Cells, masks: Sequence[int]) -> tuple[Ints, int]:
    """The levels of several terms in one numbering: (cells, terms), and how many there are."""
    columns = np.empty((len(cells), len(masks)), dtype=np.intp)
    total = 0
    for position, mask in enumerate(masks):
        codes, count = cells.grouping(mask)
        columns[:, position] = codes + total
        total += count
    return columns, total
