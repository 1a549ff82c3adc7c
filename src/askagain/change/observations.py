"""What was observed, as integer codes and numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askagain.grouping import one_member, renumber

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Numbers = NDArray[Any]

ALPHA = 0.05

VISIBILITY, SHARE_OF_VOICE, RANK, CITATION_SHARE = "visibility", "share_of_voice", "rank", "citation_share"
SHARES = (VISIBILITY, SHARE_OF_VOICE, CITATION_SHARE)


@dataclass(frozen=True)
class Cited:
    """Every citation's answer and source. A source is a domain or a page; -1 is a citation without one."""

    answer: Ints
    source: Ints


@dataclass(frozen=True)
class Observations:
    """Answers lie in cells, such as prompt x model x language, and belong to occasions: batches or periods.

    A row is one brand in one answer. With `trials`, an "answer" is a count of answers, and then the rows are not
    `linked`: nothing says which brands were named together. NaN is missing.
    """

    cell: Ints  # of each answer
    occasion: Ints  # of each answer; -1 leaves it out
    group: Ints  # of each cell: results are given for each group
    prompt: Ints  # of each cell
    answer: Ints  # of each row
    brand: Ints
    successes: Floats | None
    trials: Floats | None
    means: Mapping[str, Floats]
    linked: bool
    cited: Mapping[str, Cited]  # "domain" and "url"

    @property
    def lists_absent_brands(self) -> bool:
        """Whether a brand has a row in an answer that does not name it, so that the rows show who was tracked."""
        return self.successes is not None or (RANK in self.means and bool(np.isnan(self.means[RANK]).any()))


def total(index: Ints, weights: Numbers | None, size: int = 0) -> Floats:
    return np.bincount(index, weights, size).astype(np.float64, copy=False)


def size_of(codes: Ints) -> int:
    return int(codes.max(initial=-1)) + 1


def quotient(part: Numbers | float, whole: Numbers) -> Floats:
    """part / whole, and 0 where there is no whole."""
    return part / np.where(whole > 0, whole, np.inf)


def joined(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Dense codes of the combinations, and one element that has each."""
    width = size_of(second)
    codes, size = renumber(first * width + second, size_of(first) * width)
    return codes, one_member(codes, size)


def members_of(codes: Ints, size: int) -> list[Ints]:
    """For each code, the positions that have it."""
    order = np.argsort(codes.astype(np.min_scalar_type(size)), kind="stable")  # small integers sort in linear time
    return np.split(order, np.bincount(codes, minlength=size).cumsum()[:-1])
