"""One table, fitted. Whatever is not needed for the estimates is worked out when it is first asked for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any

import numpy as np

from askagain.api.serialise import as_json
from askagain.reporting.words import listed
from askagain.tables import Labels, ScoredTable, role_of
from askagain.variance.bootstrap import bootstrap_objects
from askagain.variance.cells import Cells, Floats, Ints, axes_of
from askagain.variance.design import Factor, read_design
from askagain.variance.fit import Fit, fit_variances
from askagain.variance.pivots import pivots_for
from askagain.variance.records import LISTED_ROLES, Category, Component, DesignSummary, Effect, Mean, Score
from askagain.variance.scores import Scorer
from askagain.variance.summary import summarise_components, summarise_design
from askagain.variance.terms import choose_terms
from askagain.variance.uncertainty import Pivots, Uncertainty

DRAWS = 20_000


@dataclass(frozen=True)
class Settings:
    terms: str | Sequence[Collection[str]]
    nested: Mapping[str, Sequence[str]]
    intervals: str
    resamples: int
    seed: int
    family: str = "gaussian"
    approximation: str = "quadrature"


class Analysis:
    nonzero: "Analysis | None" = None  # a hurdle's second part

    def __init__(self, table: ScoredTable, settings: Settings) -> None:
        self.table, self.settings = table, settings
        facets = [_factor(labels) for labels in table.facets]
        object_, answer = (_factor(labels) if labels else None for labels in (table.object, table.answer))
        self.design = read_design(table.values, object_, facets, answer, settings.nested)
        self.model = choose_terms(self.design, settings.terms)

    @cached_property
    def fit(self) -> Fit:
        return fit_variances(self.design.cells, self.model.masks)

    @cached_property
    def variances(self) -> Floats:
        return self.fit.variances * self.design.scale**2

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def log_likelihood(self) -> float | None:
        return None

    @property
    def categories(self) -> tuple[Category, ...]:
        return ()

    @property
    def criterion(self) -> float | None:
        if self.fit.criterion is None:
            return None
        return self.fit.criterion + 2 * (len(self.table.values) - 1) * log(self.design.scale)

    @cached_property
    def uncertainty(self) -> Uncertainty | None:
        settings = self.settings
        if settings.intervals != "brand-bootstrap":
            return self._pivots if settings.intervals == "auto" else None
        masks, start, unit = self.model.masks, self.fit.variances, self.design.scale**2

        def refit(cells: Cells) -> Floats | None:
            found = fit_variances(cells, masks, start)
            return found.variances * unit if found.converged else None

        return bootstrap_objects(self.design, self.design.cells, refit, settings.resamples, self._generator())

    @cached_property
    def components(self) -> tuple[Component, ...]:
        intervals = None
        if self.uncertainty is not None:
            intervals = self.uncertainty.intervals(self.variances, DRAWS, self._generator())
        return summarise_components(self.design, self.model, self.variances, intervals)

    @cached_property
    def summary(self) -> DesignSummary:
        return summarise_design(self.design)

    def for_planning(self) -> dict[str, Any]:
        object_ = self.table.object.name if self.table.object else None
        return {"object": object_, "design": as_json(self.summary), **self.fit_as_dict()}

    def fit_as_dict(self) -> dict[str, Any]:
        """The part of the JSON from which `plan` takes the variances and what is known of them."""
        return {"components": as_json(self.components), "uncertainty": self._stored_uncertainty()}

    def _stored_uncertainty(self) -> dict[str, Any] | None:
        return {"of": self.variances.tolist(), **self.uncertainty.to_dict()} if self.uncertainty else None

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.model.redundant:
            notes.append(
                f"Left out {listed(self.model.redundant)}: in these data, a combination of the other terms "
                "explains exactly the same."
            )
        notes += self._fit_notes()
        if not self.converged:
            notes.append("The fit did not converge, so do not rely on it. Try fewer terms, such as --terms m3.")
        return notes

    def _fit_notes(self) -> list[str]:
        outcome = self.table.outcome
        if self.fit.estimation is None:
            return [f"{outcome} is {self.design.centre:g} in every row, so there is no variance to split."]
        if self.fit.criterion is None:
            return [
                f"The terms account for {outcome} exactly, as when all repeats are identical. So the residual is zero "
                "and there is no REML criterion. If answers were cached, the repeats are not real."
            ]
        return []

    @cached_property
    def mean(self) -> Mean:
        means, fixed = self._scorer.means(0), self._scorer.means(0, self._listed)
        columns = (means.mean, means.standard_error, means.lower, means.upper, fixed.lower, fixed.upper)
        return Mean(*(float(values[0]) for values in columns))

    @cached_property
    def scores(self) -> tuple[Score, ...]:
        design = self.design
        if not design.ranks_objects:
            return ()
        means, fixed = (self._scorer.means(design.closure(1), mask) for mask in (0, self._listed))
        places = self._scorer.standings(highest_first=role_of(self.table.outcome) != "rank")
        columns = (
            *(
                means.rows,
                means.plain,
                means.mean,
                means.standard_error,
                means.lower,
                means.upper,
                fixed.lower,
                fixed.upper,
            ),
            *(places.shrunken, places.rank, places.best_rank, places.worst_rank),
        )
        names, groups = self._labels(1, means.cell), self._labels(design.parents[0], means.cell)
        rows = zip(names, groups, *(column.tolist() for column in columns), strict=True)
        scores = [Score(name, group or None, *numbers) for name, group, *numbers in rows]
        return tuple(sorted(scores, key=lambda score: (score.group or "", score.rank, score.name)))

    @cached_property
    def language_effects(self) -> tuple[Effect, ...]:
        design = self.design
        for axis, labels in zip(design.facets, self.table.facets, strict=True):
            crossed = not (design.parents[axis] & 1 or design.parents[0] >> axis & 1)
            varies = design.ranks_objects and design.cells.sizes[axis] > 1 and self.variances.any()
            if labels.role == "language" and crossed and varies:
                found = self._scorer.interactions(axis)
                columns = (found.mean, found.effect, found.lower, found.upper, found.shrunken)
                names = self._labels(1, found.cell), self._labels(1 << axis, found.cell)
                groups = [group or None for group in self._labels(design.parents[0], found.cell)]
                return tuple(Effect(*row) for row in zip(*names, *(c.tolist() for c in columns), groups, strict=True))
        return ()

    @property
    def _listed(self) -> int:
        return sum(1 << axis for axis in self.design.facets if self.design.factors[axis].role in LISTED_ROLES)

    @cached_property
    def _pivots(self) -> Pivots:
        return pivots_for(self.design, self.fit)

    @cached_property
    def _scorer(self) -> Scorer:
        # A score is about new languages and models, so its interval never comes from the brand bootstrap.
        return Scorer(
            self.design, self.model.masks, self.fit, self._pivots.draws(4000, self._generator()), self.settings.seed
        )

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self.settings.seed)

    def _labels(self, mask: int, cells: Ints) -> list[str]:
        factors, axes = self.design.factors, axes_of(mask)
        return [":".join(factors[axis].labels[self.design.labels[axis, cell]] for axis in axes) for cell in cells]


def _factor(labels: Labels) -> Factor:
    count = len(labels.levels) or int(labels.codes.max()) + 1
    return Factor(labels.name, labels.codes, count, labels.role, labels.levels)
