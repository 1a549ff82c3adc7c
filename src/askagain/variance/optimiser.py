"""Newton's method on the variances themselves, with bounds in every step so that zeros are exact."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from askagain import progress
from askagain.variance.cells import Floats
from askagain.variance.likelihood import Evaluation, Likelihood

MOST_STEPS = 200
TOLERANCE = 1e-7  # on the criterion


@dataclass(frozen=True)
class Optimum:
    variances: Floats
    evaluation: Evaluation
    converged: bool


class Problem(Protocol):
    """A criterion of the variances, and of any parameters that follow them."""

    def evaluate(self, point: Floats) -> Evaluation: ...

    def floor(self, point: Floats) -> Floats:
        """The lowest that one step may go."""

    def noise(self, point: Floats) -> float:
        """Gains in the criterion that are too small to be seen."""


@dataclass(frozen=True)
class Gaussian:
    likelihood: Likelihood
    least_residual: float

    def evaluate(self, point: Floats) -> Evaluation:
        return self.likelihood.evaluate(point)

    def floor(self, point: Floats) -> Floats:
        # The residual's approach to zero is slowed, because the criterion may be infinite there.
        lower = np.zeros(len(point))
        lower[-1] = max(self.least_residual, point[-1] / 100)
        return lower

    def noise(self, point: Floats) -> float:
        return min(1e-15 / float(point[-1]), 1e-5)


def best_of(problem: Problem, starts: Sequence[Floats]) -> Optimum:
    best = minimise(problem, starts[0])
    for start in starts[1:]:
        rival = minimise(problem, start, best if best.converged else None)
        if rival.converged and rival.evaluation.criterion < best.evaluation.criterion - 5 * TOLERANCE:
            best = rival
    return best


def minimise(problem: Problem, start: Floats, known: Optimum | None = None) -> Optimum:
    """Gives `known` back as soon as the search is seen to end there."""
    began = time.monotonic()
    variances, current = start, problem.evaluate(start)
    secants: list[tuple[Floats, Floats]] = []
    for done in range(MOST_STEPS):
        if time.monotonic() - began > 1:
            progress.report("Steps of the fit", done, np.inf)
        gradient = current.gradient
        target = _bounded_newton(_corrected(current, secants), gradient, variances, problem.floor(variances))
        step = target - variances
        descent = -float(gradient @ step)
        # Rounding hides small gains in a criterion of millions.
        noise = 1e-13 * abs(current.criterion) + problem.noise(variances)
        if descent < TOLERANCE + noise:
            # The quadratic model is good enough for so small a step, which saves an evaluation.
            quadratics = current.quadratics - current.curvature @ step
            last = Evaluation(current.criterion - descent / 2, current.traces, quadratics, current.curvature)
            return Optimum(target, last, converged=True)
        if known is not None and descent < 2 and _leads_to(known, target, current):
            return known
        length = 1.0
        while True:
            trial = target if length == 1 else variances + length * step
            # With the residual near zero, rounding can leave V singular. A shorter step avoids that.
            with suppress(np.linalg.LinAlgError):
                reached = problem.evaluate(trial)
                if reached.criterion <= current.criterion - 1e-4 * length * descent + noise:
                    break
            length /= 3
            if length * descent < 1e-10:
                return Optimum(variances, current, converged=descent < 1e-3)
        near = descent < 2
        secants = [*secants[-2:], (length * step, reached.gradient - gradient)] if near else []
        variances, current = trial, reached
    return Optimum(variances, current, converged=False)


def _leads_to(known: Optimum, target: Floats, current: Evaluation) -> bool:
    """The next step is within a third of a standard error of it, by the curvature at either end."""
    gap = target - known.variances
    is_close = max(gap @ current.curvature @ gap, gap @ known.evaluation.curvature @ gap) < 0.2
    return bool(is_close and current.criterion > known.evaluation.criterion)


def _corrected(evaluation: Evaluation, secants: list[tuple[Floats, Floats]]) -> Floats:
    """BFGS updates bend the stand-in towards the true Hessian, which it misses where levels are few."""
    curvature = evaluation.curvature
    for step, change in secants:
        expected = curvature @ step
        assumed, seen = float(step @ expected), float(step @ change)
        if assumed > 0 and seen > 0.02 * assumed:
            curvature = curvature + change[:, None] * (change / seen) - expected[:, None] * (expected / assumed)
    return curvature


def _bounded_newton(curvature: Floats, gradient: Floats, point: Floats, lower: Floats) -> Floats:
    """The minimum of the quadratic model at or above `lower`, by principal pivoting.

    scipy.optimize.nnls would do, but importing it takes longer than a hundred fits.
    """
    # A term whose observed effects are all exactly equal has no curvature, and its gradient is the scale.
    root = np.sqrt(np.maximum(curvature.diagonal(), 1e-12 * gradient * gradient + 1e-300))
    matrix = curvature / (root * root[:, None])
    matrix.flat[:: len(matrix) + 1] = 1 + 1e-11
    # In scaled units above the bounds: minimise x' matrix x / 2 - pull' x for x >= 0.
    above = (point - lower) * root
    pull = matrix @ above - gradient / root
    free = (above > 0) | (gradient < 0)
    for attempt in range(10 * len(point) + 10):
        chosen = free.nonzero()[0]
        above = np.zeros(len(point))
        above[chosen] = np.linalg.solve(matrix.take(chosen, 0).take(chosen, 1), pull.take(chosen))
        # A free variance must not be negative, and a held one must not be pulled upwards.
        wrong = (np.where(free, above, matrix @ above - pull) < -1e-10).nonzero()[0]
        if not len(wrong):
            break
        # Swapping one at a time is slower, but cannot cycle.
        free[wrong if attempt < 9 else wrong[0]] ^= True
    return lower + np.maximum(above, 0) / root
