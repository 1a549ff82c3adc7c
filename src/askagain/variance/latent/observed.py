"""From latent variances to those of the outcome itself.

Two answers that agree on a term's factors share the effects of that term and of every coarser one. Their
covariance on the observed scale depends on that shared variance alone. A term's observed component is this
covariance less the components of the coarser terms, which on a complete design is what an ANOVA would estimate.
"""

from collections.abc import Sequence
from functools import cache
from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from askagain.variance.cells import Floats, contains

LOGISTIC_VARIANCE = pi**2 / 3
_ORDERS = 100


class Moments(NamedTuple):
    """Of an outcome, for each of several possible models."""

    mean: Floats  # (models,)
    variance: Floats  # (models,)
    covariances: Floats  # (models, terms): of two answers at the same level of a term

    def times(self, other: "Moments") -> "Moments":
        """Of the product of two independent outcomes."""
        ours, theirs = self.mean**2, other.mean**2
        covariances = (self.covariances + ours[:, None]) * (other.covariances + theirs[:, None])
        variance = (self.variance + ours) * (other.variance + theirs) - ours * theirs
        return Moments(self.mean * other.mean, variance, covariances - (ours * theirs)[:, None])

    def components(self, masks: Sequence[int]) -> Floats:
        """(models, terms + 1), with the residual last."""
        parts = np.linalg.solve(inclusion(masks, masks), self.covariances.T).T
        # What is left by rounding alone is an exact zero.
        parts[parts < 1e-12 * self.variance[:, None]] = 0.0
        residual = self.variance - parts.sum(axis=1)
        return np.column_stack([parts, np.where(residual > 1e-12 * self.variance, residual, 0.0)])


def inclusion(outer: Sequence[int], inner: Sequence[int]) -> Floats:
    """(outer, inner): 1 where a level of the first term settles the level of the second."""
    return np.array([[contains(a, b) for b in inner] for a in outer], dtype=float).reshape(len(outer), len(inner))


@cache
def _hermite() -> tuple[Floats, Floats]:
    """Standard normal nodes, and (nodes, orders): their weights times the orthonormal Hermite polynomials."""
    nodes = np.linspace(-8.5, 8.5, 273)
    rows = [0 * nodes, np.exp(-(nodes**2) / 2) * (nodes[1] - nodes[0]) / sqrt(2 * pi)]
    for order in range(_ORDERS):
        rows.append((nodes * rows[-1] - sqrt(order) * rows[-2]) / sqrt(order + 1))
    return nodes, np.array(rows[1:]).T


def moments_of(shared: Floats, total: Floats, thresholds: Floats, scores: Floats) -> Moments:
    """For latent variances (models, terms) shared out of a total (models,), and thresholds (models, categories - 1).

    By Mehler's formula, the covariance is a power series in the share of the latent variance.
    """
    nodes, basis = _hermite()
    latent = np.sqrt(total)[:, None] * nodes
    expected, squared = np.zeros(latent.shape), np.zeros(len(total))
    above_first = scores - scores[0]  # so that an offset costs no precision
    for threshold, low, high in zip(thresholds.T, above_first[:-1], above_first[1:], strict=True):
        above = 0.5 + 0.5 * np.tanh((latent - threshold[:, None]) / 2)
        expected += (high - low) * above
        squared += (high**2 - low**2) * (above @ basis[:, 0])
    coefficients = expected @ basis
    mean, powers = coefficients[:, 0], np.square(coefficients[:, 1:])
    beyond = np.maximum(np.square(expected - mean[:, None]) @ basis[:, 0] - powers.sum(axis=1), 0)
    share = np.minimum(shared / np.maximum(total, 1e-300)[:, None], 1.0)
    covariances = beyond[:, None] * share ** (_ORDERS // 2)
    for power in powers.T[::-1]:
        covariances += power[:, None]
        covariances *= share
    return Moments(mean + scores[0], np.maximum(squared - mean**2, 0), covariances)
