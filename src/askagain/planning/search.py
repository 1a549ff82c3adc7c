"""Exact searches over whole-number designs, by branch and bound on boxes of sizes.

Error falls and cost rises with every size. So a box's smallest corner bounds its cost, and its largest
corner, cut back to what the budget allows, bounds its error. Boxes that cannot win are dropped, and the
rest are halved.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from askagain.errors import AskAgainError
from askagain.planning.costs import Costs
from askagain.planning.precision import Averaging
from askagain.variance.cells import Floats

# From each component's 1 / n, (designs, components), to a number that never rises when they fall.
Loss = Callable[[Floats], Floats]

MOST_BOXES = 20_000_000
_AT_ONCE = 1024
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Space:
    low: Floats  # (facets,)
    high: Floats
    costs: Costs
    averaging: Averaging

    def best_within(self, budget: float, loss: Loss) -> Floats | None:
        """The affordable design with the least loss, which must be positive."""
        best, least = None, np.inf

        def improve(designs: Floats) -> tuple[float, float]:
            nonlocal best, least
            losses = loss(self.averaging.shares(designs))
            if len(losses) and losses.min() < least * (1 - _ROUNDING):
                best, least = designs[losses.argmin()], float(losses.min())
            return budget * (1 + _ROUNDING), least * (1 - _ROUNDING) - 1e-300

        self._explore(loss, improve)
        return None if best is None else self._trimmed(best, loss, least * (1 + _ROUNDING))

    def cheapest(self, loss: Loss, allowed: float) -> Floats | None:
        """The cheapest design whose loss is at most `allowed`."""
        if loss(self.averaging.shares(self.high[None]))[0] > allowed:
            return None
        best = self._trimmed(self.high, loss, allowed)

        def improve(designs: Floats) -> tuple[float, float]:
            nonlocal best
            good = designs[loss(self.averaging.shares(designs)) <= allowed]
            if len(good):
                best = self._trimmed(good[self.costs.total(good).argmin()], loss, allowed)
            return float(self.costs.total(best)) * (1 - _ROUNDING), allowed

        self._explore(loss, improve)
        return best

    def _explore(self, loss: Loss, improve: Callable[[Floats], tuple[float, float]]) -> None:
        """`improve` sees affordable designs, and returns the most cost and loss that are still of interest."""
        low, high = self.low[None], self.high[None]
        budget, allowed = improve(low[:0])
        waiting: list[tuple[Floats, Floats]] = [(low, high)]
        each_facet = np.eye(len(self.low), dtype=bool)
        visited = 0
        while waiting:
            low, high = waiting.pop()
            visited += len(low)
            if visited > MOST_BOXES:
                raise AskAgainError("There are too many designs to search. Cap more facets with --max.")
            low, high = self._affordable(low, high, budget)
            bounds = loss(self.averaging.least_shares(low, high, self.costs.most_questions(low, budget)))
            order = np.argsort(bounds, kind="stable")[: np.count_nonzero(bounds <= allowed)]
            low, high = low[order], high[order]
            # From the smallest corner, spend all that is left on one facet. A single design is always tried.
            tried = (np.arange(len(low)) < 32) | (low == high).all(axis=1)
            designs = np.where(each_facet, high[tried, None], low[tried, None]).reshape(-1, len(self.low))
            budget, allowed = improve(designs[self.costs.total(designs) <= budget])
            low, high = _halves(low, high)
            for start in reversed(range(0, len(low), _AT_ONCE)):
                waiting.append((low[start : start + _AT_ONCE], high[start : start + _AT_ONCE]))

    def _affordable(self, low: Floats, high: Floats, budget: float) -> tuple[Floats, Floats]:
        """Drops the boxes that cost too much, and cuts the others to what each facet alone could reach."""
        spare = budget - self.costs.total(low)
        low, high, spare = low[spare >= 0], high[spare >= 0], spare[spare >= 0, None]
        step = self.costs.total(low[:, None] + np.eye(len(self.low))) - (budget - spare)
        reach = low + np.floor(spare / np.maximum(step, 1e-300) * (1 + 1e-14))
        return low, np.where(step > 1e-9 * budget, np.minimum(high, reach), high)

    def _trimmed(self, sizes: Floats, loss: Loss, allowed: float) -> Floats:
        """Each facet in turn, from the last, made as small as the allowed loss permits."""
        sizes = sizes.copy()
        for facet in reversed(range(len(sizes))):
            too_few = self.low[facet] - 1
            while sizes[facet] - too_few > 1:
                designs = np.tile(sizes, (16, 1))
                designs[:, facet] = counts = np.linspace(too_few + 1, sizes[facet] - 1, 16).round()
                enough = loss(self.averaging.shares(designs)) <= allowed
                sizes[facet] = counts[enough].min(initial=sizes[facet])
                too_few = counts[counts < sizes[facet]].max(initial=too_few)
        return sizes


def _halves(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Cuts each box along its relatively widest side, keeping their order. Single designs are done with."""
    is_open = (high > low).any(axis=1)
    low, high = low[is_open].repeat(2, axis=0), high[is_open].repeat(2, axis=0)
    first = np.arange(0, len(low), 2)
    side = (high / low)[first].argmax(axis=1)
    middle = np.floor(np.sqrt(low[first, side] * high[first, side]))
    high[first, side], low[first + 1, side] = middle, middle + 1
    return low, high
