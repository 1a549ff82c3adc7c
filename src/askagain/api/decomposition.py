"""The result of `decompose`."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from askagain.api.analysis import Analysis
from askagain.api.planning import Plan, PlanOptions, make_plan
from askagain.api.serialise import as_json
from askagain.planning.pilot import read_pilot
from askagain.reporting import decomposition as report
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.reporting.families import family_blocks
from askagain.reporting.vocabulary import Vocabulary
from askagain.tables import ScoredTable, role_of
from askagain.variance.records import Category, Component, DesignSummary, Effect, Mean, Score
from askagain.variance.summary import within_cell_variance

if TYPE_CHECKING:
    from askagain.api.sensitivity import Sensitivity


@dataclass(frozen=True, repr=False)
class Decomposition(Charted):
    """Variance components, and what follows from them for each object.

    Scores, effects and the single-object results are computed when first used. With `intervals="none"`
    they are left out of the printed result and of `to_dict()`.
    """

    object: str | None
    outcome: str
    family: str
    reml_criterion: float | None  # None if some term fits the outcome exactly, or under Laplace
    log_likelihood: float | None  # only under Laplace
    components: tuple[Component, ...]
    converged: bool
    intervals: str
    failed_refits: int | None  # of the brand bootstrap
    left_out: Mapping[str, int]
    competitors: tuple[str, ...]
    sensitivity: "Sensitivity | None"
    notes: tuple[str, ...]
    _analysis: Analysis = field(compare=False)
    _contrast: Analysis | None = field(compare=False)

    @property
    def design(self) -> DesignSummary:
        return self._analysis.summary

    @property
    def categories(self) -> tuple[Category, ...]:
        """Of a latent fit, lowest first, with their thresholds. A hurdle's are zero and not zero."""
        return self._analysis.categories

    @property
    def nonzero_components(self) -> tuple[Component, ...]:
        """Of a hurdle's second part, in the outcome's units."""
        return self._analysis.nonzero.components if self._analysis.nonzero else ()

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
        stored = self._analysis.for_planning()
        if self._contrast:
            contrast = {**as_json(self.contrast), "competitors": list(self.competitors)}
            stored["single"] = {"contrast": contrast | self._contrast.fit_as_dict()}
        return stored

    def to_dict(self) -> dict[str, Any]:
        planning = self.for_planning()
        result = {
            "object": self.object,
            "outcome": self.outcome,
            "family": self.family,
            "reml_criterion": self.reml_criterion,
            "components": planning["components"],
            "within_cell_variance": self.within_cell_variance,
            "description": self.description,
            "scale": "observed" if self.family == "gaussian" else "latent",
            "converged": self.converged,
            "intervals": self.intervals,
            "failed_refits": self.failed_refits,
            "left_out": dict(self.left_out),
            "notes": list(self.notes),
        }
        if self.family != "gaussian":
            result |= {"log_likelihood": self.log_likelihood, "categories": as_json(self.categories)}
        if part := self._analysis.nonzero:
            result |= {"nonzero_components": as_json(part.components), "nonzero_reml_criterion": part.criterion}
        if self.sensitivity:
            result["sensitivity"] = self.sensitivity.to_dict()
        if self.intervals != "none" and self.design.objects > 1:
            result |= {"scores": as_json(self.scores), "language_effects": as_json(self.language_effects)}
        result |= planning
        if self.intervals != "none" and self.design.objects == 1:
            place = self._same_budget
            frontier = place and {"today": as_json(place.today), "best": as_json(place.designs[0])}
            single = {"name": self._name, **as_json(self.mean), "frontier": frontier, "contrast": None}
            result["single"] = single | planning.get("single", {})
        return result

    @property
    def table(self) -> ScoredTable:
        """The rows that were fitted."""
        return self._analysis.table

    @property
    def every_score(self) -> tuple[Score, ...]:
        """`scores`, or for one object its mean."""
        if self.scores:
            return self.scores
        name, limits = self._name or "all answers", {k: v for k, v in vars(self.mean).items() if k != "mean"}
        level, ranks = self.mean.mean, dict.fromkeys(("rank", "best_rank", "worst_rank"), 1)
        return (Score(name, None, self.design.rows, level, level, shrunken=level, **limits, **ranks),)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        role, units = role_of(self.outcome), report.units_for(self.design, [s.standard_error for s in self.every_score])
        measure = {"mentioned": "visibility", "sentiment": "sentiment", "rank": "rank"}.get(role or "", self.outcome)
        noun = (self.object and (role_of(self.object) or self.object)) or "brand"
        return Vocabulary(self.design, self.object, noun, measure, units, self.table.absent)

    def charts(self) -> Charts:
        from askagain.reporting.charts.language_map import language_chart
        from askagain.reporting.charts.rows import scores_chart, variance_chart

        words, effects = self.vocabulary, self.language_effects
        return {
            "variance": lambda: variance_chart(self.components, words),
            "scores": lambda: scores_chart(self.every_score, words),
            **({"languages": lambda: language_chart(effects, self.scores, words)} if effects else {}),
        }

    def blocks(self) -> list[Block]:
        checked = self.sensitivity.blocks() if self.sensitivity else []
        return [self.description, *self._fit_blocks(), *self._score_blocks(), *checked]

    def _fit_blocks(self) -> list[Block]:
        if self.family == "gaussian":
            title = f"Where the variance of {self.outcome} comes from"
            blocks = report.component_blocks(title, self.components, self.within_cell_variance, self.design.answer)
        else:
            parts = self.components, self.categories, self.nonzero_components
            blocks = family_blocks(self.family, *parts, self.outcome, self._analysis.table.absent)
        fitted = "" if self.reml_criterion is None else f"REML criterion {self.reml_criterion:.4f}. "
        fitted += "" if self.log_likelihood is None else f"Laplace log-likelihood {self.log_likelihood:.4f}. "
        if self.failed_refits is not None:
            fitted += (
                f"The intervals redraw only the {self.object}, so they hold for these facet levels alone; "
                f"{self.failed_refits:,} of {self._analysis.settings.resamples:,} refits failed."
            )
        return [*blocks, fitted.strip()] if fitted else blocks

    def _score_blocks(self) -> list[Block]:
        design, absent = self.design, self._analysis.table.absent
        if self.intervals == "none":
            return []
        if design.objects > 1 and self.object:
            counted = f"absent counts as {absent:g}" if absent else "only where there is a rank"
            aside = f" (lower is better, and {counted})" * (role_of(self.outcome) == "rank")
            blocks = report.score_blocks(self.scores, self.object, design, aside)
            return blocks + report.effect_blocks(self.language_effects, self.object, design)
        blocks = [report.mean_sentence(self._name, self.outcome, self.mean, design)]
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
