"""Where the optimiser starts: the linear model of the categories' ranks, carried to the latent scale."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from askagain.variance.cells import Cells, Floats
from askagain.variance.latent.criteria import AS_NORMAL
from askagain.variance.latent.observed import inclusion, moments_of
from askagain.variance.moments import moment_estimates


def mid_ranks(totals: Floats) -> Floats:
    return np.asarray((totals.cumsum() - totals / 2) / totals.sum() - 0.5)


def scored(cells: Cells, scores: Floats) -> Cells:
    means = cells.means @ scores[:, None]
    return replace(cells, means=means, squares=cells.counts * (cells.means * np.square(scores - means)).sum(axis=1))


def first_guess(cells: Cells, masks: Sequence[int]) -> tuple[Floats, Floats]:
    """The variances and thresholds that would give the covariances found by the method of moments."""
    totals = cells.counts @ cells.means
    ranks, sharing = mid_ranks(totals), inclusion(masks, masks)
    observed = moment_estimates(scored(cells, ranks), masks)
    cuts = np.array([NormalDist().inv_cdf(below) for below in totals.cumsum()[:-1] / cells.rows])
    # With so large a variance the logistic noise is lost in it, and this gives a latent correlation's observed one.
    correlations, large = np.linspace(0, 0.97, 40), np.array([400.0])
    curve = moments_of(correlations[None] * large, large, cuts[None] * np.sqrt(large), ranks)
    shared = sharing @ observed[:-1] / observed.sum()
    shares = np.linalg.solve(sharing, np.interp(shared, curve.covariances[0] / curve.variance, correlations))
    noise = max(1 - shares.sum(), 0.03)
    shares = np.maximum(shares, 0)
    variances = AS_NORMAL * shares / noise
    return variances * min(1, 100 / max(variances.sum(), 1)), cuts * np.sqrt(min(variances.sum(), 100) + AS_NORMAL)
