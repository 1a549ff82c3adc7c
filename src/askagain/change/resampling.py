"""The two-sample bootstrap of a cell's answers, at every size at once.

A larger sample extends a smaller one, and each sample is compared with the next. So `draws` pairs at every size cost
no more than `draws` + 1 samples of the largest.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from math import ceil
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askagain.change.observations import ALPHA, Floats, Ints
from askagain.executor import run_all

Counts = NDArray[np.signedinteger[Any]]

_ROWS_AT_ONCE = 16  # of 10,000 draws, which then stay in the processor's cache
_SAMPLES_AT_ONCE = 1024
_MOST_THREADS = 8
_MOST_KEPT = 400_000  # answers x draws, of samples that are kept for the next cell
_Task = TypeVar("_Task")
_Outcome = TypeVar("_Outcome")


def in_threads(work: Callable[[_Task], _Outcome], tasks: Sequence[_Task]) -> list[_Outcome]:
    """NumPy and SciPy release the interpreter while they resample. Each task must have its own generator."""
    return run_all(work, tasks, work="Resampling", threads=_MOST_THREADS)


def sample_sums(counts: Counts, sizes: Sequence[int], draws: int, generator: np.random.Generator) -> Iterator[Counts]:
    """From (answers, things), for each size (things, draws + 1): the sums over samples. The array is reused."""
    answers, things = counts.shape
    kind = np.int16 if sizes[-1] * int(counts.max(initial=1)) < 2**15 else np.int32
    sums, counts, drawn = np.zeros((things, draws + 1), kind), np.ascontiguousarray(counts, kind), 0
    at_once = _SAMPLES_AT_ONCE * max(256 // things, 1)
    for size in sizes:
        for start in range(0, draws + 1, at_once):
            part = sums[:, start : start + at_once]
            part += (_picks(generator, answers, size - drawn, part.shape[1], kind) @ counts).T
        drawn = size
        yield sums


def mention_sums(named: Counts, sizes: Sequence[int], draws: int, seed: int) -> Iterator[Counts]:
    """As `sample_sums`, for 0 and 1. Small cells with as many answers have the same samples, which are drawn once."""
    if len(named) * draws > _MOST_KEPT:
        return sample_sums(named, sizes, draws, np.random.default_rng(seed))
    by_brand = named.T.astype(np.float32)
    return ((by_brand @ times).astype(times.dtype) for times in _times_drawn(len(named), tuple(sizes), draws, seed))


@lru_cache(maxsize=2)
def _times_drawn(answers: int, sizes: tuple[int, ...], draws: int, seed: int) -> list[Counts]:
    samples = sample_sums(np.eye(answers, dtype=np.int16), sizes, draws, np.random.default_rng(seed))
    return [times.copy() for times in samples]


def _picks(generator: np.random.Generator, answers: int, size: int, samples: int, kind: type) -> sparse.csr_array:
    """(samples, answers): how often each answer is drawn."""
    times: Counts
    if size > 8 * answers:
        times = generator.multinomial(size, np.full(answers, 1 / answers), samples).astype(kind).ravel()
        picked, size = np.tile(np.arange(answers, dtype=np.int32), samples), answers
    else:
        times, picked = np.ones(samples * size, kind), generator.integers(0, answers, samples * size, np.int32)
    return sparse.csr_array((times, picked, np.arange(samples + 1, dtype=np.int32) * size), shape=(samples, answers))


def share_thresholds(sums: Counts, rows: Ints, totals: Ints) -> Floats:
    """For these rows, each over its row in `totals`: the 95th percentile of the distance between two samples."""
    draws, (distinct, owner) = sums.shape[1] - 1, np.unique(totals, return_inverse=True)
    inverse = np.float32(1) / np.maximum(sums[distinct], 1).astype(np.float32)
    # Selection is ten times slower among equal values, such as a rare source's zeros.
    apart = np.arange(draws, dtype=np.float32) * np.float32(1e-20)
    at, result = ceil((1 - ALPHA) * draws) - 1, np.empty(len(rows))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chosen = slice(start, start + _ROWS_AT_ONCE)
        shares = inverse[owner[chosen]]
        shares *= sums[rows[chosen]]
        distances = shares[:, 1:] - shares[:, :-1]
        np.abs(distances, out=distances)
        distances += apart
        distances.view(np.int32).partition(at, axis=1)  # floats that are not negative have the order of their bits
        result[chosen] = distances[:, at]
    return result.round(7)


def rank_correlations(values: NDArray[Any]) -> Floats:
    """From (brands, draws + 1), Spearman's correlation of each sample with the next; 0 where all brands tie."""
    low, high = values.min(axis=1).astype(np.float64), values.max(axis=1).astype(np.float64)
    order = np.argsort(-high, kind="stable")
    # A brand is compared only with those that ever reach it. It beats all the later ones.
    ends = np.searchsorted(-high[order], -low[order], side="right")
    sure = len(ends) - ends - np.bincount(ends, minlength=len(ends)).cumsum()[: len(ends)]
    values = (values if values.dtype.kind == "f" or high.max() > 255 else values.astype(np.uint8))[order]
    # Brands beaten less brands that beat it: twice the centred mid-rank.
    ranks = np.repeat(sure.astype(np.int8)[:, None], values.shape[1], axis=1)
    for at, end in enumerate(ends.tolist()):
        wins = (values[at + 1 : end] > values[at]).view(np.int8)
        wins -= (values[at + 1 : end] < values[at]).view(np.int8)
        ranks[at + 1 : end] += wins
        ranks[at] -= wins.sum(axis=0, dtype=np.int8)
    centred = ranks.astype(np.float32)  # in which these sums are exact
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred), dtype=np.float64)
    products = np.einsum("ij,ij->j", centred[:, 1:], centred[:, :-1])
    return np.asarray(products / np.maximum(lengths[1:] * lengths[:-1], 1), np.float64)
