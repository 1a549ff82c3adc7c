"""What every evaluator provides.

The cell means y have covariance V = sum_k variance_k V_k, where V_k is 1 for two cells at the same
level of term k, and the last V_k, the residual's, is diag(1 / count). P is the inverse of V with the
overall mean projected out.
"""

from typing import NamedTuple, Protocol

import numpy as np

from askagain.variance.cells import Floats, Ints


class Evaluation(NamedTuple):
    criterion: float  # -2 x the restricted log-likelihood
    traces: Floats  # (terms,): tr(P V_k)
    quadratics: Floats  # (terms,): y' P V_k P y
    curvature: Floats  # (terms, terms): a positive semi-definite stand-in for the criterion's Hessian

    @property
    def gradient(self) -> Floats:
        return self.traces - self.quadratics


class Likelihood(Protocol):
    @property
    def cost(self) -> float:
        """Rough floating-point operations in one evaluation."""

    def evaluate(self, variances: Floats) -> Evaluation: ...

    def information(self, variances: Floats) -> Floats:
        """tr(P V_k P V_l), the criterion's expected Hessian."""

    def residuals(self, variances: Floats) -> Floats:
        """P y, (cells, columns). Summed by level and times the variance, it predicts a term's effects."""


def agreement(index: Ints) -> np.ndarray[tuple[int, ...], np.dtype[np.int16]]:
    """For positions (factors, ..., n), the mask of the factors on which each pair agrees: (..., n, n)."""
    masks = np.zeros((*index.shape[1:], index.shape[-1]), dtype=np.int16)
    for axis, position in enumerate(index):
        masks |= (position[..., :, None] == position[..., None, :]) * np.int16(1 << axis)
    return masks
