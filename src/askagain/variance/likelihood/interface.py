"""What every evaluator provides.

The cell means y have covariance V = sum_k variance_k V_k, where V_k is 1 for two cells at the same
level of term k, and the last V_k, the residual's, is diag(1 / count). P is the inverse of V with the
overall mean projected out.
"""

from typing import NamedTuple, Protocol

from askagain.variance.cells import Floats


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


class Inverse(Protocol):
    log_determinant: float  # of V
    traces: Floats  # (terms,): tr(V^-1 V_k)

    def solve(self, columns: Floats) -> Floats:
        """V^-1 columns."""


class Covariance(Protocol):
    """Everything about V that does not depend on the variances."""

    cost: float

    def invert(self, variances: Floats) -> Inverse: ...
