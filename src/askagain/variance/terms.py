"""Which variance components to fit, and which of them the data cannot tell apart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from askagain.errors import AskAgainError
from askagain.variance.cells import Cells, axes_of, contains, sum_by
from askagain.variance.design import Design, is_nearly_complete

RESIDUAL = "residual"
NAMED_MODELS = ("all", "m1", "m2", "m3")


@dataclass(frozen=True)
class Term:
    name: str
    mask: int  # every factor that the term's level determines
    merged_with: tuple[str, ...]
    members: tuple[int, ...]  # the factors of this term and of each one merged into it


@dataclass(frozen=True)
class Model:
    terms: tuple[Term, ...]  # coarse before fine; the residual is not among them
    residual: Term
    redundant: tuple[str, ...]  # left out, because a combination of the others stands for each

    @property
    def masks(self) -> list[int]:
        return [term.mask for term in self.terms]

    @property
    def components(self) -> tuple[Term, ...]:
        return (*self.terms, self.residual)


def choose_terms(design: Design, wanted: str | Sequence[Collection[str]]) -> Model:
    """`wanted` is one of NAMED_MODELS, or for each term the names of its factors."""
    cells = design.cells
    if cells.rows < 2:
        raise AskAgainError("One row has no variance to split. Collect more answers.")
    complete = is_nearly_complete(cells)
    groups: dict[int, list[tuple[int, str]]] = {}
    for mask, name in _candidates(design, wanted):
        key = mask & cells.varying if complete else _determined_by(cells, mask)
        groups.setdefault(key, []).append((mask, name))
    groups.pop(0, None)
    unreplicated = groups.pop(cells.varying, []) if cells.rows == len(cells) else []
    if design.has_answer and cells.sizes[-1] > 1:
        # The object by the answer is what the residual means, not a term merged into it.
        unreplicated = [(mask, name) for mask, name in unreplicated if contains(design.cell_mask, mask)]
    residual = Term(RESIDUAL, cells.varying, tuple(n for _, n in unreplicated), tuple(m for m, _ in unreplicated))
    terms = [
        Term(group[0][1], key, tuple(n for _, n in group[1:]), tuple(m for m, _ in group))
        for key, group in sorted(groups.items(), key=lambda item: _coarse_first(item[0]))
    ]
    if complete:
        return Model(tuple(terms), residual, ())
    independent = _independent(cells, [term.mask for term in terms])
    return Model(
        tuple(term for term in terms if term.mask in independent),
        residual,
        tuple(term.name for term in terms if term.mask not in independent),
    )


@cache
def _coarse_first(mask: int) -> tuple[int, tuple[int, ...]]:
    return mask.bit_count(), axes_of(mask)


def _candidates(design: Design, wanted: str | Sequence[Collection[str]]) -> list[tuple[int, str]]:
    """Masks with their parents, and names. Factors with one level are dropped from every term."""
    factors = range(len(design.names))
    usable = sum(1 << axis for axis in factors if design.cells.sizes[axis] > 1 or design.parents[axis])
    named: dict[int, str] = {}
    if isinstance(wanted, str):
        # A name can do without an answer's parents, and those of a factor that only relabels them.
        implying = ~(design.cells.varying & design.cell_mask)
        for mask in _named_model(design, wanted):
            closed = design.closure(mask) & usable
            named[closed] = _name(design, closed & ~design.ancestors(closed & implying))
    else:
        typed = {sum(1 << design.names.index(name) for name in set(term)) & usable for term in wanted}
        for mask in sorted(typed, key=_coarse_first):
            named.setdefault(design.closure(mask) & usable, _name(design, mask))
    return sorted(named.items(), key=lambda item: _coarse_first(item[0]))


def _named_model(design: Design, name: str) -> Sequence[int]:
    if name == "all":
        return range(1, 1 << len(design.names))
    masks = [1 << axis for axis in axes_of(design.cell_mask)]
    if name == "m3" and design.has_object:
        masks += [1 | 1 << axis for axis in design.facets]
    return masks if name == "m1" else [*masks, design.cell_mask]


def _name(design: Design, mask: int) -> str:
    return ":".join([design.names[axis] for axis in axes_of(mask)])


def _determined_by(cells: Cells, mask: int) -> int:
    """Two terms split the rows in the same way exactly when they determine the same factors."""
    count = cells.levels(mask)
    return sum(1 << axis for axis in axes_of(cells.varying) if cells.levels(mask | 1 << axis) == count)


def _independent(cells: Cells, masks: list[int]) -> set[int]:
    """The terms whose centred covariance patterns are no combination of the residual's and coarser ones'."""
    rows = cells.rows
    unions = {first | second for first in masks for second in masks}
    pairs = {mask: np.square(sum_by(cells.grouping(mask)[0], cells.counts)).sum() for mask in unions}
    codes = [cells.grouping(mask)[0] for mask in masks]
    level_rows = np.stack([np.ones(len(cells)), *(sum_by(c, cells.counts)[c] for c in codes)])
    gram = np.full((len(masks) + 1,) * 2, float(rows))
    gram[1:, 1:] = [[pairs[first | second] for second in masks] for first in masks]
    totals = level_rows @ cells.counts
    gram += np.outer(totals, totals) / rows**2 - 2 * (level_rows * cells.counts) @ level_rows.T / rows
    lengths = gram.diagonal().copy()
    kept = set()
    for position, mask in enumerate([0, *masks]):
        if gram[position, position] > 1e-10 * lengths[position]:
            kept.add(mask)
            gram = gram - np.outer(gram[position], gram[position]) / gram[position, position]
    return kept
