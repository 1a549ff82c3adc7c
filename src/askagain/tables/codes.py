"""Grouping rows by integer keys, mostly without sorting."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.grouping import renumber

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def group_hashes(hashes: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    """A dense code for each row, in no particular order, and one row that has each code."""
    rows = np.arange(len(hashes))
    slot_count = 1 << min(len(hashes).bit_length() + 1, 20)
    slots = hashes.view(np.int64) & (slot_count - 1)
    row_in_slot = np.empty(slot_count, np.intp)
    row_in_slot[slots] = rows
    examples = row_in_slot.take(slots)
    displaced = (hashes.take(examples) != hashes).nonzero()[0]
    if len(displaced):
        _, first, inverse = np.unique(hashes[displaced], return_index=True, return_inverse=True)
        examples[displaced] = displaced[first][inverse]
    distinct = (examples == rows).nonzero()[0]
    rows[distinct] = np.arange(len(distinct))
    return rows.take(examples), distinct


def coded(keys: Sequence[str | None]) -> tuple[Indices, list[str]]:
    """Each key's place among the sorted distinct keys, or -1 for None, and those keys."""
    series = pl.Series(keys, dtype=pl.String)
    codes = series.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
    return codes, series.drop_nulls().unique().sort().to_list()


def densify(keys: Indices) -> Indices:
    """Renumber non-negative keys as 0..n-1, keeping their order."""
    return renumber(keys, count(keys))[0]


def count(codes: Indices) -> int:
    """The number of distinct dense codes."""
    return int(codes.max(initial=-1)) + 1


def combine(columns: Iterable[Indices]) -> Indices:
    """Dense codes for the combinations that occur, in the lexicographic order of the columns' codes."""
    return densify(joint_keys([(codes, count(codes)) for codes in columns]))


def are_distinct(keys: Indices) -> bool:
    bound = count(keys)
    if bound > 8 * len(keys):
        return bool(np.diff(np.sort(keys)).all())
    present = np.zeros(bound, np.bool_)
    present[keys] = True
    return int(np.count_nonzero(present)) == len(keys)


def joint_keys(columns: Sequence[tuple[Indices, int]]) -> Indices:
    """From each column's codes and their number, a key that orders the combinations."""
    (first, bound), *others = columns
    keys = first.copy()
    for codes, size in others:
        if bound * size >= 2**62:
            keys = densify(keys)
            bound = count(keys)
        keys *= size
        keys += codes
        bound *= size
    return keys


def first_with_code(codes: Indices) -> Indices:
    """For each position, the first position that has the same dense code."""
    return np.unique(codes, return_index=True)[1][codes]
