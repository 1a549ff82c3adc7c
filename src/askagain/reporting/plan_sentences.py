"""A plan in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from askagain.planning.pilot import Pilot
from askagain.planning.planner import Planner
from askagain.planning.records import Ceiling, PlannedDesign
from askagain.reporting.words import Units, chance, counted, listed, money, plural

_GOOD_CHANCE = 0.8


def caveats(planner: Planner, design: PlannedDesign) -> list[str]:
    """What the plan takes for granted."""
    pilot, notes = planner.pilot, []
    if single := [facet.name for facet in pilot.facets[:-1] if not (facet.estimable or facet.parents)]:
        notes.append(f"The data have {listed('one ' + _noun(pilot, n) for n in single)}, and the plan covers no other.")
    for facet in pilot.facets:
        if facet.parents and not facet.estimable:
            notes.append(f"Each {listed(facet.parents)} has one {facet.name}, so the plan buys them together.")
    if pilot.unevenness != 1:
        notes.append(f'The study is uneven, with {pilot.queries:,} queries. "Today" is the nearest even design.')
    if pilot.filled < 0.9:
        notes.append(
            f"On average a {pilot.object} has a value in {pilot.filled:.0%} of answers. The plan counts only those, "
            f"so expect to ask {1 / pilot.filled:.1f} times as often, and more for a rare one."
        )
    if pilot.ranks_objects and (alike := pilot.without_interaction):
        notes.append(
            f"There is no term for {' or '.join(f'{pilot.object}:{name}' for name in alike)}, so the plan assumes that "
            f"the order of the {plural(pilot.object or '')} is the same for all {_plurals(pilot, alike)}."
        )
    if planner.unlimited:
        notes.append(
            f"These components do not say how many {_plurals(pilot, planner.unlimited)} there are to choose from. "
            f"Set a limit with --max {','.join(f'{name}=N' for name in planner.unlimited)}."
        )
    listed_facets = [*planner.fixed, *planner.universes]
    for name in listed_facets:
        if sampled := [parent for parent in pilot.facet(name).parents if parent not in listed_facets]:
            notes.append(
                f"New {_plurals(pilot, sampled)} would bring new {_plurals(pilot, [name])}, so those still count as "
                f"a sample. If only these {_plurals(pilot, sampled)} matter, add --fixed {','.join(sampled)}."
            )
    if design.proven is False:
        notes.append(
            "The search stopped at its limit, so a slightly better design may exist. Caps (--max) make it shorter."
        )
    return notes


@dataclass(frozen=True)
class PlanWriter:
    planner: Planner
    designs: Sequence[PlannedDesign]
    today: PlannedDesign | None
    ceiling: Ceiling | None
    nearest: PlannedDesign | None
    budget: float | None
    models: Sequence[str]  # cheapest first, if each has its price

    def advice(self) -> str:
        """One sentence or two."""
        if self.ceiling:
            return self._out_of_reach(self.ceiling)
        design = self._first
        if design.why == "asked":
            passing = [design for design in self.designs if design.meets_target]
            if passing:
                design, best = min(passing, key=lambda one: one.cost or one.queries), f"cheapest to reach {self.target}"
            else:
                design, best = min(self.designs, key=self.planner.goal_error), "most precise"
            opening = f"Of these designs, the {best} is" if len(self.designs) > 1 else "With"
            sentence = f"{opening} {self.order(design)}{':' if len(self.designs) > 1 else ','} expect"
        elif self._reliability(design) == 0:
            return (
                f"These components show no {self._signal} beyond noise, so every reliability is estimated at 0. "
                f"To give a real one the best chance of showing, run {self.order(design)}, "
                f"for a margin of error of {self.margin(design.margin)}."
            )
        else:
            sentence = f"Run {self.order(design)} to get"
        short = f", which misses the target of {self.target}" if design.meets_target is False else ""
        return f"{sentence} {self._outcome(design)}{short}. {self._afterword(design)}".strip()

    def frontier_place(self) -> str:
        """For one object: today's design beside the best one of the same size."""
        best, today = self._first, self.today or self._first
        opening = f"This design, {self.order(today)}, gives {self._outcome(today)}"
        if best.margin >= 0.99 * today.margin:
            place = f"{opening}, and is on the frontier: no other split of those queries does much better."
        else:
            place = f"{opening}. On the frontier, {self.order(best)} would give {self.margin(best.margin)}."
        return f"{place} Unlike the intervals above, margins take the variances as known."

    def legend(self) -> str:
        pilot, parts = self._pilot, []
        if self._first.phi is not None:
            objects = plural(pilot.object or "")
            parts.append(f"g is the reliability of the order of the {objects} and phi that of their scores,")
        elif self._first.g is not None:
            parts.append("g is the reliability of the gap to competitors,")
        parts += ["from 0 (all noise) to 1."] * bool(parts)
        unit = ", in points (a point is 0.01)" if pilot.in_points else ""
        parts.append(f"The margin is the 95% margin of error of a score{unit}, and the errors are variances.")
        parts.append("All are on the observed scale.")
        parts.append("Ranges are 95% intervals." if pilot.is_uncertain else "The components are taken as exact.")
        return " ".join(parts)

    def readings(self) -> str:
        planner, design, pilot = self.planner, self._first, self._pilot
        chosen = [*planner.fixed, *planner.universes]
        names = planner.other_fixed or chosen
        if not names:
            return ""

        def these(name: str) -> str:
            size = planner.universes.get(name, design.sizes[name])
            which = "a list of" if name in planner.universes else "this" if size == 1 else "these"
            return f"{which} {self._levels(name, size)}".replace("this 1 ", "this one ")

        sampled, fixed = self._value(design, other=bool(chosen)), self._value(design, other=not chosen)
        measure = "margin of error" if self._reliability(design) is None else "reliability"
        used = "the second" if chosen else f"the first; --fixed {','.join(names)} plans for the second"
        return (
            f"Two readings of the first design: if the result must hold for any "
            f"{listed(_noun(pilot, name) for name in names)}, its {measure} is {sampled}. "
            f"If it need only hold for {listed(map(these, names))}, it is {fixed}. This plan uses {used}."
        )

    def zeros(self) -> str:
        def single(design: PlannedDesign) -> list[str]:
            return [name for name in self.planner.doubtful_zeros if design.sizes[name] == 1]

        left = single(self._first)
        guarded = [n for bet in self.designs if bet.why == "if zeros hold" for n in single(bet) if n not in left]
        if not (left or guarded):
            return ""
        text = (
            f"The variance that more {_plurals(self._pilot, guarded + left)} would average out was estimated at "
            "or near zero, which may be wrong."
        )
        if guarded:
            kept = listed(f"two {_plurals(self._pilot, [name])}" for name in guarded)
            text += f" So the recommended design keeps at least {kept};"
            text += ' the design marked "if zeros hold" bets on the zero.'
        if left:
            text += f" The first design bets on it with {listed('one ' + _noun(self._pilot, name) for name in left)}."
        return text

    def ways_out(self) -> str:
        """Of a ceiling."""
        ceiling = self.ceiling
        if not (ceiling and ceiling.facet):
            return ""
        name, nouns = ceiling.facet, _plurals(self._pilot, [ceiling.facet])
        if not self._pilot.facet(name).estimable:
            return f"To learn what more {nouns} would give, collect a study with at least two."
        if needed := ceiling.levels_needed:
            text = f"The target needs at least {self._levels(name, needed)} (--max {name}={needed})."
        else:
            text = f"More {nouns} would help most, but would not be enough alone."
        return text + f" If only these {nouns} matter to you, add --fixed {name}." * ceiling.reachable_if_fixed

    @property
    def units(self) -> Units:
        return Units(self._pilot.in_points, self._first.margin)

    @property
    def nouns(self) -> dict[str, str]:
        return {facet.name: _noun(self._pilot, facet.name) for facet in self._pilot.facets}

    @property
    def target(self) -> str:
        goal = self.planner.goal
        if goal.margin:
            return f"±{goal.margin * (100 if self._pilot.in_points else 1):g}{self.units.name}".replace(
                "±1 points", "±1 point"
            )
        return f"{goal.reliability:.15g}"

    def coefficient(self, value: float, least_digits: int = 2) -> str:
        """With enough digits not to round across the target, or up to 1."""
        marks = [mark for mark in (self.planner.goal.reliability, 1.0) if mark]
        for digits in range(least_digits, 13):
            if all((round(value, digits) < mark) == (value < mark - 1e-12) for mark in marks):
                break
        return f"{value:.{digits}f}"

    @property
    def _pilot(self) -> Pilot:
        return self.planner.pilot

    @property
    def _first(self) -> PlannedDesign:
        return self.nearest or self.designs[0]

    @property
    def _signal(self) -> str:
        pilot = self._pilot
        return f"difference between {plural(pilot.object or '')}" if pilot.ranks_objects else "gap to competitors"

    def _afterword(self, design: PlannedDesign) -> str:
        if design.chance is not None:
            text = "Given what the data leave uncertain, its chance of truly meeting the target is"
            is_open = design.why == "recommended" and not (self.planner.goal.chance or self.budget)
            odds = self._better_odds() if is_open and design.chance < _GOOD_CHANCE else ""
            return f"{text} {chance(design.chance)}{odds}."
        if self.budget and (design.cost or design.queries) < self.budget / 2:
            return "Within the caps, the rest of the budget would buy nothing more."
        if self.today and design.why == "recommended":
            measure = "margin of error" if self._reliability(design) is None else "reliability"
            size = counted(self.today.queries, "query")
            text = f"Today's design has a {measure} of {self._value(self.today)} from {size}"
            if self.planner.goal.kind == "relative" and design.g_lower is not None:
                text += f", and the new one's could truly be from {design.g_lower:.2f} to {design.g_upper:.2f}"
            return text + "."
        return ""

    def _better_odds(self) -> str:
        ceiling = self.planner.ceiling()
        if (ceiling.chance or 0) > _GOOD_CHANCE + 0.02:
            return f" (add --chance {_GOOD_CHANCE} to plan for better odds)"
        cause = f" without more {_plurals(self._pilot, [ceiling.facet])}" if ceiling.facet else ""
        return f"; even the largest design has only {chance(ceiling.chance or 0)}{cause}"

    def _out_of_reach(self, ceiling: Ceiling) -> str:
        goal = self.planner.goal
        if goal.reliability and ceiling.value == 0:
            return (
                f"No design reaches {self.target}: the ceiling is 0, because these components show no "
                f"{self._signal} to measure. Plan for a margin of error instead, with --margin."
            )
        top = self.coefficient(ceiling.value) if goal.reliability else self.margin(ceiling.value)
        passes = ceiling.value > goal.reliability + 1e-9 if goal.reliability else ceiling.value < (goal.margin or 0)
        if passes and goal.chance and ceiling.chance is not None:
            text = f"with a chance of {goal.chance * 100:g}%: the ceiling on that chance is {chance(ceiling.chance)}"
            text = f"No design reaches {self.target} {text}"
        else:
            text = f"No design{' of a practical size' * passes} reaches {self.target}: "
            text += f"the ceiling{' on precision' * bool(goal.margin)} is {top}"
        if ceiling.facet and ceiling.cap:
            text += f", set by having only {self._levels(ceiling.facet, ceiling.cap)}"
        return f"{text}. Short of that, run {self.order(self._first)} to get {self._outcome(self._first)}."

    def _levels(self, name: str, size: int) -> str:
        parents = [_noun(self._pilot, parent) for parent in self._pilot.facet(name).parents]
        return counted(size, _noun(self._pilot, name)) + f" in each {listed(parents)}" * bool(parents)

    def order(self, design: PlannedDesign, times: str = " x ") -> str:
        pilot, parts = self._pilot, []
        for facet in pilot.facets:
            size = design.sizes[facet.name]
            is_named = facet.role == "model" and size <= len(self.models)
            parts.append(self._levels(facet.name, size) + f" ({listed(self.models[:size])})" * is_named)
        total = counted(design.queries, "query")
        if pilot.for_each_object:
            total += f" for each {pilot.object}"
        elif pilot.calls > 1:
            total += f" in all for {counted(*pilot.called_for)}"
        cost = "" if design.cost is None else f", costing {money(design.cost)}"
        return f"{times.join(parts)} ({total}{cost})"

    def margin(self, margin: float) -> str:
        return f"±{self.units.number(margin)}{self.units.name}"

    def _reliability(self, design: PlannedDesign, other: bool = False) -> float | None:
        if self.planner.goal.kind == "relative":
            return design.other_g if other else design.g
        return None if self.planner.goal.margin else design.other_phi if other else design.phi

    def _value(self, design: PlannedDesign, other: bool = False) -> str:
        reliability = self._reliability(design, other)
        if reliability is None:
            return self.margin(design.other_margin if other else design.margin)
        return self.coefficient(reliability)

    def _outcome(self, design: PlannedDesign) -> str:
        pilot, reliability = self._pilot, self._reliability(design)
        margin = f"a margin of error of {self.margin(design.margin)}"
        if reliability is None:
            return margin
        verb = "ranking" if self.planner.goal.kind == "relative" else "scoring"
        purpose = f"{verb} {plural(pilot.object or '')}" if pilot.ranks_objects else "the gap to competitors"
        return f"a reliability of {self.coefficient(reliability)} for {purpose} and {margin}"


def _noun(pilot: Pilot, name: str) -> str:
    """The role, which reads better than a header such as prompt_id, unless two facets share it."""
    role = pilot.facet(name).role
    return role if role and sum(facet.role == role for facet in pilot.facets) == 1 else name


def _plurals(pilot: Pilot, names: Iterable[str]) -> str:
    return listed(plural(_noun(pilot, name)) for name in names)
