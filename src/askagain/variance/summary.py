"""Designs and fits as records."""

from collections.abc import Sequence

import numpy as np

from askagain.grouping import one_member
from askagain.variance.cells import Floats, axes_of, sum_by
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


def summarise_design(design: Design) -> DesignSummary:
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
            design.factors[axis].role,
            _names(design, design.parents[axis]),
            total=levels(design.closure(1 << axis)),
            levels=inside(axis, design.parents[axis]),
            size=1 if object_ >> axis & 1 else inside(axis, design.parents[axis] | object_),
            labels=design.factors[axis].labels if design.factors[axis].role == "model" else (),
        )
        for axis in design.facets
    )
    counts = np.sort(sum_by(cells.grouping(design.cell_mask)[0], cells.counts) if design.has_answer else cells.counts)
    questions = len(counts)
    groups = design.parents[0] if design.has_object else 0
    return DesignSummary(
        rows=cells.rows,
        queries=design.factors[-1].levels if design.has_answer else cells.rows,
        objects=levels(object_),
        # A brand is itself in every market, but other labels may restart in each group.
        distinct_objects=design.factors[0].levels if groups and design.factors[0].role == "brand" else levels(object_),
        objects_nested_in=_names(design, groups),
        facets=facets,
        answer=design.names[-1] if design.has_answer else None,
        cells=questions,
        repeats=round(cells.rows / questions),
        repeat_range=(int(counts[questions // 20]), int(counts[-1 - questions // 20])),
        replicated=cells.rows > questions,
        calls_per_question=round(levels(groups) + _share_asked_apart(design) * (levels(object_) - levels(groups))),
        binary=design.is_binary,
        in_points=bool(np.abs(design.values).max() <= 1),
    )


def _share_asked_apart(design: Design) -> float:
    """The share of rows whose answers are one object's alone. A study may have prompts of both kinds."""
    prompts = [design.closure(1 << axis) for axis in design.facets if design.factors[axis].role == "prompt"]
    if not (design.has_answer and prompts):
        return float(not design.has_answer)
    prompt = design.cells.grouping(prompts[0])[0]
    objects_asked = np.bincount(prompt[one_member(*design.cells.grouping(prompts[0] | design.closure(1)))])
    return float(design.cells.counts[objects_asked[prompt] == 1].sum() / design.cells.rows)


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
