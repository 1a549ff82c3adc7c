"""An outcome as ordered categories."""

from dataclasses import dataclass

import numpy as np

from askagain.variance.cells import Cells, Floats, Ints
from askagain.variance.design import Design

MOST_CATEGORIES = 20
BINS = 10


@dataclass(frozen=True)
class Binned:
    cells: Cells  # its `means` are the shares of the categories
    lowest: Floats  # (categories,): the range of values in each, and their mean
    highest: Floats
    scores: Floats
    inflation: float  # the outcome's variance over that of the categories' means


def in_categories(design: Design, values: Floats) -> Binned:
    """`values` has one for each of the design's rows."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    bin_of = np.arange(len(distinct)) if len(distinct) <= MOST_CATEGORIES else _bins(counts)
    category, count, cells = bin_of[codes], int(bin_of[-1]) + 1, design.cells
    table = np.bincount(design.cell_of_row * count + category, minlength=len(cells) * count).reshape(-1, count)
    first = np.flatnonzero(np.diff(bin_of, prepend=-1))
    lowest: Floats = distinct[first]
    scores = lowest + np.bincount(bin_of, counts * (distinct - lowest[bin_of])) / np.bincount(category)
    return Binned(
        Cells(cells.index, cells.sizes, cells.counts, table / cells.counts[:, None], np.zeros(len(cells))),
        lowest=lowest,
        highest=distinct[np.append(first[1:], 0) - 1],
        scores=scores,
        inflation=float(values.var() / scores[category].var()),
    )


def _bins(counts: Ints) -> Ints:
    """Bins of about equal size. A value that would fill one, such as a neutral 0, has one to itself."""
    is_common = counts >= counts.sum() / BINS
    others = np.where(is_common, 0, counts)
    quantile = (others.cumsum() - others / 2) * max(BINS - is_common.sum(), 1) // others.sum()
    return np.append(0, ((np.diff(quantile) > 0) | is_common[1:] | is_common[:-1]).cumsum())
