"""Chooses designs, and says what each one gives."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from askagain.planning.components import Pilot
from askagain.planning.costs import Costs
from askagain.planning.precision import Averaging, Flags, Goal, Precision
from askagain.planning.records import Ceiling, NextLevel, PlannedDesign
from askagain.planning.search import MOST_LEVELS, Found, Space
from askagain.variance.cells import Floats
from askagain.variance.records import LISTED_ROLES
from askagain.variance.uncertainty import limits


def default_caps(pilot: Pilot) -> dict[str, int]:
    """Prompts and repeats can be made up at will. Languages and models cannot, nor can a facet seen once."""
    return {
        facet.name: facet.levels
        for facet in pilot.facets
        if facet.levels is not None and (facet.role in LISTED_ROLES or not facet.estimable)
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
        listed = [facet for facet in facets if facet.role in LISTED_ROLES]
        return tuple(facet.name for facet in listed or facets)

    def describe(self, sizes: Floats, why: str, proven: bool | None = None) -> PlannedDesign:
        # Today's design is judged on the plan's levels of a fixed facet, of which it may have fewer.
        held = np.maximum(sizes, [self.caps[n] if n in self.fixed else 0 for n in self.pilot.names])
        precision = self._precision(held if why == "today" else sizes, self.fixed, self.universes)
        other = self._precision(sizes, self.other_fixed, {})
        g, g_lower, g_upper = _with_limits(precision.coefficient(sizes, "relative"))
        phi, phi_lower, phi_upper = _with_limits(precision.coefficient(sizes, "absolute"))
        margins = precision.margin(sizes)
        _, margin_lower, margin_upper = _with_limits(margins)
        met = precision.error(sizes, self.goal.kind) <= self.goal.allowed_error(precision) if self.goal.is_set else None
        return PlannedDesign(
            sizes={name: int(size) for name, size in zip(self.pilot.names, sizes, strict=True)},
            queries=self.pilot.calls * prod(map(int, sizes)),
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
            margin_lower=margin_lower,
            margin_upper=margin_upper,
            meets_target=None if met is None else bool(met[0]),
            chance=float(met[1:].mean()) if met is not None and self.pilot.is_uncertain else None,
            other_g=_estimate(other.coefficient(sizes, "relative")),
            other_phi=_estimate(other.coefficient(sizes, "absolute")),
            other_margin=float(other.margin(sizes)[0]),
            why=why,
            proven=proven,
        )

    def recommend(self, budget: float | None) -> list[PlannedDesign]:
        """The optimum for the budget or else the goal. If it bets on an estimated zero, a safer design comes first."""
        best = self._search(budget)
        if best is None:
            return []
        floors = list(self.doubtful_zeros)
        # A budget too small for two levels of each may still pay for some.
        while any(best.sizes[self.pilot.names.index(name)] == 1 for name in floors):
            if safer := self._search(budget, floors):
                return [self._chosen(safer, "recommended"), self._chosen(best, "if zeros hold")]
            floors.pop()
        return [self._chosen(best, "recommended")]

    @property
    def least_cost(self) -> float:
        return float(self.costs.total(self._space().low))

    @cached_property
    def doubtful_zeros(self) -> list[str]:
        """Facets that look harmless only because their own variance was estimated at zero, or as good as."""
        if not self.pilot.estimated:
            return []
        space = self._space()
        relative = self.goal.kind == "relative"
        negligible = self.pilot.variances[0] <= 0.02 * np.quantile(self.pilot.variances, 0.84, axis=0)
        zeros = [
            facets
            for component, is_zero in zip(self.pilot.components, negligible, strict=True)
            if is_zero and (component.of_object if relative else component.of_score)
            for facets in component.averaged_over
        ]
        return [
            facet.name
            for facet, low, high in zip(self.pilot.facets[:-1], space.low, space.high, strict=False)
            if low < high and frozenset([facet.name, *facet.parents]) in zeros
        ]

    @property
    def unlimited(self) -> list[str]:
        """Languages and models whose number is not known, so that a search may ask for more than exist."""
        return [f.name for f in self.pilot.facets if f.role in LISTED_ROLES and f.name not in self.caps]

    def frontier(self, around: float) -> list[PlannedDesign]:
        """The recommended designs for budgets from a sixteenth of `around` to four times it."""
        found = [design for power in range(-4, 3) for design in self.recommend(around * 2.0**power)[:1]]
        return list({tuple(design.sizes.values()): replace(design, why="frontier") for design in found}.values())

    def next_levels(self, before: PlannedDesign) -> list[NextLevel]:
        """Best value first."""
        sizes, steps = np.array(list(before.sizes.values()), dtype=float), []
        for facet, size, one_more in zip(self.pilot.facets, sizes, np.eye(len(sizes)), strict=True):
            if facet.name in self.fixed or size >= self.universes.get(facet.name, np.inf) or not facet.estimable:
                continue
            after = self.describe(sizes + one_more, "")
            reduction = max(self.goal_error(before) - self.goal_error(after), 0.0)
            extra = after.queries - before.queries
            cost = None if after.cost is None or before.cost is None else after.cost - before.cost
            over_cap = bool(size >= self.caps.get(facet.name, np.inf))
            precision = after.g, after.phi, after.margin
            steps.append(NextLevel(facet.name, extra, cost, reduction, reduction / extra, *precision, over_cap))
        return sorted(steps, key=lambda step: -step.error_reduction / (step.extra_cost or step.extra_queries))

    def goal_error(self, design: PlannedDesign) -> float:
        return (design.relative_error or 0.0) if self.goal.kind == "relative" else design.absolute_error

    def ceiling(self) -> Ceiling:
        precision, kind = self._searched, self.goal.kind
        reached = precision.coefficient(self._top, kind) if self.goal.reliability else None
        value = float((precision.margin(self._top) if reached is None else reached)[0])
        chance = float(self._met_at_top[1:].mean()) if self.pilot.is_uncertain else None
        unexplained = Ceiling(value, chance, None, None, None, False)

        def capped_at(name: str, cap: int) -> "Planner":
            return replace(self, caps={**self.caps, name: cap})

        def merit(planner: Planner) -> tuple[float, float]:
            # Where the estimates already meet the goal, what is missing is certainty.
            met = planner._met_at_top.mean() if self._met_at_top[0] else 0.0
            return float(met), -float(precision.error(planner._top, kind)[0])

        most = {name: self.universes.get(name, MOST_LEVELS) for name in self.caps if name not in self.fixed}
        merits = {name: merit(capped_at(name, size)) for name, size in most.items()}
        name = max(merits, key=merits.__getitem__, default=None)
        if name is None or merits[name] <= merit(self) or self.goal.allowed_error(precision)[0] < 0:
            return unexplained
        needed, if_fixed = None, False
        if self.pilot.facet(name).estimable:
            needed = bisect_left(range(most[name]), True, self.caps[name], key=lambda n: capped_at(name, n)._reachable)
            needed = needed if needed < MOST_LEVELS and capped_at(name, needed)._reachable else None
            if_fixed = name != self.pilot.names[-1] and replace(self, fixed=[*self.fixed, name])._reachable
        return Ceiling(value, chance, name, self.caps[name], needed, if_fixed and name not in self.universes)

    def nearest(self) -> PlannedDesign:
        """For a goal out of reach: the cheapest design whose error is within a tenth of the least possible."""
        space, precision, kind = self._space(self.doubtful_zeros), self._searched, self.goal.kind
        least, most = (precision.error(sizes, kind)[0] for sizes in (space.high, space.low))
        # Without a cap the least error is 0, and no design is within a tenth of that.
        allowed, wanted = max(1.1 * least, 1e-3 * most), self.goal.allowed_error(precision)[0]
        if self._met_at_top[0] and least < wanted:
            allowed = min(allowed, wanted)
        found = space.cheapest((allowed + precision.beyond_error(kind)[0]) * (1 + 1e-12)) or Found(space.low, True)
        return self._chosen(self._settled(space, self._most_precise(space, found)), "nearest")

    def _search(self, budget: float | None, floors: Sequence[str] = ()) -> Found | None:
        space = self._space(floors)
        found = self._cheapest(space) if budget is None else space.best_within(budget)
        # A design that ties at the estimates need not have the same chance.
        return self._settled(space, found) if found and (budget or not self.goal.chance) else found

    def _cheapest(self, space: Space) -> Found | None:
        if not self._reachable:
            return None
        weights, allowed = self._searched.weights(self.goal.kind), self.goal.allowed_error(self._searched)
        allowed = np.where(allowed < 0, -1.0, allowed + self._searched.beyond_error(self.goal.kind))
        if self.goal.chance is None:
            found = space.cheapest(allowed[0])
            return found and self._most_precise(space, found)
        # These weights only steer the search, but must be positive wherever a draw is.
        space = replace(space, weights=np.quantile(weights, self.goal.chance, axis=0) + 1e-3 * weights.mean(axis=0))
        return space.cheapest(np.inf, lambda shares: self.goal.is_met(shares @ weights.T <= allowed))

    def _most_precise(self, space: Space, found: Found) -> Found:
        """Among the designs that cost no more."""
        rival = space.best_within(float(self.costs.total(found.sizes)), found.sizes) or found
        return Found(rival.sizes, found.proven)

    def _settled(self, space: Space, found: Found) -> Found:
        """Ties go to the design that is better if the estimates are too low, or else has the smaller margin."""
        weights = self._searched.weights(self.goal.kind if self.pilot.is_uncertain else "absolute")
        cautious = np.quantile(weights, 0.95, axis=0)
        scarce = [name in self.unlimited for name in self.pilot.names]

        def loss(designs: Floats) -> Floats:
            return np.asarray(self._averaging.shares(designs) @ cautious * designs[:, scarce].prod(axis=1))

        return Found(space.among_ties(found.sizes, loss), found.proven)

    def _chosen(self, found: Found, why: str) -> PlannedDesign:
        return self.describe(found.sizes, why, found.proven)

    @cached_property
    def _averaging(self) -> Averaging:
        return Averaging(self.pilot)

    def _precision(self, sizes: Floats, fixed: Collection[str], universes: Mapping[str, int]) -> Precision:
        pairs = zip(self.pilot.names, sizes, strict=True)
        universe = [size if name in fixed else universes.get(name, np.inf) for name, size in pairs]
        return Precision(self.pilot, self._averaging, np.array(universe, dtype=float))

    def _space(self, floors: Collection[str] = ()) -> Space:
        """A fixed facet is not for the search to shrink: that would change the question, not answer it."""
        high = np.minimum(self._top, MOST_LEVELS)
        low = np.where([name in self.fixed for name in self.pilot.names], high, 1.0)
        low[[name in floors for name in self.pilot.names]] = 2
        return Space(low, high, self.costs, self._averaging, self._searched.weights(self.goal.kind)[0])

    @cached_property
    def _top(self) -> Floats:
        return np.array([self.caps.get(name, np.inf) for name in self.pilot.names], dtype=float)

    @cached_property
    def _searched(self) -> Precision:
        return self._precision(self._top, self.fixed, self.universes)

    @cached_property
    def _met_at_top(self) -> Flags:
        """(1 + draws,). A ceiling that designs only approach must be clear of the goal, not equal to it."""
        precision, kind = self._searched, self.goal.kind
        approached = precision.weights(kind) @ (self._averaging.shares(self._top) == 0) > 0
        error: Floats = precision.error(self._top, kind) * (1 + 1e-10 * approached)
        return error <= self.goal.allowed_error(precision)

    @property
    def _reachable(self) -> bool:
        return bool(self.goal.is_met(self._met_at_top))


def _estimate(values: Floats | None) -> float | None:
    return None if values is None else float(values[0])


def _with_limits(values: Floats | None) -> tuple[float | None, float | None, float | None]:
    if values is None or len(values) == 1:
        return _estimate(values), None, None
    lower, upper = limits(values[0], values[1:])
    return float(values[0]), float(lower), float(upper)
