"""Designs and fits as records."""

from collections.abc import Sequence

import numpy as np

from askagain.variance.cells import Floats, axes_of
from askagain.variance.design import Design, is_nearly_complete
from askagain.variance.records import Component, DesignSummary, FacetSummary
from askagain.variance.terms import Model
from askagain.variance.uncertainty import shares_of


def summarise_components(
    design: Design, model: Model, variances: Floats, intervals: Sequence[Floats] | None
) -> tuple[Component, ...]:
    shares = shares_of(variances)
    bounds = [[None] * 4] * len(variances) if intervals is None else np.array(intervals).T.tolist()
    return tuple(
        Component(
            term.name,
            variance,
            share,
            bound[0],
            bound[1],
            bound[2],
            bound[3],
            boundary=variance == 0,
            merged_with=term.merged_with,
            factors=tuple(_names(design, member) for member in term.members),
        )
        for term, variance, share, bound in zip(
            model.components, variances.tolist(), shares.tolist(), bounds, strict=True
        )
    )


def summarise_design(design: Design, roles: Sequence[str | None]) -> DesignSummary:
    """`roles` are the facets'."""
    cells, object_ = design.cells, design.closure(int(design.has_object))
    complete = is_nearly_complete(cells)

    def levels(mask: int) -> int:
        return design.grid_size(mask) if complete else cells.levels(mask)

    def inside(axis: int, parents: int) -> int:
        """Never rounded down to 1, which would say that the facet does not vary."""
        return max(round(levels(parents | 1 << axis) / levels(parents)), min(cells.sizes[axis], 2))

    facets = tuple(
        FacetSummary(
            design.names[axis],
            role,
            _names(design, design.parents[axis]),
            total=levels(design.closure(1 << axis)),
            levels=inside(axis, design.parents[axis]),
            size=1 if object_ >> axis & 1 else inside(axis, design.parents[axis] | object_),
        )
        for axis, role in zip(design.facets, roles, strict=True)
    )
    questions = cells.levels(design.cell_mask) if design.has_answer else len(cells)
    groups = design.parents[0] if design.has_object else 0
    return DesignSummary(
        rows=cells.rows,
        objects=levels(object_),
        objects_nested_in=_names(design, groups),
        facets=facets,
        answer=design.names[-1] if design.has_answer else None,
        cells=questions,
        repeats=round(cells.rows / questions),
        replicated=cells.rows > questions,
        calls_per_question=levels(groups if design.has_answer else object_),
        binary=design.is_binary,
        in_points=bool(np.abs(design.values).max() <= 1),
    )


def within_cell_variance(design: Design) -> float | None:
    """The mean, over the cells with repeats, of the variance of those repeats. It needs no model."""
    cells = design.cells.pooled(design.cell_mask) if design.has_answer else design.cells
    repeated = cells.counts > 1
    if not repeated.any():
        return None
    variance = float((cells.squares[repeated] / (cells.counts[repeated] - 1)).mean())
    return variance * design.scale**2 if variance > 1e-26 else 0.0


def _names(design: Design, mask: int) -> tuple[str, ...]:
    return tuple([design.names[axis] for axis in axes_of(mask)])
