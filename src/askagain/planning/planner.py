"""Chooses designs, and says what each one gives."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from askagain.planning.costs import Costs
from askagain.planning.pilot import Pilot
from askagain.planning.precision import Averaging, Goal, Precision
from askagain.planning.records import Ceiling, NextLevel, PlannedDesign
from askagain.planning.search import Loss, Space
from askagain.variance.cells import Floats
from askagain.variance.uncertainty import limits

MOST_LEVELS = 1_000_000


def default_caps(pilot: Pilot) -> dict[str, int]:
    """Prompts and repeats can be made up at will. Languages and models cannot, nor can a facet seen once."""
    return {
        facet.name: facet.levels
        for facet in pilot.facets
        if facet.levels is not None and (facet.role in ("language", "model") or not facet.estimable)
    }


@dataclass(frozen=True)
class Planner:
    pilot: Pilot
    goal: Goal
    costs: Costs
    priced: bool
    caps: Mapping[str, int]  # a fixed facet is held at its cap
    fixed: Collection[str]
    universes: Mapping[str, int]

    @cached_property
    def other_fixed(self) -> tuple[str, ...]:
        """The fixed facets of the second reading: none if the user fixed any, else languages and models."""
        if self.fixed or self.universes:
            return ()
        facets = [facet for facet in self.pilot.facets[:-1] if facet.estimable]
        listed = [facet for facet in facets if facet.role in ("language", "model")]
        return tuple(facet.name for facet in listed or facets)

    def describe(self, sizes: Floats, why: str) -> PlannedDesign:
        precision = self._precision(sizes, self.fixed, self.universes)
        other = self._precision(sizes, self.other_fixed, {})
        g, g_lower, g_upper = _with_limits(precision.coefficient(sizes, "relative"))
        phi, phi_lower, phi_upper = _with_limits(precision.coefficient(sizes, "absolute"))
        margins = precision.margin(sizes)
        met = self.goal.met(precision, sizes) if self.goal.is_set else None
        return PlannedDesign(
            sizes={name: int(size) for name, size in zip(self.pilot.names, sizes, strict=True)},
            queries=int(self.costs.queries(sizes)),
            cost=float(self.costs.total(sizes)) if self.priced else None,
            relative_error=None if g is None else float(precision.error(sizes, "relative")[0]),
            absolute_error=float(precision.error(sizes, "absolute")[0]),
            g=g,
            phi=phi,
            margin=float(margins[0]),
            g_lower=g_lower,
            g_upper=g_upper,
            phi_lower=phi_lower,
            phi_upper=phi_upper,
            margin_lower=_with_limits(margins)[1],
            margin_upper=_with_limits(margins)[2],
            meets_target=None if met is None else bool(met[0]),
            chance=float(met[1:].mean()) if met is not None and self.pilot.is_uncertain else None,
            other_g=_estimate(other.coefficient(sizes, "relative")),
            other_phi=_estimate(other.coefficient(sizes, "absolute")),
            other_margin=float(other.margin(sizes)[0]),
            why=why,
        )

    def cheapest(self, floors: Collection[str] = ()) -> Floats | None:
        """The least-cost design that meets the goal, and among equally cheap ones the most precise."""
        space = self._space(floors)
        sizes = space.cheapest(self._shortfall, 0.0)
        if sizes is None:
            return None
        rival = space.best_within(float(self.costs.total(sizes)), self._error)
        return rival if rival is not None and self._reaches(rival) else sizes

    def best_within(self, budget: float, floors: Collection[str] = ()) -> Floats | None:
        return self._space(floors).best_within(budget, self._error)

    @property
    def can_search(self) -> bool:
        """A fixed facet is not for the search to shrink: that would change the question, not answer it."""
        return all(name in self.caps for name in self.fixed)

    @property
    def least_cost(self) -> float:
        return float(self.costs.total(self._space().low))

    @cached_property
    def doubtful_zeros(self) -> list[str]:
        """Facets that look harmless only because their own variance was estimated at zero."""
        if not self.pilot.estimated:
            return []
        space = self._space()
        relative = self.goal.kind == "relative"
        zeros = [
            component.averaged_over[0]
            for component, variance in zip(self.pilot.components, self.pilot.variances[0], strict=True)
            if variance == 0 and (component.of_object if relative else component.of_score)
        ]
        return [
            facet.name
            for facet, low, high in zip(self.pilot.facets[:-1], space.low, space.high, strict=False)
            if low < high and frozenset([facet.name, *facet.parents]) in zeros
        ]

    def frontier(self, around: float) -> list[PlannedDesign]:
        """The best designs for budgets from a sixteenth of `around` to four times it."""
        budgets = [around * 2.0**power for power in range(-4, 3)]
        found = [self.safest_within(budget) for budget in budgets if budget >= self.least_cost]
        distinct = {tuple(sizes): sizes for sizes in found if sizes is not None}
        return [self.describe(sizes, "frontier") for sizes in distinct.values()]

    def safest_within(self, budget: float) -> Floats | None:
        """The best design that, if the budget allows, does not bet on an estimated zero."""
        sizes = self.best_within(budget, self.doubtful_zeros)
        return self.best_within(budget) if sizes is None else sizes

    def next_levels(self, sizes: Floats) -> list[NextLevel]:
        """Best value first."""
        before = self.describe(sizes, "")
        steps = []
        for position, facet in enumerate(self.pilot.facets):
            exhausted = sizes[position] >= self.universes.get(facet.name, np.inf)
            if facet.name in self.fixed or exhausted or not facet.estimable:
                continue
            after = self.describe(sizes + (np.arange(len(sizes)) == position), "")
            reduction = max(self._goal_error(before) - self._goal_error(after), 0.0)
            extra = after.queries - before.queries
            cost = None if after.cost is None or before.cost is None else after.cost - before.cost
            over_cap = bool(sizes[position] >= self.caps.get(facet.name, np.inf))
            steps.append(
                NextLevel(facet.name, extra, cost, reduction, reduction / extra, after.g, after.margin, over_cap)
            )
        return sorted(steps, key=lambda step: -step.error_reduction / (step.extra_cost or step.extra_queries))

    def ceiling(self) -> Ceiling:
        space, precision = self._space(), self._searched
        top = np.where(space.high < MOST_LEVELS, space.high, np.inf)
        reached = precision.coefficient(top, self.goal.kind) if self.goal.reliability else None
        value = float((precision.margin(top) if reached is None else reached)[0])
        chance = float(self.goal.met(precision, top)[1:].mean()) if self.pilot.is_uncertain else None
        ceiling = Ceiling(value, chance, None, None, None)

        liftable = [
            position
            for position, facet in enumerate(self.pilot.facets)
            if space.high[position] < self.universes.get(facet.name, MOST_LEVELS) and facet.name not in self.fixed
        ]

        def lifted(position: int) -> Floats:
            sizes = space.high.copy()
            sizes[position] = self.universes.get(self.pilot.names[position], MOST_LEVELS)
            return sizes

        def error_at(sizes: Floats) -> float:
            return float(self._error(self._averaging.shares(sizes[None]))[0])

        position = min(liftable, key=lambda position: error_at(lifted(position)), default=None)
        no_signal = self.goal.allowed_error(precision)[0] < 0
        if position is None or no_signal or error_at(lifted(position)) >= error_at(space.high):
            return ceiling
        needed = replace(space, low=space.high, high=lifted(position)).cheapest(self._shortfall, 0.0)
        return replace(
            ceiling,
            facet=self.pilot.names[position],
            cap=int(space.high[position]),
            levels_needed=None if needed is None else int(needed[position]),
        )

    def nearest(self) -> Floats:
        """For a goal out of reach: the cheapest design whose error is within a tenth of the least possible."""
        space, precision = self._space(self.doubtful_zeros), self._searched
        weights, beyond = precision.weights(self.goal.kind)[0], precision.beyond_error(self.goal.kind)[0]
        floor, most = (precision.error(sizes, self.goal.kind)[0] for sizes in (space.high, space.low))
        allowed = beyond + max(1.1 * floor, 1e-3 * most)
        sizes = space.cheapest(lambda shares: shares @ weights, allowed * (1 + 1e-9))
        best = None if sizes is None else space.best_within(float(self.costs.total(sizes)), self._error)
        return space.low if best is None else best

    @cached_property
    def _averaging(self) -> Averaging:
        return Averaging(self.pilot)

    def _precision(self, sizes: Floats, fixed: Collection[str], universes: Mapping[str, int]) -> Precision:
        pairs = zip(self.pilot.names, sizes, strict=True)
        universe = [size if name in fixed else universes.get(name, np.inf) for name, size in pairs]
        return Precision(self.pilot, self._averaging, np.array(universe, dtype=float))

    def _space(self, floors: Collection[str] = ()) -> Space:
        high = np.array([self.caps.get(name, MOST_LEVELS) for name in self.pilot.names], dtype=float)
        low = np.where([name in self.fixed for name in self.pilot.names], high, 1.0)
        low[[name in floors for name in self.pilot.names]] = 2
        return Space(low, high, self.costs, self._averaging)

    @cached_property
    def _searched(self) -> Precision:
        return self._precision(self._space().high, self.fixed, self.universes)

    @cached_property
    def _error(self) -> Loss:
        """The error at the estimates. Ties go to the design that is better if the estimates are too low."""
        weights = self._searched.weights(self.goal.kind)
        nudged = weights[0] + 1e-8 * np.quantile(weights, 0.95, axis=0)
        return lambda shares: shares @ nudged

    @cached_property
    def _shortfall(self) -> Loss:
        """Positive for a design that misses the goal."""
        weights = self._searched.weights(self.goal.kind)
        allowed = self.goal.allowed_error(self._searched)
        allowed = np.where(allowed < 0, -1.0, allowed + self._searched.beyond_error(self.goal.kind))
        chance = self.goal.chance
        if chance is None:
            return lambda shares: shares @ weights[0] - allowed[0]

        def shortfall(shares: Floats) -> Floats:
            met = shares @ weights.T <= allowed
            return np.where(met[:, 0], chance - met[:, 1:].mean(axis=1), 1.0)

        return shortfall

    def _reaches(self, sizes: Floats) -> bool:
        return bool(self._shortfall(self._averaging.shares(sizes[None]))[0] <= 0)

    def _goal_error(self, design: PlannedDesign) -> float:
        relative = self.goal.kind == "relative" and design.relative_error is not None
        return design.relative_error or 0.0 if relative else design.absolute_error


def _estimate(values: Floats | None) -> float | None:
    return None if values is None else float(values[0])


def _with_limits(values: Floats | None) -> tuple[float | None, float | None, float | None]:
    if values is None or len(values) == 1:
        return _estimate(values), None, None
    lower, upper = limits(values[0], values[1:])
    return float(values[0]), float(lower), float(upper)
