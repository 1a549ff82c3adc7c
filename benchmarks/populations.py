"""Simulated populations whose observed-scale variance components are known exactly.

Two answers that share a set of factors have correlated latent effects. Their covariance on the observed
scale is a two-dimensional Gaussian integral, and the components follow by inclusion and exclusion.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

from askagain.api.simulate import PAPER_VARIANCES, simulate

FACTORS = ("brand", "language", "model", "prompt_id")
CELL = ":".join(FACTORS)
TERMS = [":".join(term) for order in range(1, 5) for term in combinations(FACTORS, order)]

EVERY_TERM = dict.fromkeys(TERMS, 0.004) | {CELL: 0.01, "residual": 0.015}
LANGUAGE_LED = {
    "brand": 0.3,
    "language": 1.0,
    "model": 0.1,
    "prompt_id": 0.05,
    "brand:language": 0.4,
    CELL: 0.8,
}
BRAND_LED = dict.fromkeys(TERMS, 0.08) | {
    "brand": 1.5,
    "language": 0.4,
    "model": 0.3,
    "prompt_id": 0.3,
    "brand:language": 0.4,
    "brand:prompt_id": 0.5,
    CELL: 1.5,
}

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


def _shared(variances: Mapping[str, float], factors: set[str]) -> float:
    return sum(variance for term, variance in variances.items() if set(term.split(":")) <= factors)


@dataclass(frozen=True)
class Population:
    """An outcome that is `tone` (Gaussian, or else 1) with a logistic `chance` (or else always), or 0."""

    tone: Mapping[str, float] | None = None
    chance: Mapping[str, float] | None = None
    rate: float = 1.0
    mean_tone: float = -0.25
    shape: Mapping[str, float] = field(default_factory=dict)
    terms: str = "all"

    def _chance_product(self, shared: float, intercept: float) -> float:
        """E[p p'] for two cells whose logits have `shared` variance in common."""
        own = max(sum(self.chance.values()) - shared, 0.0)
        given = expit(intercept + np.sqrt(shared) * _NODES[:, None] + np.sqrt(own) * _NODES) @ _WEIGHTS
        return float(given**2 @ _WEIGHTS)

    @cached_property
    def _intercept(self) -> float:
        return brentq(lambda intercept: self._chance_product(0.0, intercept) - self.rate**2, -20, 20)

    def components(self) -> dict[str, float]:
        def product(factors: set[str]) -> float:
            tone = self.mean_tone**2 + _shared(self.tone, factors) if self.tone else 1.0
            if not self.chance:
                return tone
            return tone * self._chance_product(_shared(self.chance, factors), self._intercept)

        truth = {}
        for term in TERMS:
            names = term.split(":")
            parts = [set(part) for order in range(len(names) + 1) for part in combinations(names, order)]
            truth[term] = round(sum((-1) ** (len(names) - len(part)) * product(part) for part in parts), 12)
        square = self.mean_tone**2 + sum(self.tone.values()) if self.tone else 1.0
        return truth | {"residual": self.rate * square - product(set(FACTORS))}

    def study(self, seed: int) -> pl.DataFrame:
        """A simulated study with the outcome `y`."""
        if self.chance:
            table = simulate(
                variances=self.chance, mean=self._intercept, outcome="mentioned", seed=seed, **self.shape
            ).rename({"mentioned": "y"})
            if not self.tone:
                return table
            sizes = {**self.shape, "missing": 0}
            tones = simulate(variances=self.tone, mean=self.mean_tone, seed=seed + 10**6, **sizes)
            table = table.join(tones, on=[*FACTORS, "iteration"])
            return table.with_columns(y=pl.col("y") * pl.col("sentiment_score")).drop("sentiment_score")
        table = simulate(variances=self.tone, mean=self.mean_tone, seed=seed, **self.shape)
        return table.rename({"sentiment_score": "y"})


POPULATIONS = {
    "Table 4": Population(tone=PAPER_VARIANCES),
    "Table 4, ragged": Population(tone=PAPER_VARIANCES, shape={"missing": 0.25}),
    "Table 4, M3": Population(tone=PAPER_VARIANCES, terms="m3"),
    "Every term": Population(tone=EVERY_TERM),
    "Every term, 70% gone": Population(tone=EVERY_TERM, shape={"missing": 0.7}),
    "35%, language-led": Population(chance=LANGUAGE_LED, rate=0.35),
    "35%, brand-led": Population(chance=BRAND_LED, rate=0.35),
    "7%, language-led": Population(chance=LANGUAGE_LED, rate=0.07),
    "7%, brand-led": Population(chance=BRAND_LED, rate=0.07),
    "7%, ragged": Population(chance=BRAND_LED, rate=0.07, shape={"missing": 0.25}),
    "92% zeros, by chance": Population(chance=LANGUAGE_LED, rate=0.08, tone={"residual": 0.2}),
    "92% zeros, by tone too": Population(
        chance=BRAND_LED, rate=0.08, tone={term: 6 * variance for term, variance in PAPER_VARIANCES.items()}
    ),
}
