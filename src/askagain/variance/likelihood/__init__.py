"""The restricted likelihood of a variance-components model, and the cheapest way to evaluate it."""

from askagain.variance.likelihood.build import restricted_likelihood
from askagain.variance.likelihood.interface import Evaluation, Likelihood

__all__ = ["Evaluation", "Likelihood", "restricted_likelihood"]
