"""The smaller random designs again, with binary, ordinal and zero-inflated outcomes.

`latent.json` holds R's results on them. After any change here, run `benchmarks/latent_reference.py`.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.random import RandomState
from reference.designs import DESIGN_COUNT, Design, design

FAMILIES = ("binomial", "ordinal", "binomial", "hurdle")
MOST_ROWS, MOST_TERMS = 700, 8


def latent_design(index: int) -> tuple[str, Design]:
    """The family, and the design with an outcome that suits it."""
    case, family, rng = design(index), FAMILIES[index % len(FAMILIES)], RandomState(index)
    latent = rng.logistic(size=len(case.y))
    for term in case.lme4_terms:
        levels = case.grouping(term)
        latent += rng.choice([0, 0.5, 1, 2]) * rng.standard_normal(levels.max() + 1)[levels]
    shares = [0.2, 0.45, 0.6, 0.9][: rng.randint(2, 5)] if family == "ordinal" else [rng.choice([0.3, 0.6, 0.85])]
    y = np.digitize(latent, np.quantile(latent, shares)).astype(float)
    if family == "hurdle":
        y *= np.round((case.y - case.y.mean()) / case.y.std() + rng.standard_normal(len(y)) + 10, 6)
    return family, replace(case, table=case.table.with_columns(y=pl.Series(y)))


def small_designs() -> list[int]:
    cases = map(design, range(DESIGN_COUNT))
    return [n for n, case in enumerate(cases) if 60 <= len(case.y) <= MOST_ROWS and len(case.lme4_terms) <= MOST_TERMS]
