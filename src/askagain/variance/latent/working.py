"""The Gaussian model in which each cell's line stands in for its answers."""

from collections.abc import Sequence
from functools import cached_property
from math import log

import numpy as np

from askagain.variance.cells import Cells, Floats
from askagain.variance.latent.categories import Lines
from askagain.variance.latent.kernels import cheapest_covariance
from askagain.variance.likelihood.direct import Projection
from askagain.variance.likelihood.matrices import indicators, stacked_levels

_LEAST_WEIGHT = 1e-8  # of the prior's; below it, rounding would swamp what the other cells say about this one
_LEAST_VARIANCE = 1e-10


class Structure:
    """What depends on neither the variances nor the answers."""

    def __init__(self, cells: Cells, masks: Sequence[int], has_mean: bool) -> None:
        self.covariance, self.has_mean = cheapest_covariance(cells, masks), has_mean
        self._levels, count = stacked_levels(cells, masks)
        self._gather = indicators(self._levels, count).T

    def times_patterns(self, column: Floats) -> Floats:
        """V_k column, as (cells, terms)."""
        return np.asarray(self._gather @ column)[self._levels]


def as_observations(lines: Lines, variances: Floats) -> tuple[Floats, Floats]:
    """The weight and the value of the Gaussian observation that has each line as its score."""
    weights = np.maximum(lines.weights.sum(axis=0), _LEAST_WEIGHT / max(variances.sum(), 1))
    return weights, lines.mean + lines.scores.sum(axis=0) / weights


class Working:
    def __init__(self, structure: Structure, variances: Floats, weights: Floats, values: Floats) -> None:
        self.weights, self.values, self._structure = weights, values, structure
        self._inverse = inverse = structure.covariance.invert(np.append(variances, 1.0), weights)
        self.project = project = Projection(inverse, len(weights), structure.has_mean)
        self.log_determinant = inverse.log_determinant + log(project.mean_precision)
        self.residuals = project(values[:, None])[:, 0]
        self.precisions = inverse.diagonal - project.mean_precision * np.square(project.mean_weights[:, 0])

    @property
    def location(self) -> float:
        return float(self.project.mean_weights[:, 0] @ self.values)

    @cached_property
    def posterior(self) -> tuple[Floats, Floats]:
        """The mean and variance of each cell's latent value."""
        variance = np.maximum((1 - self.precisions / self.weights) / self.weights, _LEAST_VARIANCE)
        return self.values - self.residuals / self.weights, variance

    @cached_property
    def cavity(self) -> tuple[Floats, Floats]:
        """The same from the other cells alone."""
        return self.values - self.residuals / self.precisions, self.posterior[1] * self.weights / self.precisions

    @property
    def traces(self) -> Floats:
        """tr(P V_k)"""
        mean = self.project.mean_weights[:, 0]
        return self._inverse.traces[:-1] - mean @ self._structure.times_patterns(mean) * self.project.mean_precision
