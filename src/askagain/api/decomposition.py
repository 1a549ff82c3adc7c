"""The result of `decompose`."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from askagain.api.analysis import Analysis
from askagain.api.planning import Plan, PlanOptions, make_plan
from askagain.api.serialise import as_json
from askagain.planning.pilot import read_pilot
from askagain.reporting import decomposition as report
from askagain.reporting.blocks import Block, Result
from askagain.tables import role_of
from askagain.variance.records import Component, DesignSummary, Effect, Mean, Score
from askagain.variance.summary import summarise_design, within_cell_variance


@dataclass(frozen=True, repr=False)
class Decomposition(Result):
    """Variance components, and what follows from them for each object.

    Scores, effects and the single-object results are computed when first used. With `intervals="none"`
    they are left out of the printed result and of `to_dict()`.
    """

    object: str | None
    outcome: str
    reml_criterion: float | None  # None if some term fits the outcome exactly
    components: tuple[Component, ...]
    converged: bool
    intervals: str
    failed_refits: int | None  # of the brand bootstrap
    left_out: Mapping[str, int]
    competitors: tuple[str, ...]
    notes: tuple[str, ...]
    _analysis: Analysis = field(compare=False)
    _contrast: Analysis | None = field(compare=False)

    @cached_property
    def design(self) -> DesignSummary:
        return summarise_design(self._analysis.design)

    @property
    def description(self) -> str:
        """The design, in one sentence."""
        return report.describe_design(self.design, self.object, self.components)

    @property
    def within_cell_variance(self) -> float | None:
        """The mean variance among a cell's repeats, which needs no model. None without repeats."""
        return within_cell_variance(self._analysis.design)

    @property
    def scores(self) -> tuple[Score, ...]:
        """Each object's score, shrunken estimate and plausible ranks, best first. Empty for one object."""
        return self._analysis.scores

    @property
    def language_effects(self) -> tuple[Effect, ...]:
        """How each object's score shifts with the language: the bilingual penalty."""
        return self._analysis.language_effects

    @property
    def mean(self) -> Mean:
        """The overall mean, which for one object is its score."""
        return self._analysis.mean

    @property
    def contrast(self) -> Mean | None:
        """For one object, its mean less its competitors' on the same questions."""
        if self._contrast is None:
            return None
        gap = self._contrast.mean
        # With two models, a t interval can reach past any gap that a 0/1 outcome can have.
        is_rate = self.design.binary and bool(np.abs(self._contrast.table.values).max() <= 1)
        return Mean(*np.clip(astuple(gap), -1, 1).tolist()) if is_rate else gap

    def for_planning(self) -> dict[str, Any]:
        """The part of `to_dict()` that `plan` reads."""
        stored = {"object": self.object, "design": as_json(self.design), **self._analysis.fit_as_dict()}
        if self._contrast:
            contrast = {**as_json(self.contrast), "competitors": list(self.competitors)}
            stored["single"] = {"contrast": contrast | self._contrast.fit_as_dict()}
        return stored

    def to_dict(self) -> dict[str, Any]:
        planning = self.for_planning()
        result = {
            "object": self.object,
            "outcome": self.outcome,
            "reml_criterion": self.reml_criterion,
            "components": planning["components"],
            "within_cell_variance": self.within_cell_variance,
            "description": self.description,
            "scale": "observed",
            "converged": self.converged,
            "intervals": self.intervals,
            "failed_refits": self.failed_refits,
            "left_out": dict(self.left_out),
            "notes": list(self.notes),
        }
        if self.intervals != "none" and self.design.objects > 1:
            result |= {"scores": as_json(self.scores), "language_effects": as_json(self.language_effects)}
        result |= planning
        if self.intervals != "none" and self.design.objects == 1:
            place = self._same_budget
            frontier = place and {"today": as_json(place.today), "best": as_json(place.designs[0])}
            single = {"name": self._name, **as_json(self.mean), "frontier": frontier, "contrast": None}
            result["single"] = single | planning.get("single", {})
        return result

    def blocks(self) -> list[Block]:
        design = self.design
        blocks: list[Block] = [self.description]
        blocks += report.component_blocks(self.components, self.outcome, self.within_cell_variance, design.answer)
        fitted = "" if self.reml_criterion is None else f"REML criterion {self.reml_criterion:.4f}. "
        if self.failed_refits is not None:
            fitted += (
                f"The intervals redraw only the {self.object}, so they hold for these facet levels alone; "
                f"{self.failed_refits:,} of {self._analysis.settings.resamples:,} refits failed."
            )
        blocks += [fitted.strip()] if fitted else []
        if self.intervals == "none":
            return blocks
        if design.objects > 1 and self.object:
            blocks += report.score_blocks(self.scores, self.object, design, role_of(self.outcome) == "rank")
            return blocks + report.effect_blocks(self.language_effects, self.object, design)
        blocks.append(report.mean_sentence(self._name, self.outcome, self.mean, design))
        if self.contrast:
            blocks.append(report.contrast_sentence(self.contrast, self.competitors, design))
        return [*blocks, self._same_budget.frontier_place()] if self._same_budget else blocks

    @property
    def _name(self) -> str | None:
        labels = self._analysis.table.object
        return labels.levels[0] if labels else None

    @cached_property
    def _same_budget(self) -> Plan | None:
        if not self._analysis.variances.any():
            return None
        pilot = read_pilot(self.for_planning(), role_of, self._analysis.settings.seed)
        return make_plan(pilot, PlanOptions())
