"""The default intervals: generalized pivots, widened by a jackknife unless the outcome looks Gaussian.

Any design has *equivalent strata*. With terms in order from coarse to fine, the information matrix
factors as A' D A, with A unit upper triangular. Row s of A holds the expected mean square of stratum s,
and D its degrees of freedom. On a balanced design these are the ANOVA table's, exactly.
"""

from typing import NamedTuple

import numpy as np

from askagain.variance.cells import Floats, Ints, axes_of
from askagain.variance.design import Design
from askagain.variance.fit import Estimation, Fit
from askagain.variance.likelihood import Likelihood
from askagain.variance.moments import deletion_shifts, moment_estimates
from askagain.variance.uncertainty import Pivots

MOST_GROUPS = 30  # a facet with more levels is left out a group at a time


def pivots_for(design: Design, fit: Fit) -> Pivots:
    """In the outcome's own units."""
    terms, unit = len(fit.variances), design.scale**2
    most = 0.25 if design.is_binary else None
    # By the rule of three: a deviation as large as the outcome's range, too rare to have been seen.
    span = 1.0 if design.is_binary else float(np.ptp(design.values))
    estimation = fit.estimation
    tries = design.cells.rows - (estimation.cells.rows if estimation else 1)
    unseen = np.full(terms, span**2 / max(tries, 1))
    if estimation is None:
        return Pivots(np.zeros(terms), np.zeros((0, terms)), np.zeros(0), (), unseen, most)

    unseen[estimation.positions] = 0.0
    place = np.eye(terms)[estimation.positions]
    variances, gradient = estimation.optimum.variances, estimation.optimum.evaluation.gradient
    expectations, to_variances, fitted, df, step = strata(estimation.likelihood, variances, gradient)
    swings: list[Floats] = []
    if looks_gaussian(design, estimation):
        observed = np.maximum(fitted + step, 1e-3 * fitted)
    else:
        # Counts can tie exactly, which makes a mean square of zero less telling than a Gaussian one.
        observed = np.maximum(fitted + step, 0.1 * fitted)
        df, swings = _jackknife(design, estimation, expectations / np.maximum(observed, fitted)[:, None], df)
    return Pivots(
        centre=(variances + to_variances @ step) @ place * unit,
        loadings=(to_variances * observed).T @ place * unit,
        df=df,
        swings=tuple(swing @ place for swing in swings),
        unseen=unseen,
        most=most,
    )


class Strata(NamedTuple):
    expectations: Floats  # A
    to_variances: Floats  # its inverse
    fitted: Floats  # the mean squares that the estimates imply
    df: Floats
    step: Floats  # from those to the observed ones


def strata(likelihood: Likelihood, variances: Floats, gradient: Floats) -> Strata:
    expectations, weights = _factored(likelihood.information(variances))
    to_variances = np.asarray(np.linalg.inv(expectations), dtype=float)
    # A stratum with less than one degree of freedom would have a pivot with no usable quantiles.
    fitted = np.maximum(expectations @ variances, 1 / np.sqrt(weights))
    # One scoring step without bounds leads from the fitted mean squares to the observed ones.
    return Strata(expectations, to_variances, fitted, weights * fitted**2, -(gradient @ to_variances) / weights)


def _factored(information: Floats) -> tuple[Floats, Floats]:
    """A and D. Elimination by hand, because Cholesky gives up where rounding leaves a pivot at zero."""
    remaining = information.copy()
    expectations, weights = np.eye(len(information)), np.empty(len(information))
    least = np.maximum(1e-12 * np.abs(information.diagonal()), 1e-100)
    for stratum, row in enumerate(remaining):
        pivots = np.maximum(remaining.diagonal(), least)
        weights[stratum] = pivots[stratum]
        # With a residual near zero, rounding can leave correlations above 1, which would grow at every step.
        most = np.sqrt(pivots[stratum] * pivots)
        np.clip(row, -most, most, out=row)
        expectations[stratum, stratum + 1 :] = row[stratum + 1 :] / weights[stratum]
        remaining[stratum + 1 :] -= expectations[stratum, stratum + 1 :, None] * row
    return expectations, weights


def looks_gaussian(design: Design, estimation: Estimation) -> bool:
    """No value is common, and neither repeats nor cells are clearly skewed or heavy-tailed."""
    ties = int(np.unique(design.values, return_counts=True)[1].max())
    if ties > max(2, 0.1 * len(design.values)):
        return False
    cells, variances = estimation.cells, estimation.optimum.variances
    own = sum(v for mask, v in zip(estimation.masks, variances, strict=False) if mask == cells.varying)
    between = estimation.likelihood.residuals(variances)[:, 0] * np.sqrt(own + variances[-1] / cells.counts)
    counts = design.cells.counts[design.cell_of_row]
    within = (design.values - design.centre) / design.scale - design.cells.means[design.cell_of_row, 0]
    within = within[counts > 1] / np.sqrt(1 - 1 / counts[counts > 1])
    return _is_bell_shaped(between) and (estimation.grouped_by is not None or _is_bell_shaped(within))


def _is_bell_shaped(sample: Floats) -> bool:
    if len(sample) < 20 or sample.std() == 0:
        return True
    standard = (sample - sample.mean()) / sample.std()
    squares = standard * standard
    skew, kurtosis = (squares * standard).mean(), (squares * squares).mean() - 3
    error = np.sqrt(6 / len(sample))
    return bool(abs(skew) < max(0.3, 3.5 * error) and kurtosis < max(0.5, 9 * error))


def _jackknife(design: Design, estimation: Estimation, relative: Floats, df: Floats) -> tuple[Floats, list[Floats]]:
    """Degrees of freedom lowered for heavy tails, and each facet's deviations beyond a Gaussian's.

    On a rare outcome every component grows with the rate, and the rate depends on which few languages and
    models were drawn. Leaving out one level at a time shows by how much. `relative` turns a shift in the
    variances into the relative change of each mean square.
    """
    cells, masks = estimation.cells, estimation.masks
    estimates = moment_estimates(cells, masks)
    inflation = np.full(len(df), np.inf)
    facets: list[tuple[Floats, Floats]] = []
    for axis in axes_of(cells.varying & design.cell_mask):
        groups: Ints = cells.grouping(design.closure(1 << axis))[0] % MOST_GROUPS
        changes = deletion_shifts(cells, masks, estimates, groups) @ relative.T
        count = len(changes)
        # A Gaussian stratum's own noise shows when one of its own facets is thinned.
        own = np.array([*(mask >> axis & 1 for mask in masks), 0.0])
        if count >= 5:
            inflation = np.where(own, np.minimum(inflation, changes.var(axis=0) * (count - 1) * df / 2), inflation)
        logs = np.log(np.maximum(1 + changes, 0.2))
        facets.append(((logs - logs.mean(axis=0)) * np.sqrt(1 - 1 / count), own))
    # The quietest facet shows the excess that comes from single cells rather than from whole levels.
    inflation = np.clip(np.where(np.isinf(inflation), 1, inflation), 1, 3)
    df = np.maximum(df / inflation, np.minimum(df, 7))
    swings = []
    for deviations, own in facets:
        variance = np.maximum(np.square(deviations).sum(axis=0), 1e-300)
        swings.append(deviations * np.sqrt(np.maximum(variance - own * 2 / df, 0) / variance))
    return df, swings
