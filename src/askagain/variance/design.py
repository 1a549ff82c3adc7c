"""The design of a study, read from its labels: which factors are crossed and which are nested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod, sqrt

import numpy as np

from askagain.errors import AskAgainError
from askagain.grouping import one_member, rank_within
from askagain.variance.cells import Cells, Floats, Ints, axes_of
from askagain.variance.records import LISTED_ROLES

MOST_FACTORS = 8  # the object and seven facets: 255 terms


@dataclass(frozen=True)
class Factor:
    name: str
    codes: Ints  # (rows,): every number below `levels` occurs
    levels: int
    role: str | None = None
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Design:
    """A study on a grid. A nested factor is numbered afresh inside each of its parents.

    The outcome is stored as (value - centre) / scale, so that an offset or a unit cannot cost precision.
    """

    factors: tuple[Factor, ...]  # the object first and the answer last, where there is one
    names: tuple[str, ...]
    has_object: bool
    has_answer: bool
    parents: tuple[int, ...]  # for each factor, the mask of all that it is nested in
    cells: Cells
    labels: Ints  # (factors, cells): the codes as they were given
    cell_of_row: Ints
    values: Floats  # (rows,), as they were given
    centre: float
    scale: float

    @property
    def facets(self) -> range:
        return range(self.has_object, len(self.names) - self.has_answer)

    @cached_property
    def cell_mask(self) -> int:
        """The object and every facet: what the repeats of one question have in common."""
        return (1 << len(self.names) - self.has_answer) - 1

    def ancestors(self, mask: int) -> int:
        found = 0
        for axis in axes_of(mask):
            found |= self.parents[axis]
        return found

    def closure(self, mask: int) -> int:
        return mask | self.ancestors(mask)

    def grid_size(self, mask: int) -> int:
        return prod(self.cells.sizes[axis] for axis in axes_of(mask))

    @property
    def ranks_objects(self) -> bool:
        return self.has_object and self.cells.sizes[0] > 1

    @cached_property
    def is_binary(self) -> bool:
        return bool(np.all((self.values == 0) | (self.values == 1)))


def read_design(
    values: Floats,
    object_: Factor | None,
    facets: Sequence[Factor],
    answer: Factor | None = None,
    nested: Mapping[str, Sequence[str]] | None = None,
) -> Design:
    """`nested` names the parents of factors whose labels restart; all other nesting is found."""
    factors = [factor for factor in (object_, *facets, answer) if factor is not None]
    names = tuple(factor.name for factor in factors)
    if len(factors) - (answer is not None) > MOST_FACTORS:
        raise AskAgainError(
            f"{len(facets)} facets are more than the limit of {MOST_FACTORS - (object_ is not None)}. "
            "Name the ones that matter with --facets."
        )
    standardised, centre, scale = _standardise(values)
    codes = np.concatenate([factor.codes for factor in factors]).reshape(len(factors), -1)
    rows = Cells.from_rows(codes, tuple(factor.levels for factor in factors), standardised)
    everything = (1 << len(factors)) - 1
    labelled = rows.pooled(everything)
    declared = _declared(names, nested) if nested else [0] * len(names)
    leading = [factor is object_ or factor.role in LISTED_ROLES for factor in factors]
    parents = _parents(labelled, declared, leading, answer is not None)
    return Design(
        factors=tuple(factors),
        names=names,
        has_object=object_ is not None,
        has_answer=answer is not None,
        parents=parents,
        cells=_on_grid(labelled, parents) if any(parents) else labelled,
        labels=labelled.index,
        cell_of_row=rows.grouping(everything)[0],
        values=values,
        centre=centre,
        scale=scale,
    )


def is_nearly_complete(cells: Cells) -> bool:
    """So few cells are empty that no two terms can coincide, which saves looking."""
    return len(cells) > 0.95 * prod(cells.sizes)


def _standardise(values: Floats) -> tuple[Floats, float, float]:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.zeros(len(values)), low, 1.0
    if not 1e-100 < high - low < 1e100:
        raise AskAgainError(
            f"The outcome runs from {low:g} to {high:g}, and its variance cannot be held in a "
            "floating-point number. Rescale it."
        )
    # Subtracting a value that occurs is exact for its neighbours; subtracting a mean near 1e12 is not.
    shifted = values - low
    mean = float(shifted.sum()) / len(values)
    shifted -= mean
    scale = sqrt(shifted @ shifted / len(values))
    shifted *= 1 / scale
    return shifted, low + mean, scale


def _declared(names: tuple[str, ...], nested: Mapping[str, Sequence[str]]) -> list[int]:
    parents = _with_ancestors([sum(1 << names.index(p) for p in set(nested.get(n, ()))) for n in names])
    for axis, parent in enumerate(parents):
        if parent >> axis & 1:
            raise AskAgainError(f"--nested puts {names[axis]} inside itself. Write it as CHILD=PARENT.")
    return parents


def _with_ancestors(parents: list[int]) -> list[int]:
    for middle in range(len(parents)):
        parents = [mask | parents[middle] if mask >> middle & 1 else mask for mask in parents]
    return parents


def _parents(cells: Cells, declared: list[int], leading: list[bool], has_answer: bool) -> tuple[int, ...]:
    """A factor is nested in another when knowing its level tells the other's."""
    if is_nearly_complete(cells):
        return tuple(declared)
    own = [mask | 1 << axis for axis, mask in enumerate(declared)]
    counts = [cells.levels(mask) for mask in own]
    # Of two factors that match level for level, a leading or else the earlier one is taken as the parent.
    order = [
        (count, mask.bit_count(), not leading[axis], axis)
        for axis, (count, mask) in enumerate(zip(counts, own, strict=True))
    ]
    parents = list(declared)
    for child in range(len(own)):
        for parent in range(len(own) - has_answer):
            could_be_coarser = counts[parent] > 1 and order[parent] < order[child]
            if could_be_coarser and cells.levels(own[child] | own[parent]) == counts[child]:
                parents[child] |= 1 << parent
    return tuple(_with_ancestors(parents))


def _on_grid(cells: Cells, parents: tuple[int, ...]) -> Cells:
    index = cells.index.copy()
    for axis, mask in enumerate(parents):
        if mask:
            codes, count = cells.grouping(mask | 1 << axis)
            index[axis] = rank_within(cells.grouping(mask)[0][one_member(codes, count)])[codes]
    return Cells(index, tuple((index.max(axis=1) + 1).tolist()), cells.counts, cells.means, cells.squares)
