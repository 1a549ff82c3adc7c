"""Exact searches over whole-number designs, by branch and bound on boxes of sizes.

Error falls and cost rises with every size, and the logarithms of both are convex in those of the sizes.
So a box's corners bound them, and so do their tangents at any point. Boxes that cannot win are dropped,
and the rest are halved.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from askagain.planning.costs import Costs
from askagain.planning.precision import Averaging, Flags
from askagain.variance.cells import Floats

MOST_LEVELS = 10**12  # stands for no cap
ROUNDING = 1e-13
# A count rather than a time, so that every machine gives the same answer.
_MOST_BOXES = 20_000
_AT_ONCE = 256

# From each component's 1 / n, (designs, components), to whether the goal is met. Less never hurts.
Meets = Callable[[Floats], Flags]


class Found(NamedTuple):
    sizes: Floats
    proven: bool  # no box was left unexplored


@dataclass(frozen=True)
class Space:
    low: Floats  # (facets,)
    high: Floats
    costs: Costs
    averaging: Averaging
    weights: Floats  # (components,): the error is the shares times these

    def error(self, sizes: Floats) -> Floats:
        return self.averaging.shares(sizes) @ self.weights

    def best_within(self, budget: float, start: Floats | None = None) -> Found | None:
        """The affordable design with the least error. `start` is one to beat."""
        budget *= 1 + ROUNDING
        best = self.low if start is None else start
        if self.costs.total(best) > budget:
            return None

        def improve(designs: Floats) -> tuple[float, float]:
            nonlocal best
            designs = np.vstack([best, designs])
            errors = self.error(designs)
            best = designs[errors.argmin()]
            return budget, float(errors.min()) * (1 - ROUNDING)

        proven = self._explore(improve)
        allowed = self.error(best) * (1 + ROUNDING)
        return Found(self._trimmed(best, lambda shares: shares @ self.weights <= allowed), proven)

    def cheapest(self, allowed: float, meets: Meets | None = None) -> Found | None:
        """The cheapest design whose error is at most `allowed`, or else the cheapest that `meets` accepts."""
        accepts = meets or (lambda shares: shares @ self.weights <= allowed)
        even = np.clip(np.geomspace(1, MOST_LEVELS, 200).round()[:, None], self.low, self._useful)
        enough = even[accepts(self.averaging.shares(even))]
        if not len(enough):
            return None
        best = self._trimmed(enough[0], accepts)

        def improve(designs: Floats) -> tuple[float, float]:
            nonlocal best
            good = designs[accepts(self.averaging.shares(designs))]
            if len(good):
                best = self._trimmed(good[self.error(good).argmin()], accepts)
            return float(self.costs.total(best)) * (1 - ROUNDING), allowed

        proven = self._explore(improve, meets)
        return Found(best, proven)

    def among_ties(self, sizes: Floats, loss: Callable[[Floats], Floats]) -> Floats:
        """Moves factors from facet to facet while that lowers `loss` and raises neither error nor cost."""
        error, cost = self.error(sizes) * (1 + ROUNDING), self.costs.total(sizes) * (1 + ROUNDING)
        each, small = np.eye(len(sizes)), np.arange(2.0, 1000)
        while True:
            moves = [sizes[None]]
            for facet, size in enumerate(sizes):
                factors = np.append(small[size % small == 0], size)[:, None, None]
                moved = sizes * factors**each / factors ** each[facet]
                moves.append(moved.reshape(-1, len(sizes)).round())
            designs = np.vstack(moves)
            designs = designs[((self.low <= designs) & (designs <= self.high)).all(axis=1)]
            designs = designs[(self.error(designs) <= error) & (self.costs.total(designs) <= cost)]
            losses = loss(designs)
            if losses.min() >= losses[0] * (1 - 1e-9):
                return sizes
            sizes = designs[losses.argmin()]

    @cached_property
    def _useful(self) -> Floats:
        """`high`, but 1 for a facet whose levels would do as well on an uncapped one that costs nothing extra."""
        high = self.high.copy()
        inside = self.averaging.inside[:, :, self.weights > 0]
        for facet in reversed(range(len(high))):
            takes_over = (inside >= inside[:, [facet]]).all(axis=(0, 2)) & (high == MOST_LEVELS) & self.costs.plain
            takes_over[facet] = False
            if self.low[facet] == 1 and takes_over.any():
                high[facet] = 1
        return high

    def _explore(self, improve: Callable[[Floats], tuple[float, float]], meets: Meets | None = None) -> bool:
        """`improve` sees affordable designs, and returns the most cost and error that are still of interest."""
        budget, allowed = improve(self.low[None][:0])
        # A box is its smallest corner, its largest, and a guess at its best point in real numbers.
        waiting = [np.array([[self.low, self._useful, self.low]])]
        boxes_left = _MOST_BOXES // (1 if meets is None else 3)
        while waiting and boxes_left > 0 and allowed > 0:
            boxes = waiting.pop()
            boxes_left -= max(len(boxes), _AT_ONCE // 4)
            low, high, guess = boxes[self.costs.total(boxes[:, 0]) <= budget].transpose(1, 0, 2)
            high = np.clip(self._reach(low, budget), low, high)
            guess = self._improved(np.clip(guess, low, high), low, high, budget)
            shares = self.averaging.least_shares(low, high, self.costs.most_questions(low, budget))
            bounds = np.maximum(shares @ self.weights, self._tangent_bound(guess, low, high, budget))
            hopeful = bounds <= allowed if meets is None else meets(shares)
            boxes = np.stack([low, high, guess], axis=1)[hopeful][np.argsort(bounds[hopeful], kind="stable")]
            budget, allowed = improve(self._rounded(boxes, budget))
            boxes = _halves(boxes)
            waiting += [boxes[start : start + _AT_ONCE] for start in reversed(range(0, len(boxes), _AT_ONCE))]
        return bool(not waiting or allowed <= 0)

    def _reach(self, sizes: Floats, budget: float) -> Floats:
        """For each facet, the size at which it alone would use up the budget."""
        cost, slope = self.costs.tangent(sizes, sizes)
        return np.floor(sizes * (1 + (budget / cost[:, None] - 1 + ROUNDING / 10) / slope))

    def _rounded(self, boxes: Floats, budget: float) -> Floats:
        """Affordable designs near the guesses, with the largest open facet taking up what is left."""
        low, high, guess = boxes.transpose(1, 0, 2)
        largest = np.eye(len(self.low), dtype=bool)[(guess * (low < high)).argmax(axis=1)]
        designs = np.clip(np.where(largest, self._reach(guess.round(), budget), guess.round()), low, high)
        return designs[self.costs.total(designs) <= budget]

    def _improved(self, guess: Floats, low: Floats, high: Floats, budget: float) -> Floats:
        """A step towards spending the whole budget with the same return on every facet."""
        gain, (cost, slope) = self.averaging.tangent(guess, self.weights)[1], self.costs.tangent(guess, low)
        down, up = np.log(low / guess), np.log(high / guess)
        step = 0.7 * np.log(np.maximum(gain, 1e-100) / slope)
        # Spending is piecewise linear in a shift common to all facets, with a bend where one meets its limit.
        bends = np.sort(np.hstack([down - step, up - step]), axis=1)
        steps = np.clip(step[:, None] + bends[:, :, None], down[:, None], up[:, None])
        over = (steps @ slope[:, :, None])[:, :, 0] - np.log(budget / cost)[:, None]
        rows, after = np.arange(len(guess)), np.clip((over < 0).sum(axis=1), 1, bends.shape[1] - 1)
        part = np.clip(over[rows, after] / np.maximum(over[rows, after] - over[rows, after - 1], 1e-100), 0, 1)
        step = steps[rows, after] + part[:, None] * (steps[rows, after - 1] - steps[rows, after])
        return np.asarray(np.clip(guess * np.exp(step), low, high))

    def _tangent_bound(self, at: Floats, low: Floats, high: Floats, budget: float) -> Floats:
        """The least error that the tangents allow: a linear programme, whose dual peaks at one facet's return."""
        (error, gain), (cost, slope) = self.averaging.tangent(at, self.weights), self.costs.tangent(at, low)
        returns = gain / slope
        net = returns[:, :, None] * slope[:, None] - gain[:, None]
        moves = np.maximum(net, 0) @ np.log(low / at)[:, :, None] + np.minimum(net, 0) @ np.log(high / at)[:, :, None]
        duals = moves[:, :, 0] + returns * np.log(cost / budget)[:, None]
        return np.asarray(error * np.exp(np.minimum(duals.max(axis=1), 50)))

    def _trimmed(self, sizes: Floats, meets: Meets) -> Floats:
        """Each facet in turn, largest first, made as small as the goal permits."""
        sizes = sizes.copy()
        one_less = np.maximum(sizes - np.eye(len(sizes)), self.low)
        slack = np.flatnonzero(meets(self.averaging.shares(one_less)))
        for facet in slack[np.argsort(-sizes[slack], kind="stable")]:
            too_few = self.low[facet] - 1
            while sizes[facet] - too_few > 1:
                designs = np.tile(sizes, (16, 1))
                designs[:, facet] = counts = np.linspace(too_few + 1, sizes[facet] - 1, 16).round()
                sizes[facet] = counts[meets(self.averaging.shares(designs))].min(initial=sizes[facet])
                too_few = counts[counts < sizes[facet]].max(initial=too_few)
        return sizes


def _halves(boxes: Floats) -> Floats:
    """Cuts each box along its smallest open facet, where rounding matters most. Single designs are done with."""
    boxes = boxes[(boxes[:, 0] < boxes[:, 1]).any(axis=1)]
    low, high, guess = boxes.transpose(1, 0, 2)
    rows, side = np.arange(len(boxes)), np.where(low < high, guess, np.inf).argmin(axis=1)
    # Nearer the guess than the far end, since most of a wide box is hopeless.
    start, end, near = low[rows, side], high[rows, side], guess[rows, side]
    middle = np.clip(np.floor(np.sqrt(near * np.sqrt(start * end))), start, end - 1)
    halves = boxes.repeat(2, axis=0)
    halves[2 * rows, 1, side], halves[2 * rows + 1, 0, side] = middle, middle + 1
    return halves
