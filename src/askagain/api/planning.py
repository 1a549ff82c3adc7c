"""From components and checked options to a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from askagain.api.serialise import as_json
from askagain.errors import AskAgainError, choices
from askagain.planning.costs import Costs
from askagain.planning.pilot import REPEAT, Pilot
from askagain.planning.planner import Planner, default_caps
from askagain.planning.precision import Goal, Kind
from askagain.planning.records import Ceiling, NextLevel, PlannedDesign
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.reporting.plan import plan_blocks
from askagain.reporting.plan_sentences import PlanWriter, caveats
from askagain.reporting.words import counted, money, plural
from askagain.tables.labels import fold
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
class Plan(Charted):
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
        return tuple(self._planner.frontier(first.queries if first.cost is None else first.cost))

    @cached_property
    def next_levels(self) -> tuple[NextLevel, ...]:
        """What one more level of each facet would add to the first design, best value first."""
        return tuple(self._planner.next_levels(self.nearest or self.designs[0]))

    @property
    def advice(self) -> str:
        return self.writer.advice()

    def frontier_place(self) -> str:
        """Today's design beside the first one, in a sentence."""
        return self.writer.frontier_place()

    def charts(self) -> Charts:
        from askagain.reporting.charts.curves import frontier_chart
        from askagain.reporting.charts.rows import next_query_chart

        return {
            "frontier": lambda: frontier_chart(self.frontier, self.writer),
            **(
                {"next_query": lambda: next_query_chart(self.next_levels, self.writer.nouns)}
                if self.next_levels
                else {}
            ),
        }

    def blocks(self) -> list[Block]:
        return plan_blocks(self.writer, self.frontier, self.next_levels)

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

    @property
    def writer(self) -> PlanWriter:
        return PlanWriter(
            self._planner, self.designs, self.today, self.ceiling, self.nearest, self.budget, self._models
        )


def make_plan(pilot: Pilot, options: PlanOptions, notes: Sequence[str] = ()) -> Plan:
    if not pilot.variances[0].any() and not (pilot.signal is not None and pilot.signal[0]):
        raise AskAgainError("Every variance is zero, so there is nothing to plan. Choose an --outcome that varies.")
    if (
        pilot.estimated
        and not pilot.ranks_objects
        and not pilot.variances[0, [c.of_score for c in pilot.components]].any()
    ):
        raise AskAgainError(
            f"This {pilot.object} has the same outcome in every answer, so the data cannot say how precise any design "
            "would be. Plan from all of them together, without --focus or --where."
        )
    planner = _planner(pilot, options)
    budget = options.budget
    if budget is None and pilot.today is not None and not (options.designs or planner.goal.is_set):
        # Fixed facets may have been set above today's sizes.
        budget = max(float(planner.costs.total(pilot.today)) * min(pilot.unevenness, 1.0), planner.least_cost)
    asked = [planner.describe(_sizes(design, planner), "asked") for design in options.designs]
    designs = asked or planner.recommend(budget)
    if budget is not None and not designs:
        least = money(planner.least_cost) if planner.priced else counted(round(planner.least_cost), "query")
        raise AskAgainError(f"--budget {budget:g} buys nothing: the smallest design takes {least}. Raise it.")
    nearest = None if designs else planner.nearest()
    return Plan(
        designs=tuple(designs),
        today=None if pilot.today is None else planner.describe(pilot.today, "today"),
        ceiling=None if designs else planner.ceiling(),
        nearest=nearest,
        budget=budget,
        notes=(*notes, *pilot.notes, *caveats(planner, nearest or designs[0])),
        _planner=planner,
        _models=tuple(sorted(options.model_prices, key=lambda name: options.model_prices[name])),
    )


def _planner(pilot: Pilot, options: PlanOptions) -> Planner:
    for name, size in [*options.caps.items(), *options.universes.items()]:
        _check_estimable(pilot, name, size)
    for name, size in options.universes.items():
        if size < (seen := pilot.facet(name).levels or 1):
            raise AskAgainError(
                f"--universe {name}={size} is fewer than the {seen} in the data. "
                f"If only {size} will matter, write --fixed {name} --max {name}={size}."
            )
    caps = default_caps(pilot)
    for name in options.fixed:
        asked = options.designs[0].get(name, pilot.facet(name).size or 1) if options.designs else None
        if held := asked or pilot.facet(name).levels:
            caps[name] = held
    model = next((facet.name for facet in pilot.facets if facet.role == "model"), None)
    prices = list(options.model_prices.values())
    if prices:
        if model is None:
            raise AskAgainError("--price gives a price for each model, but this design has no model. Give one price.")
        unpriced = [name for name in pilot.facet(model).labels if fold(name) not in map(fold, options.model_prices)]
        unknown = [name for name in options.model_prices if fold(name) not in map(fold, pilot.facet(model).labels)]
        if unpriced and unknown:
            raise AskAgainError(f"--price: the data have no model {unknown[0]!r}. {choices(unknown[0], unpriced)}")
        observed = caps.setdefault(model, len(prices))
        if len(prices) < min(observed, options.caps.get(model, observed)):
            raise AskAgainError(
                f"--price names {len(prices)} of the {observed} models. Price them all, "
                f"or plan for those alone with --max {model}={len(prices)}."
            )
    caps |= options.caps
    caps |= {name: min(size, caps.get(name, size)) for name, size in options.universes.items()}
    for name in options.fixed:
        if name not in caps:
            raise AskAgainError(f"--fixed {name} needs to know how many there are. Add --max {name}=N.")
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
        way_out = "" if pilot.estimated else ', or name the "object" and give its variance'
        raise AskAgainError(
            f"Reliability compares {plural(pilot.object or 'brand')}, and these components are for a single one. "
            f"Plan for a margin of error instead, such as --margin 0.05{way_out}."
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
    return np.array([design.get(facet.name, facet.size or 1) for facet in pilot.facets], dtype=float)


def _check_estimable(pilot: Pilot, name: str, size: int) -> None:
    if size > 1 and not pilot.facet(name).estimable:
        cause = "no question was asked twice" if name == REPEAT else f"the data have one level of {name}"
        raise AskAgainError(
            f"Cannot plan for {name}={size}: {cause}, so its variance is not estimable. "
            f"Keep {name}=1, or collect a study with at least two."
        )
