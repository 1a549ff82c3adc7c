"""The REML criterion straight from its definition: dense, slow, and sharing no code with the package."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular


def reml_criterion(y: ArrayLike, groupings: Sequence[ArrayLike], variances: Sequence[float], residual: float) -> float:
    """-2 x the restricted log-likelihood of a mean plus random intercepts, with lme4's constants.

    That is log|V| + log(1'V⁻¹1) + r'V⁻¹r + (n - 1) log 2π, where r is y less its generalised
    least-squares mean. `groupings` holds one array of n labels for each variance.
    """
    y = np.asarray(y, dtype=float)
    rows = len(y)
    covariance = residual * np.eye(rows)
    for labels, variance in zip(groupings, variances, strict=True):
        _, codes = np.unique(labels, return_inverse=True)
        covariance += variance * np.equal.outer(codes, codes)

    factor = cholesky(covariance, lower=True)
    white_ones = solve_triangular(factor, np.ones(rows), lower=True)
    # Centring changes nothing but the rounding error.
    white_y = solve_triangular(factor, y - y.mean(), lower=True)
    information = white_ones @ white_ones
    deviations = white_y - white_ones * (white_ones @ white_y) / information
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    return float(log_determinant + np.log(information) + deviations @ deviations + (rows - 1) * np.log(2 * np.pi))
