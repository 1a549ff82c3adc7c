"""Integer codes of groups, which both the tables and the statistics work on."""

import numpy as np
from numpy.typing import NDArray

_Codes = NDArray[np.intp]


def renumber(keys: _Codes, bound: int) -> tuple[_Codes, int]:
    """Keys below `bound` as dense codes in the same order, and how many there are."""
    if bound > 8 * len(keys) + 1024:
        if len(keys) and bound << (shift := len(keys).bit_length()) < 2**63:
            # Sorting values is several times faster than sorting positions, so each key carries its own.
            packed = np.sort(keys << shift | np.arange(len(keys)))
            ranks = np.append(0, (np.diff(packed >> shift) > 0).cumsum())
            codes = np.empty(len(keys), np.intp)
            codes[packed & ((1 << shift) - 1)] = ranks
            return codes, int(ranks[-1]) + 1
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes, len(distinct)
    ranks = np.zeros(bound, dtype=np.intp)
    ranks[keys] = 1
    seen = ranks.nonzero()[0]
    if len(seen) == bound:
        return keys, bound
    ranks[seen] = np.arange(len(seen))
    return ranks.take(keys), len(seen)


def one_member(codes: _Codes, count: int) -> _Codes:
    """For each code, the position of one element that has it."""
    member = np.empty(count, dtype=np.intp)
    member[codes] = np.arange(len(codes))
    return member


def rank_within(groups: _Codes) -> _Codes:
    """Each element's position among the elements of its own group."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    ranks = np.empty(len(groups), dtype=np.intp)
    ranks[order] = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks
