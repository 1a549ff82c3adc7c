"""The restricted likelihood of a variance-components model, and the cheapest way to evaluate it."""

from askagain.variance.likelihood.build import dense_likelihood, restricted_likelihood
from askagain.variance.likelihood.interface import Evaluation, Likelihood

__all__ = ["Evaluation", "Likelihood", "dense_likelihood", "restricted_likelihood"]
