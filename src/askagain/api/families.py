"""The binomial, ordinal and hurdle fits of a table. Scores still come from the linear model, which needs no link."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from askagain.api.analysis import DRAWS, Analysis, Settings
from askagain.api.focus import rows_of
from askagain.errors import AskAgainError
from askagain.grouping import one_member
from askagain.reporting import families as wording
from askagain.tables import ScoredTable
from askagain.variance.bootstrap import bootstrap_objects
from askagain.variance.cells import Cells, Floats, axes_of
from askagain.variance.latent.binning import in_categories
from askagain.variance.latent.criteria import Laplace, Quadrature
from askagain.variance.latent.fit import fit_latent
from askagain.variance.latent.intervals import latent_pivots, mean_errors, threshold_draws
from askagain.variance.latent.observed import Moments, inclusion
from askagain.variance.latent.related_parts import relation_of
from askagain.variance.records import Category, Component, LatentComponent
from askagain.variance.summary import summarise_components
from askagain.variance.uncertainty import Replicates, Uncertainty, shares_of

_CARRIED_DRAWS = 4000
_STORED_DRAWS = 1000
_ROWS_A_TERM = 10
_MOST_EXCESS = 2.5  # over the data's variance; two levels of a facet can show as little as half of the true one
_MOST_SHIFT = 0.1  # of a hurdle's share, from the linear fit's


class _Drawn(NamedTuple):
    latent: Uncertainty
    moments: Moments  # on the observed scale


class Ordinal(Analysis):
    def __init__(self, table: ScoredTable, settings: Settings) -> None:
        super().__init__(table, settings)
        self._binned = in_categories(self.design, self._classified())
        self._approximation = Laplace if settings.approximation == "laplace" else Quadrature
        try:
            self.latent = fit_latent(self._binned.cells, self.model.masks, self.design.cell_mask, self._approximation)
        except np.linalg.LinAlgError as error:
            raise AskAgainError(
                f"The {settings.family} model cannot be fitted to these data ({error}). Try fewer terms, such as "
                "--terms m3, or --family gaussian."
            ) from error

    def _classified(self) -> Floats:
        """What each row's category is read from."""
        values = self.table.values
        if values.min() == values.max():
            raise AskAgainError(
                f"{self.table.outcome} is {values[0]:g} in every row, so no {self.settings.family} model can be "
                "fitted. Choose an --outcome that varies, or collect more answers."
            )
        return values

    @property
    def criterion(self) -> float | None:
        is_restricted = self.settings.approximation != "laplace" and self.latent.exact is None
        return self.latent.criterion if is_restricted else None

    @property
    def log_likelihood(self) -> float | None:
        is_full = self.settings.approximation == "laplace" and self.latent.exact is None
        return -self.latent.criterion / 2 if is_full else None

    @property
    def converged(self) -> bool:
        return self.latent.converged

    @property
    def categories(self) -> tuple[Category, ...]:
        binned = self._binned
        rows = np.rint(binned.cells.counts @ binned.cells.means).astype(int)
        columns = binned.lowest, binned.highest, binned.scores, rows
        thresholds = [*self.latent.thresholds.tolist(), None]
        return tuple(Category(*row) for row in zip(*(c.tolist() for c in columns), thresholds, strict=True))

    @cached_property
    def observed(self) -> Floats:
        return np.asarray(self._whole(self.latent.moments(self._binned.scores), None).components(self.model.masks)[0])

    def _whole(self, moments: Moments, generator: np.random.Generator | None) -> Moments:
        """From the categories' moments to the outcome's: at the estimates, or drawn if there is a generator."""
        inflation = self._binned.inflation
        return Moments(moments.mean, moments.variance * inflation, moments.covariances * inflation)

    @cached_property
    def _drawn(self) -> _Drawn | None:
        generator, fit, cells = self._generator(), self.latent, self._binned.cells
        if self.settings.intervals == "none":
            return None
        if self.settings.intervals == "auto":
            pivots = latent_pivots(fit, cells.rows)
            variances = pivots.draws(_CARRIED_DRAWS, generator)
            thresholds = threshold_draws(fit, cells, variances, generator)
            return _Drawn(pivots, self._whole(fit.moments(self._binned.scores, (variances, thresholds)), generator))
        masks, question, scores = self.model.masks, self.design.cell_mask, self._binned.scores
        approximation = self._approximation

        def refit(resampled: Cells) -> Floats | None:
            occurs = resampled.means.any(axis=0)
            if occurs.sum() < 2:
                return None
            found = fit_latent(replace(resampled, means=resampled.means[:, occurs]), masks, question, approximation)
            moments = found.moments(scores[occurs])
            return np.concatenate([found.variances, *map(np.ravel, moments)]) if found.converged else None

        refits = bootstrap_objects(self.design, cells, refit, self.settings.resamples, generator)
        variances, mean, variance, covariances = np.split(refits.variances, len(masks) + np.arange(1, 4), axis=1)
        moments = Moments(mean[:, 0], variance[:, 0], covariances)
        return _Drawn(replace(refits, variances=variances), self._whole(moments, generator))

    @cached_property
    def uncertainty(self) -> Replicates | None:
        """Of the observed components."""
        if self._drawn is None:
            return None
        # A hurdle's normal part knows no bounds, but no outcome varies more than one that is always at its ends.
        draws = np.minimum(self._drawn.moments.components(self.model.masks), np.ptp(self.table.values) ** 2 / 4)
        is_bootstrap = self.settings.intervals == "brand-bootstrap"
        return Replicates(draws, self.settings.resamples - len(draws) if is_bootstrap else None)

    @cached_property
    def components(self) -> tuple[Component, ...]:
        def summarised(variances: Floats, uncertainty: Uncertainty | None) -> tuple[Component, ...]:
            intervals = uncertainty.intervals(variances, DRAWS, self._generator()) if uncertainty else None
            return summarise_components(self.design, self.model, variances, intervals)

        latent = summarised(self.latent.variances, self._drawn.latent if self._drawn else None)
        return tuple(map(LatentComponent.beside, latent, summarised(self.observed, self.uncertainty)))

    def _stored_uncertainty(self) -> dict[str, Any] | None:
        known = self.uncertainty
        if known is None:
            return None
        if known.failed is None:
            known = replace(known, variances=known.variances[:_STORED_DRAWS])
        return {"of": self.observed.tolist(), **known.to_dict()}

    def _fit_notes(self) -> list[str]:
        fit, design, outcome = self.latent, self.design, self.table.outcome
        notes = [wording.LAPLACE] * (self._approximation is Laplace)
        if fit.exact is not None:
            notes.append(wording.never_differs(outcome, self.model.terms[self.model.masks.index(fit.exact)].name))
        elif self.model.residual.merged_with:
            notes.append(wording.no_repeats(self.model.residual.merged_with[0]))
        if fit.is_capped:
            notes.append(wording.separated(outcome))
        uniform = {}
        for axis in axes_of(design.cells.varying & design.cell_mask):
            mask = design.closure(1 << axis)
            is_uniform = self._binned.cells.pooled(mask).means.max(axis=1) > 1 - 1e-9
            if is_uniform.any():
                name = ":".join(design.names[member] for member in axes_of(mask))
                uniform[name] = self._labels(mask, one_member(*design.cells.grouping(mask))[is_uniform])
        return notes + [wording.uniform_levels(uniform)] * bool(uniform) + self.misfits

    @property
    def misfits(self) -> list[str]:
        """Where the model's observed scale is far from what the data show."""
        excess = float(self.observed.sum() / self.table.values.var())
        return [wording.extrapolates(self.settings.family, self.table.outcome, excess)] * (excess > _MOST_EXCESS)


