"""Exact ways to make a likelihood out of smaller ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from askagain.variance.cells import Floats
from askagain.variance.likelihood.interface import Evaluation, Likelihood


@dataclass(frozen=True)
class WithRepeats:
    """Adds the deviations of repeats from their cell's mean, which depend on the residual alone."""

    between: Likelihood
    df: float
    squares: float
    constant: float
    # Carries the residuals back to the repeats, given the residual variance.
    expand: Callable[[Floats, float], Floats] = lambda residuals, _: residuals

    @property
    def cost(self) -> float:
        return self.between.cost

    def evaluate(self, variances: Floats) -> Evaluation:
        criterion, traces, quadratics, curvature = self.between.evaluate(variances)
        residual = float(variances[-1])
        traces[-1] += self.df / residual
        quadratics[-1] += self.squares / residual**2
        curvature[-1, -1] += self.df / residual**2
        criterion += self.df * log(residual) + self.squares / residual + self.constant
        return Evaluation(criterion, traces, quadratics, curvature)

    def information(self, variances: Floats) -> Floats:
        information = self.between.information(variances)
        information[-1, -1] += self.df / variances[-1] ** 2
        return information

    def residuals(self, variances: Floats) -> Floats:
        return self.expand(self.between.residuals(variances), float(variances[-1]))


@dataclass(frozen=True)
class Independent:
    """Independent parts, each with its own variances: a matrix times the model's."""

    parts: Sequence[tuple[Floats, Likelihood]]
    constant: float
    combine: Callable[..., Floats]  # the whole's residuals, from each part's

    @property
    def cost(self) -> float:
        return sum(part.cost for _, part in self.parts)

    def evaluate(self, variances: Floats) -> Evaluation:
        criterion = self.constant
        traces, quadratics = np.zeros((2, len(variances)))
        curvature = np.zeros((len(variances), len(variances)))
        for mapping, part in self.parts:
            own = part.evaluate(mapping @ variances)
            criterion += own.criterion
            traces += own.traces @ mapping
            quadratics += own.quadratics @ mapping
            curvature += mapping.T @ own.curvature @ mapping
        return Evaluation(criterion, traces, quadratics, curvature)

    def information(self, variances: Floats) -> Floats:
        return np.asarray(sum(m.T @ part.information(m @ variances) @ m for m, part in self.parts))

    def residuals(self, variances: Floats) -> Floats:
        return self.combine(*(part.residuals(mapping @ variances) for mapping, part in self.parts))
