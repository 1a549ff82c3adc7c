"""From components and checked options to a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from askagain.api.analysis import as_json
from askagain.errors import AskAgainError
from askagain.planning.costs import Costs
from askagain.planning.pilot import Pilot
from askagain.planning.planner import Planner, default_caps
from askagain.planning.precision import Goal, Kind
from askagain.planning.records import Ceiling, NextLevel, PlannedDesign
from askagain.report.blocks import Block, Result
from askagain.report.plan import PlanWriter
from askagain.variance.cells import Floats

DEFAULT_TARGET = 0.8


@dataclass(frozen=True)
class PlanOptions:
    """Facets are named as the pilot names them."""

    designs: Sequence[Mapping[str, int]] = ()
    target: float | None = None
    coefficient: str | None = None
    margin: float | None = None
    budget: float | None = None
    chance: float | None = None
    caps: Mapping[str, int] = field(default_factory=dict)
    fixed: Sequence[str] = ()
    universes: Mapping[str, int] = field(default_factory=dict)
    price: float | None = None
    model_prices: Mapping[str, float] = field(default_factory=dict)
    setup: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """Designs with their precision. The recommended one is first, and there is none for a goal out of reach."""

    designs: tuple[PlannedDesign, ...]
    today: PlannedDesign | None  # the design of the study that was decomposed
    ceiling: Ceiling | None  # for a goal out of reach
    nearest: PlannedDesign | None  # for a goal out of reach, a design close to the ceiling
    budget: float | None
    notes: tuple[str, ...]
    _planner: Planner = field(compare=False)
    _models: tuple[str, ...] = field(compare=False)

    @cached_property
    def frontier(self) -> tuple[PlannedDesign, ...]:
        """The best design at each of several budgets around the first design's."""
        first = self.nearest or self.designs[0]
        if not self._planner.can_search:
            return ()
        return tuple(self._planner.frontier(first.queries if first.cost is None else first.cost))

    @cached_property
    def next_levels(self) -> tuple[NextLevel, ...]:
        """What one more level of each facet would add to the first design, best value first."""
        first = self.nearest or self.designs[0]
        return tuple(self._planner.next_levels(np.array(list(first.sizes.values()), dtype=float)))

    @property
    def advice(self) -> str:
        return self._writer().advice()

    def frontier_place(self) -> str:
        """Today's design beside the first one, in a sentence."""
        return self._writer().frontier_place()

    def blocks(self) -> list[Block]:
        return self._writer().blocks(self.frontier, self.next_levels)

    def to_dict(self) -> dict[str, Any]:
        planner = self._planner
        return {
            "designs": as_json(self.designs),
            "advice": self.advice,
            "object": planner.pilot.object,
            "scale": "observed",
            "fixed": list(planner.fixed),
            "universe": dict(planner.universes),
            "other_fixed": list(planner.other_fixed),
            "caps": dict(planner.caps),
            "reachable": self.ceiling is None,
            **{
                name: as_json(getattr(self, name))
                for name in ("ceiling", "nearest", "today", "next_levels", "frontier")
            },
            "notes": list(self.notes),
        }

    def _writer(self) -> PlanWriter:
        return PlanWriter(
            self._planner, self.designs, self.today, self.ceiling, self.nearest, self.budget, self._models
        )


def make_plan(pilot: Pilot, options: PlanOptions, notes: Sequence[str] = ()) -> Plan:
    if not pilot.variances[0].any() and not (pilot.signal is not None and pilot.signal[0]):
        raise AskAgainError("Every variance is zero, so there is nothing to plan. Choose an --outcome that varies.")
    planner = _planner(pilot, options)
    today = None if pilot.today is None else _within_universes(pilot.today, planner)
    budget = options.budget
    if budget is None and today is not None and not (options.designs or planner.goal.is_set):
        budget = float(planner.costs.total(today))

    if options.designs:
        designs = [planner.describe(_sizes(design, planner), "asked") for design in options.designs]
    elif not planner.can_search:
        name = next(name for name in planner.fixed if name not in planner.caps)
        raise AskAgainError(f"--fixed {name} needs to know how many there are. Add --max {name}=N.")
    else:
        designs = _recommend(planner, budget)
    return Plan(
        designs=tuple(designs),
        today=None if today is None else planner.describe(today, "today"),
        ceiling=None if designs else planner.ceiling(),
        nearest=None if designs else planner.describe(planner.nearest(), "nearest"),
        budget=budget,
        notes=(*notes, *pilot.notes),
        _planner=planner,
        _models=tuple(sorted(options.model_prices, key=lambda name: options.model_prices[name])),
    )