class Binomial(Ordinal):
    def _classified(self) -> Floats:
        if not self.design.is_binary:
            values = self.table.values
            raise AskAgainError(
                f"--family binomial needs an outcome of 0 and 1, and {self.table.outcome} holds "
                f"{values[(values != 0) & (values != 1)][0]:g}. Choose --outcome mentioned, "
                "or --family ordinal or hurdle."
            )
        return super()._classified()


class Hurdle(Ordinal):
    """Zero or not, and a Gaussian model of the rest."""

    nonzero: Analysis

    def __init__(self, table: ScoredTable, settings: Settings) -> None:
        super().__init__(table, settings)
        rest = rows_of(table, table.values != self._zero)
        self.nonzero = Analysis(rest, replace(settings, family="gaussian"))
        self._relation = relation_of(self.design, self.model.masks, table.values - self._zero)

    @property
    def _zero(self) -> float:
        return self.table.absent or 0.0

    def _classified(self) -> Floats:
        values, outcome = super()._classified(), self.table.outcome
        is_past = values != self._zero
        if is_past.all():
            raise AskAgainError(f"--family hurdle needs zeros, and {outcome} has none. Use --family gaussian.")
        if np.ptp(values[is_past]) == 0:
            raise AskAgainError(
                f"Where {outcome} is not zero it is always {values[is_past][0]:g}, so a hurdle's second part has "
                f"nothing to fit. Use --family {'binomial' if self.design.is_binary else 'ordinal'}."
            )
        return np.where(is_past, 1.0, 0.0)

    @property
    def criterion(self) -> float | None:
        parts = super().criterion, self.nonzero.criterion
        return None if parts[0] is None or parts[1] is None else parts[0] + parts[1]

    @property
    def converged(self) -> bool:
        return super().converged and self.nonzero.converged

    def _whole(self, moments: Moments, generator: np.random.Generator | None) -> Moments:
        part, count = self.nonzero, len(moments.mean)
        variances, mean = part.variances[None], np.array([part.design.centre - self._zero])
        if generator is not None and part.uncertainty is not None:
            drawn = part.uncertainty.draws(count, generator)
            variances = drawn[np.arange(count) % len(drawn)]
            if self.settings.intervals == "auto":
                mean = mean + mean_errors(part.design.cells, part.model.masks, variances, generator)
        own = [term.members[0] & self.design.cells.varying for term in part.model.terms]
        second = Moments(mean, variances.sum(axis=1), variances[:, :-1] @ inclusion(self.model.masks, own).T)
        return self._relation.product(moments, second, generator)

    @property
    def misfits(self) -> list[str]:
        ours, linear = shares_of(self.observed), shares_of(self.variances)
        term = int(np.abs(ours - linear)[:-1].argmax()) if self.model.terms else -1
        shifted = wording.differs_from_linear(self.model.components[term].name, ours[term], linear[term])
        return super().misfits or [shifted] * bool(abs(ours[term] - linear[term]) > _MOST_SHIFT)

    def _fit_notes(self) -> list[str]:
        part = self.nonzero
        separate = {term.name for term in part.model.terms}
        thin = [term.name for term in self.model.terms if term.name not in separate]
        rows = len(part.table.values)
        is_thin = bool(thin) or rows < _ROWS_A_TERM * len(part.model.components)
        return super()._fit_notes() + [wording.thin_part(rows, thin)] * is_thin


FAMILIES: dict[str, type[Analysis]] = {"gaussian": Analysis, "binomial": Binomial, "ordinal": Ordinal, "hurdle": Hurdle}


def analyse(table: ScoredTable, settings: Settings) -> Analysis:
    return FAMILIES[settings.family](table, settings)
