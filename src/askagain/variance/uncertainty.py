"""What is known about the true variances, as something to draw from and to store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from askagain.variance.cells import Floats

LIMITS = (0.025, 0.975)
NORMAL_LIMIT = 1.959963984540054  # the standard normal's upper one
# A jackknife over two or three levels is given this many degrees of freedom: with 1, intervals span
# orders of magnitude more than coverage needs.
_LEAST_JACKKNIFE_DF = 3
# Every variance keeps at least this chance of being positive, so that no upper limit is zero.
_LEAST_CHANCE_POSITIVE = 0.1


@dataclass(frozen=True)
class Pivots:
    """Generalized pivots: each stratum's true mean square is the observed one times df / chi-square."""

    centre: Floats  # (terms,): the estimates without the constraint of being positive
    loadings: Floats  # (strata, terms): each stratum's observed mean square, as it enters each variance
    df: Floats  # (strata,)
    swings: tuple[Floats, ...]  # for each facet, (levels, terms): jackknife deviations on the log scale
    unseen: Floats  # (terms,): the mean of what a term that never varied might still be
    most: float | None  # the largest variance that the outcome can have

    def draws(self, count: int, generator: np.random.Generator) -> Floats:
        """(count, terms)"""
        return self._draw(count, generator)[0]

    def intervals(self, estimates: Floats, count: int, generator: np.random.Generator) -> list[Floats]:
        """Lower and upper limits of the variances, then of their shares."""
        drawn, totals = self._draw(count, generator)
        lower, upper = limits(estimates, drawn)
        share_lower, share_upper = _share_limits(estimates, drawn)
        # Draws cut off at zero, with long upper tails, add up to too high a total and so too low a share.
        # The upper limit therefore uses the uncut total, lowered to Graybill and Wang's limit for a sum.
        least = estimates.sum() - np.linalg.norm(estimates - lower)
        drawn_least = np.quantile(totals, LIMITS[0])
        if drawn_least > least:
            totals = totals * (least / drawn_least)
        generous = np.quantile(ratio(drawn, np.maximum(totals[:, None], drawn)), LIMITS[1], axis=0)
        return [lower, upper, share_lower, np.maximum(share_upper, generous)]

    def _draw(self, count: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """Possible variances, and each draw's total before negative ones were cut off."""
        ratios = self.df / generator.chisquare(self.df, (count, len(self.df)))
        drawn = self.centre + (ratios - 1) @ self.loadings
        log_factor = np.zeros(drawn.shape)
        for swing in self.swings:
            df = max(len(swing) - 1, _LEAST_JACKKNIFE_DF)
            spread = np.sqrt(df / generator.chisquare(df, (count, 1)))
            log_factor += generator.standard_normal((count, len(swing))) @ swing * spread
        factor = np.exp(np.clip(log_factor, -8, 8))
        unseen = self.unseen * generator.exponential(size=(count, 1))
        totals = (np.where(drawn > 0, drawn * factor, drawn) + unseen).sum(axis=1)
        drawn += np.maximum(-np.quantile(drawn, 1 - _LEAST_CHANCE_POSITIVE, axis=0), 0)
        return np.clip(drawn * factor + unseen, 0, self.most), totals

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("centre", "loadings", "df", "unseen")}
        return {**arrays, "swings": [swing.tolist() for swing in self.swings], "most": self.most}


@dataclass(frozen=True)
class Replicates:
    """The refits of a bootstrap, or draws that were made once and kept."""

    variances: Floats  # (refits that succeeded, terms)
    failed: int | None  # None unless it is a bootstrap

    def draws(self, count: int, generator: np.random.Generator) -> Floats:
        """All the refits, however many draws are asked for: resampling them would only add noise."""
        return self.variances

    def intervals(self, estimates: Floats, count: int, generator: np.random.Generator) -> list[Floats]:
        return [*limits(estimates, self.variances), *_share_limits(estimates, self.variances)]

    def to_dict(self) -> dict[str, Any]:
        return {"replicates": self.variances.tolist(), "failed": self.failed}


Uncertainty = Pivots | Replicates


def uncertainty_from(stored: Mapping[str, Any]) -> Uncertainty:
    """The inverse of `to_dict`."""
    if "replicates" in stored:
        return Replicates(np.array(stored["replicates"], dtype=float), stored["failed"])
    centre, loadings, df, unseen = (
        np.array(stored[name], dtype=float) for name in ("centre", "loadings", "df", "unseen")
    )
    swings = tuple(np.array(swing, dtype=float) for swing in stored["swings"])
    return Pivots(centre, loadings.reshape(len(df), len(centre)), df, swings, unseen, stored["most"])


def limits(estimates: Floats, draws: Floats) -> tuple[Floats, Floats]:
    """95% limits from draws along the first axis, stretched to hold the estimates."""
    lower, upper = np.quantile(draws, LIMITS, axis=0)
    return np.minimum(lower, estimates), np.maximum(upper, estimates)


def shares_of(variances: Floats) -> Floats:
    return ratio(variances, variances.sum(axis=-1, keepdims=True))


def _share_limits(estimates: Floats, draws: Floats) -> tuple[Floats, Floats]:
    return limits(shares_of(estimates), shares_of(draws))


def ratio(part: Floats, whole: Floats) -> Floats:
    """part / whole, and 0 where there is no whole."""
    return part / np.where(whole > 0, whole, np.inf)
