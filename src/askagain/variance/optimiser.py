"""Newton's method on the variances themselves, with bounds in every step so that zeros are exact."""

from dataclasses import dataclass

import numpy as np

from askagain.variance.cells import Floats
from askagain.variance.likelihood import Evaluation, Likelihood

MOST_STEPS = 200
TOLERANCE = 1e-9  # on the criterion


@dataclass(frozen=True)
class Optimum:
    variances: Floats
    evaluation: Evaluation
    converged: bool


def minimise(likelihood: Likelihood, start: Floats, least_residual: float) -> Optimum:
    variances, current = start, likelihood.evaluate(start)
    secants: list[tuple[Floats, Floats]] = []
    for _ in range(MOST_STEPS):
        gradient = current.gradient
        # The residual's approach to zero is slowed, because the criterion may be infinite there.
        lower = np.zeros(len(start))
        lower[-1] = max(least_residual, variances[-1] / 100)
        target = _bounded_newton(_corrected(current, secants), gradient, variances, lower)
        descent = -float(gradient @ (target - variances))
        # Rounding in a criterion of millions hides smaller gains.
        noise = 1e-13 * abs(current.criterion)
        if descent < TOLERANCE + noise:
            return Optimum(variances, current, converged=True)
        length = 1.0
        while True:
            trial = target if length == 1 else variances + length * (target - variances)
            reached = likelihood.evaluate(trial)
            if reached.criterion <= current.criterion - 1e-4 * length * descent + noise:
                break
            length /= 3
            if length * descent < TOLERANCE:
                return Optimum(variances, current, converged=descent < 1e-3)
        near = descent < 2
        secants = [*secants[-2:], (trial - variances, reached.gradient - gradient)] if near else []
        variances, current = trial, reached
    return Optimum(variances, current, converged=False)


def _corrected(evaluation: Evaluation, secants: list[tuple[Floats, Floats]]) -> Floats:
    """BFGS updates bend the stand-in towards the true Hessian, which it misses where levels are few."""
    curvature = evaluation.curvature
    for step, change in secants:
        expected = curvature @ step
        assumed, seen = step @ expected, step @ change
        if assumed > 0 and seen > 0.02 * assumed:
            curvature = (
                curvature + change[:, None] * (change / seen) - expected[:, None] * (expected / assumed)
            )
    return curvature


def _bounded_newton(curvature: Floats, gradient: Floats, point: Floats, lower: Floats) -> Floats:
    """The minimum of the quadratic model at or above `lower`, by principal pivoting.

    scipy.optimize.nnls would do, but importing it takes longer than a hundred fits.
    """
    # A term whose observed effects are all exactly equal has no curvature, and its gradient is the scale.
    unit = 1 / np.sqrt(np.maximum(curvature.diagonal(), 1e-12 * gradient**2 + 1e-300))
    matrix = curvature * unit * unit[:, None]
    matrix.flat[:: len(matrix) + 1] = 1 + 1e-11
    slope, room = gradient * unit, (lower - point) / unit
    identity = np.eye(len(point))
    held = (room >= 0) & (slope > 0)
    step = room
    for attempt in range(10 * len(point) + 10):
        step = np.linalg.solve(np.where(held[:, None], identity, matrix), np.where(held, room, -slope))
        wrong = np.where(held, matrix @ step + slope < -1e-12, step < room)
        if not wrong.any():
            break
        if attempt > 8:  # swapping one at a time is slower, but cannot cycle
            wrong[wrong.argmax() + 1 :] = False
        held = held ^ wrong
    return np.where(held, lower, np.maximum(point + step * unit, lower))
