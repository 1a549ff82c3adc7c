"""Every evaluator against the dense textbook formulas, on random ragged designs."""

from itertools import combinations

import numpy as np
import pytest
from reference.textbook import reml_criterion

from askagain.variance.cells import Cells
from askagain.variance.likelihood import build, matrices, patched
from askagain.variance.likelihood.anova import weigh_strata
from askagain.variance.likelihood.balanced import Balanced
from askagain.variance.likelihood.blocks import Blocks
from askagain.variance.likelihood.dense import Dense
from askagain.variance.likelihood.direct import Direct
from askagain.variance.likelihood.layout import layout_by
from askagain.variance.likelihood.patched import Patched
from askagain.variance.likelihood.reductions import Independent


def random_study(seed, balanced_axis=False):
    """Rows on a grid with some cells empty and others short or long, a random set of terms, and variances."""
    rng = np.random.default_rng(seed)
    sizes = tuple(rng.integers(2, 5, rng.integers(2, 5)).tolist())
    loss = rng.choice([0, 0.1, 0.5])
    shape = (1, *sizes[1:]) if balanced_axis else sizes
    usual = rng.integers(1, 3)
    counts = np.where(rng.random(shape) < loss, rng.integers(0, 4, shape), usual)
    counts.flat[:2] = usual
    index = np.indices(sizes).reshape(len(sizes), -1).repeat(np.broadcast_to(counts, sizes).ravel(), axis=1)
    everything = 2 ** len(sizes) - 1
    masks = sorted({everything, *rng.integers(1, everything + 1, rng.integers(1, 12)).tolist()})
    masks = masks[: len(masks) - (len(masks) > 1 and rng.random() < 0.5)]
    variances = np.append(rng.exponential(size=len(masks)) * (rng.random(len(masks)) < 0.7), 0.3)
    return Cells.from_rows(index, sizes, rng.normal(size=index.shape[1])), masks, variances


def textbook(rows, masks, variances):
    """The criterion, its gradient, each P V_k and P y, from n x n matrices."""
    y = rows.means[:, 0]
    labels = [
        np.unique(
            rows.index[[axis for axis in range(len(rows.sizes)) if mask >> axis & 1]], axis=1, return_inverse=True
        )[1]
        for mask in masks
    ]
    patterns = [np.equal.outer(codes, codes) * 1.0 for codes in labels] + [np.eye(len(y))]
    inverse = np.linalg.inv(np.tensordot(variances, patterns, 1))
    p = inverse - np.outer(inverse.sum(1), inverse.sum(1)) / inverse.sum()
    gradient = [np.sum(p * v) - (y @ p) @ v @ (p @ y) for v in patterns]
    return reml_criterion(y, labels, variances[:-1], variances[-1]), gradient, (p @ v for v in patterns), p @ y


def direct(cells, masks, covariance):
    return Direct(cells, masks, covariance, has_mean=True, copies=1)


EVALUATORS = {
    "balanced": Balanced,
    "dense": lambda cells, masks: direct(cells, masks, Dense(cells, masks)),
    "one block": lambda cells, masks: direct(cells, masks, Blocks(cells, masks, layout_by(cells, masks, 0))),
    "blocks": lambda cells, masks: direct(cells, masks, Blocks(cells, masks, layout_by(cells, masks, 1))),
    "blocks of two factors": lambda cells, masks: direct(
        cells, masks, Blocks(cells, masks, layout_by(cells, masks, 3))
    ),
    "patched": lambda cells, masks: direct(cells, masks, Patched(cells, masks, 0, 0)),
    "patched along another factor": lambda cells, masks: direct(cells, masks, Patched(cells, masks, 0, 1)),
    "split": lambda cells, masks: build._split(cells, masks, 0, has_mean=True, copies=1),
    "chosen": lambda cells, masks: build._of_means(cells, masks, has_mean=True, copies=1),
}


def assert_matches_textbook(rows, masks, variances, make):
    everything = 2 ** len(rows.sizes) - 1
    cells = rows.pooled(everything)
    likelihood = build._of_rows(cells, make(cells, masks))
    criterion, gradient, _, residuals = textbook(rows, masks, variances)
    found = likelihood.evaluate(variances)
    assert found.criterion == pytest.approx(criterion, abs=1e-8)
    assert found.gradient == pytest.approx(gradient, abs=1e-7)
    by_cell = np.bincount(rows.grouping(everything)[0], residuals)
    assert likelihood.residuals(variances)[:, 0] == pytest.approx(by_cell, abs=1e-8)
    return likelihood


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("name", EVALUATORS)
def test_criterion_gradient_and_residuals(name, seed):
    assert_matches_textbook(*random_study(seed, balanced_axis=name == "split"), EVALUATORS[name])


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("name", ["blocks", "patched"])
def test_the_routines_for_wide_blocks(name, seed, monkeypatch):
    monkeypatch.setattr(matrices, "_NARROW", 0)
    monkeypatch.setattr(patched, "_ROWS_AT_ONCE", 3)
    monkeypatch.setattr(patched, "_STRATA_COST", 700 * (seed % 2))
    assert_matches_textbook(*random_study(seed), EVALUATORS[name])


