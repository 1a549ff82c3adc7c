"""What a design costs: a price for each query, and a set-up cost for each level."""

from collections.abc import Mapping, Sequence

import numpy as np

from askagain.planning.components import Pilot
from askagain.variance.cells import Floats


class Costs:
    """Without prices a query costs 1. With a price for each model, a design takes the cheapest ones first."""

    def __init__(
        self, pilot: Pilot, prices: Sequence[float], priced_facet: str | None, setup: Mapping[str, float]
    ) -> None:
        self._priced = 0 if priced_facet is None else pilot.names.index(priced_facet)
        self._mean_prices = pilot.calls * np.cumsum(sorted(prices)) / np.arange(1, len(prices) + 1)
        set_up = [facet for facet in pilot.facets if setup.get(facet.name)]
        self._setup = np.array([setup[facet.name] for facet in set_up])
        counted = [[name in (facet.name, *facet.parents) for name in pilot.names] for facet in set_up]
        self._counted = np.array(counted, dtype=bool).reshape(len(set_up), len(pilot.names))
        # The facets whose levels cost their queries and nothing more.
        self.plain = np.array([name != priced_facet for name in pilot.names]) & ~self._counted.any(axis=0)

    def total(self, sizes: Floats) -> Floats:
        """From (..., facets) to (...)."""
        return np.asarray(sizes.prod(axis=-1) * self._question(sizes) + self._set_up(sizes).sum(axis=-1))

    def tangent(self, sizes: Floats, low: Floats) -> tuple[Floats, Floats]:
        """The cost at the prices of `low`, which no larger design beats, and d log cost / d log size."""
        asking, set_up = sizes.prod(axis=-1) * self._question(low), self._set_up(sizes)
        cost = asking + set_up.sum(axis=-1)
        return cost, (asking[:, None] + set_up @ self._counted) / cost[:, None]

    def most_questions(self, low: Floats, budget: float) -> Floats:
        """An upper bound on the product of the sizes, among affordable designs no smaller than `low`."""
        spare = budget * (1 + 1e-14) - self._set_up(low).sum(axis=-1)
        return np.asarray(np.maximum(np.floor(spare / self._question(low)), 1))

    def _question(self, sizes: Floats) -> Floats:
        # Models beyond those priced cost the average.
        models = np.minimum(sizes[..., self._priced], len(self._mean_prices))
        return np.asarray(self._mean_prices[models.astype(int) - 1])

    def _set_up(self, sizes: Floats) -> Floats:
        return np.asarray(self._setup * np.where(self._counted, sizes[..., None, :], 1).prod(axis=-1))
