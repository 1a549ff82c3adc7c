"""Which facet is the best buy, and what a design loses if the variances are otherwise."""

import numpy as np

from askagain.planning.pilot import Pilot
from askagain.planning.precision import Averaging, Precision
from askagain.variance.cells import Floats

_TIE = 1e-9


def errors_of(pilot: Pilot, sizes: Floats) -> Floats:
    """(1 + draws,): the error in the objects' order, or in the score of a single one."""
    precision = Precision(pilot, Averaging(pilot), np.full(len(sizes), np.inf))
    return precision.error(sizes, "relative" if pilot.ranks_objects else "absolute")


def marginal_values(pilot: Pilot, sizes: Floats) -> dict[str, Floats]:
    """For each estimable facet, (1 + draws,): the error that one more level removes, for each query that it adds."""
    before, queries = errors_of(pilot, sizes), pilot.calls * sizes.prod()
    return {
        facet.name: np.maximum(before - errors_of(pilot, sizes + step), 0) / (queries / size)
        for facet, size, step in zip(pilot.facets, sizes, np.eye(len(sizes)), strict=True)
        if facet.estimable
    }


def chances_of_order(values: Floats) -> tuple[float, float, float]:
    """From (facets, draws), best first at the estimates: how often the whole order holds, the first, and the last."""
    is_ahead = values[:, None] >= values[None] * (1 - _TIE)
    in_order = np.diagonal(is_ahead, 1).all(axis=1)
    return float(in_order.mean()), float(is_ahead[0].all(axis=0).mean()), float(is_ahead[:, -1].all(axis=0).mean())