def _recommend(planner: Planner, budget: float | None) -> list[PlannedDesign]:
    """The optimum at the estimates, unless it buys one level of a facet on the strength of an estimated zero."""

    def search(floors: Sequence[str] = ()) -> Floats | None:
        return planner.cheapest(floors) if budget is None else planner.best_within(budget, floors)

    best = search()
    if best is None:
        if budget is None:
            return []
        raise AskAgainError(f"--budget {budget:g} buys nothing: the smallest design costs {planner.least_cost:g}.")
    optimum = planner.describe(best, "recommended")
    doubtful = planner.doubtful_zeros
    safer = search(doubtful) if any(optimum.sizes[name] == 1 for name in doubtful) else None
    if safer is None:
        return [optimum]
    return [planner.describe(safer, "recommended"), planner.describe(best, "if zeros hold")]


def _planner(pilot: Pilot, options: PlanOptions) -> Planner:
    for name, size in [*options.caps.items(), *options.universes.items()]:
        _check_estimable(pilot, name, size)
    caps = default_caps(pilot)
    caps |= {facet.name: facet.levels for facet in pilot.facets if facet.name in options.fixed and facet.levels}
    model = next((facet.name for facet in pilot.facets if facet.role == "model"), None)
    prices = list(options.model_prices.values())
    if prices:
        if model is None:
            raise AskAgainError("--price gives a price for each model, but this design has no model. Give one price.")
        observed = caps.setdefault(model, len(prices))
        if len(prices) < min(observed, options.caps.get(model, observed)):
            raise AskAgainError(
                f"--price names {len(prices)} of the {observed} models. Price them all, "
                f"or plan for those alone with --max {model}={len(prices)}."
            )
    caps |= options.caps
    caps |= {name: min(size, caps.get(name, size)) for name, size in options.universes.items()}
    priced = bool(prices) or options.price is not None
    if options.setup and not priced:
        raise AskAgainError("--setup is money, so it needs the --price of a query too.")
    costs = Costs(pilot, prices or [options.price or 1.0], model if prices else None, options.setup)
    return Planner(pilot, _goal(pilot, options), costs, priced, caps, options.fixed, options.universes)


def _goal(pilot: Pilot, options: PlanOptions) -> Goal:
    target = options.target
    if not (target or options.margin or options.budget or options.designs or pilot.estimated):
        target = DEFAULT_TARGET
    asks_for_g = options.coefficient == "g" or (target and options.coefficient is None)
    if (asks_for_g and pilot.signal is None) or (target and not asks_for_g and not pilot.ranks_objects):
        raise AskAgainError(
            "Reliability compares brands, and these components are for one. Plan for a margin of error instead, "
            "such as --margin 0.05."
        )
    if options.margin and options.margin >= 1 and pilot.in_points:
        raise AskAgainError(
            f"--margin is in the outcome's units: for {options.margin:g} points, write {options.margin / 100:g}."
        )
    if options.chance and not (target or options.margin):
        raise AskAgainError("--chance is the chance of meeting a goal. Add --target or --margin.")
    if options.chance and not pilot.is_uncertain:
        raise AskAgainError(
            "--chance needs to know how uncertain the variances are, and these are taken as exact. "
            "Plan from the data, or from the JSON that decompose prints with intervals."
        )
    by_order = asks_for_g or (pilot.ranks_objects and options.coefficient is None)
    kind: Kind = "relative" if by_order and not options.margin else "absolute"
    return Goal(kind, target, options.margin, options.chance)


def _sizes(design: Mapping[str, int], planner: Planner) -> Floats:
    """A facet that the design leaves out stays as it was observed, or else at 1."""
    pilot = planner.pilot
    for name, size in design.items():
        _check_estimable(pilot, name, size)
        if size > planner.universes.get(name, size):
            raise AskAgainError(f"--design asks for {name}={size}, but --universe has only {planner.universes[name]}.")
    sizes = np.array([design.get(facet.name, facet.size or 1) for facet in pilot.facets], dtype=float)
    return _within_universes(sizes, planner)


def _within_universes(sizes: Floats, planner: Planner) -> Floats:
    return np.minimum(sizes, [planner.universes.get(name, np.inf) for name in planner.pilot.names])


def _check_estimable(pilot: Pilot, name: str, size: int) -> None:
    if size > 1 and not pilot.facets[pilot.names.index(name)].estimable:
        raise AskAgainError(
            f"Cannot plan for {name}={size}: the data have one level of {name}, so its variance is not estimable. "
            f"Keep {name}=1, or collect a study with at least two."
        )
