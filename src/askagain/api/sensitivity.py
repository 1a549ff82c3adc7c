"""Does the advice depend on the model? The families that suit an outcome, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askagain import progress
from askagain.api.analysis import Analysis, Settings
from askagain.api.families import Hurdle, Ordinal, analyse
from askagain.api.planning import PlanOptions, make_plan
from askagain.api.serialise import as_json
from askagain.errors import AskAgainError
from askagain.planning.order import chances_of_order, errors_of, marginal_values
from askagain.planning.pilot import Pilot, read_pilot
from askagain.planning.records import Channel, FamilyAdvice, PlannedDesign
from askagain.reporting import sensitivity as wording
from askagain.reporting.blocks import Block, Result
from askagain.tables import ScoredTable, role_of
from askagain.variance.records import Component

LEAST_ZEROS = 0.1  # of the rows, for a hurdle to suit
# Advice counts as the same until following one family costs this much under another.
MOST_REGRET = 0.1  # extra error of a design
LEAST_VALUE = 0.8  # of a next level, against the best one's


@dataclass(frozen=True, repr=False)
class Sensitivity(Result):
    fits: tuple[FamilyAdvice, ...]  # the Gaussian first
    depends_on_model: bool | None  # None if only one family could be fitted
    verdict: str
    channels: tuple[Channel, ...]  # if there is a hurdle
    channel_verdict: str | None
    notes: tuple[str, ...]

    def blocks(self) -> list[Block]:
        blocks = wording.sensitivity_blocks(self.fits, self.channels)
        return [*blocks, *filter(None, [self.channel_verdict]), self.verdict]

    def to_dict(self) -> dict[str, Any]:
        fits = [as_json(fit) | {"best": as_json(fit.best)} for fit in self.fits]
        return {**as_json(self), "fits": fits}


def check_sensitivity(table: ScoredTable, settings: Settings, fitted: Analysis) -> Sensitivity:
    """`fitted` is used again if it is one of the fits."""
    analyses, notes, families = [], [], _suited(table)
    if table.absent is not None and fitted.table.absent is None:
        notes.append(wording.absent_counted(table.absent))
    for done, family in enumerate(families):
        progress.report("Families fitted", done, len(families))
        wanted = replace(settings, family=family, intervals="auto")
        try:
            analysis = fitted if (fitted.settings == wanted and fitted.table is table) else analyse(table, wanted)
            if not analysis.converged:
                raise AskAgainError("Its fit did not converge.")
            analyses.append(analysis)
            if isinstance(analysis, Ordinal) and family != settings.family:
                notes += analysis.misfits
        except AskAgainError as error:
            if family == "gaussian":
                raise
            notes.append(f"The sensitivity check leaves out the {family} family. {error}")
    pilots = [read_pilot(analysis.for_planning(), role_of, settings.seed) for analysis in analyses]
    plans = [make_plan(pilot, PlanOptions()) for pilot in pilots]
    rivals = [plan.designs[0] for plan in plans]
    fits = tuple(
        _advice(analysis, pilot, plan.designs[0], plan.frontier, rivals)
        for analysis, pilot, plan in zip(analyses, pilots, plans, strict=True)
    )
    progress.report("Families fitted", len(families), len(families))
    good_buys = [
        name
        for name in fits[0].order
        if all(fit.marginal_values[name] >= LEAST_VALUE * fit.marginal_values[fit.order[0]] for fit in fits)
    ]
    same_buy = all(fit.order[0] in good_buys for fit in fits)
    same_design = max(fit.regret for fit in fits) <= MOST_REGRET
    channels = next((_channels(analysis) for analysis in analyses if isinstance(analysis, Hurdle)), ())
    return Sensitivity(
        fits=fits,
        depends_on_model=not (same_buy and same_design) if len(fits) > 1 else None,
        verdict=wording.verdict(fits, good_buys if same_buy else [], same_design),
        channels=channels,
        channel_verdict=wording.channel_verdict(channels, role_of(table.outcome)) if channels else None,
        notes=tuple(notes),
    )


def _suited(table: ScoredTable) -> list[str]:
    values = table.values
    is_zero = values == (table.absent or 0.0)
    if np.all((values == 0) | (values == 1)):
        return ["gaussian", "binomial"]
    has_hurdle = is_zero.mean() >= LEAST_ZEROS and len(np.unique(values[~is_zero])) > 1
    return ["gaussian", "ordinal", *["hurdle"] * bool(has_hurdle)]


def _advice(
    analysis: Analysis,
    pilot: Pilot,
    best: PlannedDesign,
    frontier: tuple[PlannedDesign, ...],
    rivals: Sequence[PlannedDesign],
) -> FamilyAdvice:
    def error(design: PlannedDesign) -> float:
        return float(errors_of(pilot, np.array(list(design.sizes.values()), dtype=float))[0])

    assert pilot.today is not None  # it comes from a fit
    values = marginal_values(pilot, pilot.today)
    order = tuple(sorted(values, key=lambda name: -float(f"{values[name][0]:.9g}")))
    return FamilyAdvice(
        analysis.settings.family,
        {component.term: component.observed.share for component in analysis.components},
        {name: float(values[name][0]) for name in order},
        order,
        *chances_of_order(np.array([values[name][1:] for name in order])),
        best=best,
        frontier=frontier,
        regret=max(map(error, rivals)) / error(best) - 1 if error(best) else 0.0,
    )


def _channels(hurdle: Hurdle) -> tuple[Channel, ...]:
    """For the main effects, and the object's interaction with each."""
    design, sizes = hurdle.design, {component.term: component for component in hurdle.nonzero.components}
    simple = {
        design.closure(1 << axis | owner) for axis in range(design.facets.stop) for owner in (0, design.has_object)
    }

    def limits(component: Component) -> tuple[float, float, float]:
        return component.share, component.share_lower or 0.0, component.share_upper or 0.0

    channels = []
    for term, chance in zip(hurdle.model.terms, hurdle.components, strict=False):
        if simple.intersection(term.members):
            size = sizes.get(term.name)
            moves = ("neither", "chance", "size", "both")[bool(chance.lower) + 2 * bool(size and size.lower)]
            channels.append(Channel(term.name, moves, *limits(chance), *(limits(size) if size else (None,) * 3)))
    return tuple(channels)
