"""What a design costs: a price for each query, and a set-up cost for each level."""

from collections.abc import Mapping, Sequence

import numpy as np

from askagain.planning.pilot import Pilot
from askagain.variance.cells import Floats


class Costs:
    """Without prices a query costs 1. With a price for each model, a design takes the cheapest ones first."""

    def __init__(
        self,
        pilot: Pilot,
        prices: Sequence[float] = (1.0,),
        priced_facet: str | None = None,
        setup: Mapping[str, float] | None = None,
    ) -> None:
        self._calls = pilot.calls
        self._priced = 0 if priced_facet is None else pilot.names.index(priced_facet)
        self._counts = np.arange(1.0, len(prices) + 1)
        self._totals = np.cumsum(sorted(prices))
        self._setup = [
            (price, [pilot.names.index(name) for name in (facet.name, *facet.parents)])
            for facet in pilot.facets
            if (price := (setup or {}).get(facet.name))
        ]

    def queries(self, sizes: Floats) -> Floats:
        return np.asarray(self._calls * sizes.prod(axis=-1))

    def total(self, sizes: Floats) -> Floats:
        """From (..., facets) to (...). It rises with every size, and at least in proportion."""
        return self.queries(sizes) * self._mean_price(sizes) + self._set_up(sizes)

    def most_questions(self, low: Floats, budget: float) -> Floats:
        """An upper bound on the product of the sizes, among affordable designs no smaller than `low`."""
        return np.floor((budget - self._set_up(low)) / (self._calls * self._mean_price(low)) * (1 + 1e-14))

    def _mean_price(self, sizes: Floats) -> Floats:
        # Models beyond those priced cost the average.
        models = np.minimum(sizes[..., self._priced], len(self._counts))
        return np.asarray(np.interp(models, self._counts, self._totals) / models)

    def _set_up(self, sizes: Floats) -> Floats:
        total = np.zeros(sizes.shape[:-1])
        for price, facets in self._setup:
            total += price * sizes[..., facets].prod(axis=-1)
        return total
