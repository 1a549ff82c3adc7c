"""A plan in words and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askagain.planning.planner import Planner
from askagain.planning.records import Ceiling, NextLevel, PlannedDesign
from askagain.report.blocks import Block, Table
from askagain.report.words import Units, chance, counted, listed, money, plural, significant


@dataclass(frozen=True)
class PlanWriter:
    planner: Planner
    designs: Sequence[PlannedDesign]
    today: PlannedDesign | None
    ceiling: Ceiling | None
    nearest: PlannedDesign | None
    budget: float | None
    models: Sequence[str]  # cheapest first, if each has its price

    def blocks(self, frontier: Sequence[PlannedDesign], next_levels: Sequence[NextLevel]) -> list[Block]:
        shown = [*self.designs, *filter(None, [self.nearest, self.today])]
        blocks: list[Block] = [self._design_table("Designs", shown, limits=True), self._legend()]
        if next_levels:
            blocks.append(self._next_table(next_levels))
        if len(frontier) > 1:
            blocks.append(self._design_table("The frontier: the best design at each budget", frontier))
        return [*blocks, *filter(None, [self._readings(), self._zeros()]), self.advice()]

    def advice(self) -> str:
        if self.ceiling and self.nearest:
            return self._out_of_reach(self.ceiling, self.nearest)
        design = self.designs[0]
        if self._reliability(design) == 0 and design.why == "recommended":
            return (
                f"These components show no {self._signal} beyond noise, so every design's reliability is "
                f"estimated at 0; to give a real one the best chance of showing, run {self._order(design)}, "
                f"for a margin of error of {self._margin(design.margin)}."
            )
        sentence = f"Run {self._order(design)}"
        if design.why == "asked":
            sentence = f"With {self._order(design)}"
        sentence += f"{', expect' if design.why == 'asked' else ' to get'} {self._outcome(design)}"
        if self.today and design.why == "recommended" and not self.planner.goal.is_set:
            sentence += f", against {self._value(self.today)} from today's {self.today.queries:,} queries"
        if design.meets_target is False:
            sentence += f", which is short of {self._target()}"
        if design.chance is not None:
            sentence += f"; given what the data leave uncertain, the chance of truly reaching {self._target()}"
            sentence += f" is {chance(design.chance)}"
            if design.chance < 0.8 and design.why == "recommended" and not (self.planner.goal.chance or self.budget):
                sentence += self._better_odds()
        return sentence + "."

    def _better_odds(self) -> str:
        ceiling = self.planner.ceiling()
        if (ceiling.chance or 0) > 0.85:
            return " (add --chance 0.8 to plan for better odds)"
        cause = f" without more {plural(self._noun(ceiling.facet))}" if ceiling.facet else ""
        return f", and no design passes {chance(ceiling.chance or 0)}{cause}"

    def frontier_place(self) -> str:
        """For one object: today's design beside the best one of the same size."""
        best, today = self.designs[0], self.today or self.designs[0]
        opening = f"This design ({self._order(today)}) gives {self._outcome(today)}"
        if best.margin >= 0.99 * today.margin:
            return f"{opening}, and is on the frontier: no other split of those queries does much better."
        return f"{opening}. On the frontier, {self._order(best)} would give {self._margin(best.margin)}."

    @property
    def _units(self) -> Units:
        return Units(self.planner.pilot.in_points, (self.nearest or self.designs[0]).margin)

    @property
    def _signal(self) -> str:
        pilot = self.planner.pilot
        return f"difference between {plural(pilot.object or '')}" if pilot.ranks_objects else "gap to competitors"

    def _noun(self, name: str) -> str:
        return next(facet.role or facet.name for facet in self.planner.pilot.facets if facet.name == name)

    def _order(self, design: PlannedDesign) -> str:
        pilot = self.planner.pilot
        parts = []
        for facet in pilot.facets:
            size = design.sizes[facet.name]
            part = counted(size, self._noun(facet.name))
            if facet.parents:
                part += f" in each {listed(map(self._noun, facet.parents))}"
            if facet.role == "model" and self.models and size <= len(self.models):
                part += f" ({listed(self.models[:size])})"
            parts.append(part)
        total = counted(design.queries, "query")
        if pilot.objects is None and pilot.object:
            total += f" for each {pilot.object}"
        elif pilot.calls > 1:
            total += f" in all for {counted(pilot.objects or 0, pilot.object or '')}"
        cost = "" if design.cost is None else f", costing {money(design.cost)}"
        return f"{' x '.join(parts)} ({total}{cost})"

    def _margin(self, margin: float) -> str:
        return f"±{self._units.number(margin)}{self._units.name}"

    def _reliability(self, design: PlannedDesign, other: bool = False) -> float | None:
        if self.planner.goal.kind == "relative":
            return design.other_g if other else design.g
        return None if self.planner.goal.margin else design.other_phi if other else design.phi

    def _value(self, design: PlannedDesign, other: bool = False) -> str:
        reliability = self._reliability(design, other)
        if reliability is None:
            return self._margin(design.other_margin if other else design.margin)
        return self._coefficient(reliability)

    def _coefficient(self, value: float) -> str:
        """With enough digits not to round onto the target from below, or up to 1."""
        marks = [mark for mark in (self.planner.goal.reliability, 1.0) if mark and value < mark]
        digits = next((n for n in range(2, 6) if all(round(value, n) < mark for mark in marks)), 6)
        return f"{value:.{digits}f}"

    def _outcome(self, design: PlannedDesign) -> str:
        pilot, reliability = self.planner.pilot, self._reliability(design)
        margin = f"a margin of error of {self._margin(design.margin)}"
        if reliability is None:
            return margin
        if not pilot.ranks_objects:
            purpose = "telling it from its competitors"
        else:
            purpose = f"{'ranking' if self.planner.goal.kind == 'relative' else 'scoring'} {plural(pilot.object or '')}"
        return f"a reliability of {self._coefficient(reliability)} for {purpose} and {margin}"

    def _target(self) -> str:
        goal = self.planner.goal
        return f"{goal.reliability:g}" if goal.reliability else self._margin(goal.margin or 0.0)

    def _out_of_reach(self, ceiling: Ceiling, nearest: PlannedDesign) -> str:
        goal, pilot = self.planner.goal, self.planner.pilot
        if goal.reliability and ceiling.value == 0:
            return (
                f"No design reaches {self._target()}: the ceiling is 0, because these components show no "
                f"{self._signal} to measure. Plan for a margin of error instead, with --margin."
            )
        top = self._coefficient(ceiling.value) if goal.reliability else self._margin(ceiling.value)
        sentence = f"No design reaches {self._target()}"
        if goal.chance and ceiling.chance is not None:
            sentence += f" with a chance of {goal.chance:.0%}: the best chance is {chance(ceiling.chance)}, and"
        else:
            sentence += ":"
        sentence += f" the ceiling is {top}"
        if ceiling.facet and ceiling.cap:
            noun = self._noun(ceiling.facet)
            sentence += f", set by {ceiling.facet}, which stops at {counted(ceiling.cap, noun)}."
            if not next(facet.estimable for facet in pilot.facets if facet.name == ceiling.facet):
                sentence += f" Collect a study with at least two {plural(noun)} to learn what more would give."
            else:
                if ceiling.levels_needed:
                    sentence += f" The target needs at least {counted(ceiling.levels_needed, noun)}"
                    sentence += f" (--max {ceiling.facet}={ceiling.levels_needed})."
                if ceiling.facet != "repeat":
                    sentence += f" If only these {plural(noun)} matter to you, add --fixed {ceiling.facet}."
        else:
            sentence += "."
        return f"{sentence} Otherwise run {self._order(nearest)} to get {self._outcome(nearest)}; more buys little."

    def _readings(self) -> str:
        planner, design = self.planner, self.nearest or self.designs[0]
        chosen = [*planner.fixed, *planner.universes]
        names = planner.other_fixed or chosen
        if not names:
            return ""

        def these(name: str) -> str:
            size = planner.universes.get(name, design.sizes[name])
            noun = self._noun(name)
            return f"this one {noun}" if size == 1 else f"these {counted(size, noun)}"

        sampled, fixed = self._value(design, other=bool(chosen)), self._value(design, other=not chosen)
        measure = "margin of error" if self._reliability(design) is None else "reliability"
        used = "the second" if chosen else f"the first; --fixed {','.join(names)} plans for the second"
        return (
            f"Two readings of the first design: if the result must hold for any {listed(map(self._noun, names))}, "
            f"its {measure} is {sampled}. If it need only hold for {listed(map(these, names))}, it is {fixed}. "
            f"This plan uses {used}."
        )

    def _zeros(self) -> str:
        design = self.nearest or self.designs[0]
        doubtful = self.planner.doubtful_zeros
        single = [name for name in doubtful if design.sizes[name] == 1]
        if single:
            return (
                f"One {listed(map(self._noun, single))} looks enough only because a variance was estimated at "
                "zero, which may be wrong."
            )
        if any(other.why == "if zeros hold" for other in self.designs):
            return (
                f"The variance that more {listed(plural(self._noun(name)) for name in doubtful)} would average "
                "out was estimated at zero, which may be wrong. So the recommended design keeps at least two; "
                'the design marked "if zeros hold" bets on the zero.'
            )
        return ""

    def _legend(self) -> str:
        pilot, design = self.planner.pilot, self.nearest or self.designs[0]
        parts = []
        if design.phi is not None:
            parts.append(
                f"g is the reliability of the order of the {plural(pilot.object or '')} and phi that of their scores, "
                "from 0 (all noise) to 1."
            )
        elif design.g is not None:
            parts.append("g is the reliability of the gap to competitors, from 0 (all noise) to 1.")
        unit = ", in points (a point is 0.01)" if pilot.in_points else ""
        parts.append(f"The margin is the 95% margin of error of a score{unit}. All are on the observed scale.")
        parts.append("Ranges are 95% intervals." if pilot.is_uncertain else "The variances are taken as exact.")
        return " ".join(parts)

    def _design_table(self, title: str, designs: Sequence[PlannedDesign], limits: bool = False) -> Table:
        """Designs go across when their intervals are shown, and down when they are many."""
        records = [self._fields(design, limits) for design in designs]
        if limits and len(designs) <= 4:
            header = ["", *(design.why for design in designs)]
            return Table(title, header, [[name, *(record[name] for record in records)] for name in records[0]])
        return Table(title, list(records[0]), [list(record.values()) for record in records], labels=0)

    def _fields(self, design: PlannedDesign, detailed: bool) -> Mapping[str, str]:
        def coefficient(value: float, lower: float | None, upper: float | None) -> str:
            return f"{value:.3f}" + (f" ({lower:.2f} to {upper:.2f})" if detailed and lower is not None else "")

        units = self._units
        fields = {name: f"{size:,}" for name, size in design.sizes.items()}
        fields["queries"] = f"{design.queries:,}"
        if design.cost is not None:
            fields["cost"] = money(design.cost)
        if design.g is not None:
            fields["g"] = coefficient(design.g, design.g_lower, design.g_upper)
        if design.phi is not None:
            fields["phi"] = coefficient(design.phi, design.phi_lower, design.phi_upper)
        fields["margin"] = f"±{units.number(design.margin)}"
        if detailed and design.margin_lower is not None and design.margin_upper is not None:
            fields["margin"] += f" ({units.span(design.margin_lower, design.margin_upper)})"
        if detailed and design.relative_error is not None:
            fields["relative error"] = significant(design.relative_error)
        if detailed:
            fields["absolute error"] = significant(design.absolute_error)
        if design.chance is not None:
            fields[f"chance of {self._target()}"] = chance(design.chance)
        return fields

    def _next_table(self, next_levels: Sequence[NextLevel]) -> Table:
        first = next_levels[0]
        header = [
            "one more",
            "queries",
            *["cost"] * (first.extra_cost is not None),
            "error removed",
            "per query",
        ]
        rows = [
            [
                step.facet + " (past its cap)" * step.over_cap,
                f"+{step.extra_queries:,}",
                *([] if step.extra_cost is None else [f"+{money(step.extra_cost)}"]),
                significant(step.error_reduction, 3),
                f"{step.reduction_per_query:.2e}" if step.reduction_per_query else "0",
                *([] if step.g is None else [f"{step.g:.3f}"]),
                f"±{self._units.number(step.margin)}",
            ]
            for step in next_levels
        ]
        header += [*["g"] * (first.g is not None), "margin"]
        return Table("What the next queries would add to the first design, best value first", header, rows)