@pytest.mark.parametrize("seed", range(10))
def test_splitting_again_and_again(seed, monkeypatch):
    monkeypatch.setattr(build, "CHEAP", -1e9)
    rows, masks, variances = random_study(seed, balanced_axis=True)
    masks = sorted({*masks, 2 ** len(rows.sizes) - 1})
    likelihood = assert_matches_textbook(
        rows, masks, np.resize(variances[::-1], len(masks) + 1)[::-1], EVALUATORS["chosen"]
    )
    assert isinstance(likelihood.between, Independent)


@pytest.mark.parametrize("variances", [[0.5, 0.3, 1.0], [0.5, 0.0, 1.0], [0.0, 1e-9, 1.0]])
def test_many_independent_shared_levels(variances):
    """Each block touches few of them."""
    rng = np.random.default_rng(1)
    index = np.array(np.divmod(rng.choice(100 * 240, 700, replace=False), 240))
    rows = Cells.from_rows(index, (100, 240), rng.normal(size=700))
    likelihood = assert_matches_textbook(rows, [1, 2], np.array(variances), EVALUATORS["blocks"])
    assert all(batch.touched is not None for batch in likelihood.between._covariance.batches)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", ["balanced", "dense", "split"])
def test_expected_information(name, seed):
    rows, masks, variances = random_study(seed, balanced_axis=name == "split")
    likelihood = assert_matches_textbook(rows, masks, variances, EVALUATORS[name])
    products = list(textbook(rows, masks, variances)[2])
    expected = np.array([[np.sum(a * b.T) for b in products] for a in products])
    found = likelihood.information(variances)
    for pair in [*combinations(range(len(variances)), 2), *enumerate(range(len(variances)))]:
        scale = np.sqrt(expected[pair[0], pair[0]] * expected[pair[1], pair[1]])
        assert found[pair] == pytest.approx(expected[pair], abs=1e-9 * scale + 1e-9)


def test_simulated_information_is_close_to_the_exact():
    """Too many cells for every row to be exact. A term with 170 df and 24 outcomes has a standard error of 2.2%."""
    rng = np.random.default_rng(0)
    index = np.indices((20, 10, 8)).reshape(3, -1).repeat(rng.choice([1, 2], 1600, p=[0.1, 0.9]), axis=1)
    cells = Cells.from_rows(index, (20, 10, 8), rng.normal(size=index.shape[1])).pooled(7)
    masks, variances = [1, 2, 4, 3, 5, 7], np.array([1, 0.5, 0, 0.2, 0.1, 0.3, 1])
    exact = Balanced(cells, masks).information(variances)
    found = EVALUATORS["patched"](cells, masks).information(variances)
    exact_rows, simulated = [0, 1, 2, 4], np.ix_([3, 5, 6], [3, 5, 6])
    assert found[exact_rows] == pytest.approx(exact[exact_rows], rel=1e-6, abs=1e-9)
    assert found[simulated] == pytest.approx(exact[simulated], rel=0.07)


def test_simulated_information_of_a_half_empty_design_with_many_terms(monkeypatch):
    """Its degrees of freedom must be positive and add up to the cells', or the intervals are NaN."""
    monkeypatch.setattr("askagain.variance.likelihood.direct._ENTRIES_AT_ONCE", 100_000)
    rng, sizes = np.random.default_rng(0), (3, 3, 3, 3, 3, 2)
    index = np.indices(sizes).reshape(6, -1)[:, rng.random(486) < 0.5]
    cells = Cells.from_rows(index, sizes, rng.normal(size=index.shape[1]))
    masks = [mask for mask in range(1, 63) if mask.bit_count() < 5]
    variances = np.append(rng.exponential(0.1, len(masks)) * (rng.random(len(masks)) < 0.1), 1)
    information = EVALUATORS["dense"](cells, masks).information(variances)
    assert np.linalg.eigvalsh(information).min() > 0
    assert variances @ information @ variances == pytest.approx(len(cells) - 1, rel=0.1)


@pytest.mark.parametrize("shape", [(3, 120), (120, 2, 3)])
def test_strata_are_weighed_along_short_and_long_axes(shape):
    rng = np.random.default_rng(0)
    weights, grid = rng.random(2 ** len(shape)), rng.normal(size=(*shape, 2))
    expected = np.zeros(grid.shape)
    for stratum, weight in enumerate(weights):
        part = grid
        for axis in range(len(shape)):
            mean = part.mean(axis, keepdims=True)
            part = part - mean if stratum >> axis & 1 else mean
        expected += weight * part
    assert weigh_strata(grid, weights) == pytest.approx(expected)
