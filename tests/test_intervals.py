"""Intervals against exact formulas and short simulations. benchmarks/interval_coverage.py has the long ones."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats

from askagain import decompose, simulate
from askagain.api import analysis
from askagain.variance.cells import Cells
from askagain.variance.moments import deletion_shifts, moment_estimates

TRUTH = {"brand": 1.0, "prompt_id": 0.6, "brand:prompt_id": 0.5, "residual": 1.0}


def two_way(brands=12, prompts=6, repeats=3, **options):
    options = {"variances": TRUTH, "missing": 0} | options
    return simulate(brands=brands, languages=1, models=1, prompts=prompts, repeats=repeats, **options)


def test_the_residuals_interval_is_the_chi_square_one():
    residual, df = decompose(two_way()).components[-1], 12 * 6 * 2
    exact = residual.variance * df / stats.chi2.ppf([0.975, 0.025], df)
    assert (residual.lower, residual.upper) == pytest.approx(exact, rel=0.01)  # 20,000 draws


def test_a_main_effects_interval_is_the_generalized_pivot():
    table = two_way(variances=TRUTH | {"brand": 9.0})
    cells = table.sort("brand", "prompt_id")["sentiment_score"].to_numpy().reshape(12, 6, 3).mean(2)
    between = np.square(cells.mean(1) - cells.mean()).sum() * 18
    both = np.square(cells - cells.mean(0) - cells.mean(1, keepdims=True) + cells.mean()).sum() * 3
    rng = np.random.default_rng(1)
    pivot = (between / rng.chisquare(11, 400_000) - both / rng.chisquare(55, 400_000)) / 18
    brand = decompose(table).components[0]
    assert (brand.lower, brand.upper) == pytest.approx(np.quantile(pivot, [0.025, 0.975]), rel=0.04)


@pytest.mark.parametrize("missing", [0, 0.6])
def test_gaussian_coverage(missing):
    results = [decompose(two_way(missing=missing, seed=seed)).components for seed in range(150)]
    held = np.array([[c.lower <= TRUTH[c.term] <= c.upper for c in components] for components in results])
    assert held.mean(axis=0).min() >= 0.89  # 95%, less 3.3 standard errors
    assert 0.92 <= held.mean() <= 0.98


def test_the_residuals_share_is_covered_among_many_uncertain_terms():
    factors = ["brand", "language", "model", "prompt_id"]
    truth = {":".join(term): 1.0 for order in range(1, 5) for term in combinations(factors, order)} | {"residual": 4.0}
    studies = (simulate(brands=6, languages=3, variances=truth, missing=0, seed=seed) for seed in range(100))
    residuals = [decompose(table).components[-1] for table in studies]
    assert np.mean([c.share_lower <= 4 / 19 <= c.share_upper for c in residuals]) >= 0.89


def test_a_rare_outcome_is_covered():
    """Plain pivots cover the residual about one time in five here."""
    logits, mean = {"brand": 0.5, "prompt_id": 1.0}, -3.2
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    rate = 1 / (1 + np.exp(-mean - nodes * np.sqrt(1.5)))
    truth = rate * (1 - rate) @ weights / weights.sum()
    studies = (two_way(20, 8, 20, outcome="mentioned", variances=logits, mean=mean, seed=seed) for seed in range(80))
    residuals = [decompose(table).components[-1] for table in studies]
    assert np.mean([c.lower <= truth <= c.upper for c in residuals]) >= 0.88
    assert np.median([c.upper / c.lower for c in residuals]) < 8


@pytest.mark.parametrize("seed", range(5))
def test_a_zero_has_a_positive_upper_limit(seed):
    zeros = [c for c in decompose(simulate(seed=seed)).components if c.boundary]
    assert zeros
    assert all(c.variance == c.lower == c.share == 0 < c.upper < 0.01 and c.share_upper > 0 for c in zeros)


def test_the_seed_decides_the_draws():
    table = two_way(outcome="mentioned", variances=None)
    assert decompose(table).to_dict() == decompose(table).to_dict()
    assert decompose(table, seed=1).components[0].upper != decompose(table).components[0].upper


@pytest.mark.parametrize("seed", range(3))
def test_the_jackknife_equals_deleting_and_estimating_again(seed):
    rng = np.random.default_rng(seed)
    index = np.stack([rng.integers(size, size=400) for size in (6, 5, 4)])
    values, masks = rng.normal(size=400) + index[0], [1, 2, 4, 3, 7]

    def cells_of(kept):
        return Cells.from_rows(index[:, kept], (6, 5, 4), values[kept]).pooled(7)

    cells = cells_of(slice(None))
    whole = moment_estimates(cells, masks)
    again = [moment_estimates(cells_of(index[1] != level), masks) - whole for level in range(5)]
    assert deletion_shifts(cells, masks, whole, cells.index[1]) == pytest.approx(np.array(again), abs=1e-9)


def test_the_bootstrap_refits_redrawn_brands_as_distinct_brands():
    table = two_way(missing=0.1)
    result = decompose(table, intervals="brand-bootstrap", resamples=20, seed=3)
    brands, rng = table.sort("brand").partition_by("brand"), np.random.default_rng(3)
    refits = []
    for _ in range(20):
        drawn = [brands[donor].with_columns(brand=n) for n, donor in enumerate(rng.integers(np.full(12, 12)))]
        refits.append([c.variance for c in decompose(pl.concat(drawn), intervals="none").components])
    assert result.to_dict()["uncertainty"]["replicates"] == pytest.approx(np.array(refits), abs=1e-4)
    assert result.components[0].upper == pytest.approx(np.quantile(refits, 0.975, axis=0)[0], abs=1e-4)
    assert result.failed_refits == 0


def test_failed_refits_are_counted(monkeypatch):
    fit_variances, calls = analysis.fit_variances, iter(range(100))

    def failing(*arguments):
        if next(calls) % 4 == 1:  # the first call is the fit itself
            raise np.linalg.LinAlgError
        return fit_variances(*arguments)

    monkeypatch.setattr(analysis, "fit_variances", failing)
    result = decompose(two_way(), intervals="brand-bootstrap", resamples=40)
    assert result.failed_refits == 10
    assert "10 of 40 refits failed" in " ".join(str(result).split())


@pytest.mark.parametrize("seed", [1, 2, 41, *range(100, 130)])
def test_a_handful_of_rows_with_many_terms_has_finite_intervals(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, 12)
    labels = {name: rng.integers(rng.integers(2, 4), size=rows) for name in ("language", "prompt", "brand", "topic")}
    table = pl.DataFrame(labels | {"y": rng.integers(2, size=rows) if seed % 2 else np.arange(rows)})
    for component in decompose(table).components:
        assert 0 <= component.lower <= component.variance <= component.upper < np.inf
