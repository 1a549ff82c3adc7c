"""What the true latent variances and thresholds may be: the pivots of the working model, and one for its scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from askagain.variance.cells import Cells, Floats
from askagain.variance.latent.criteria import AS_NORMAL, Criterion
from askagain.variance.latent.fit import LatentFit, Solved
from askagain.variance.latent.kernels import cheapest_covariance
from askagain.variance.latent.observed import LOGISTIC_VARIANCE
from askagain.variance.likelihood.direct import Direct
from askagain.variance.likelihood.matrices import blas_threads
from askagain.variance.pivots import strata
from askagain.variance.uncertainty import Pivots

_LEAST_SCALE_DF = 4
_STRETCH = 1.2


def latent_pivots(fit: LatentFit, rows: int) -> Pivots:
    terms = len(fit.variances)
    unseen = np.where(fit.variances == 0, LOGISTIC_VARIANCE / rows, 0.0)
    if fit.solved is None:
        return Pivots(fit.variances, np.zeros((0, terms)), np.zeros(0), (), unseen, None)
    unseen[fit.positions] = 0.0
    (problem, optimum, by_cell), variances = fit.solved, fit.variances[fit.positions]
    with blas_threads(problem.structure.covariance.cost):
        problem.evaluate(optimum.variances)
        cells = replace(problem.cells, counts=problem.working.weights, means=problem.working.values[:, None])
        working = Direct(cells, problem.masks, cheapest_covariance(cells, problem.masks), has_mean=True, copies=1)
        found = strata(
            working, np.append(variances, 1.0), np.append(optimum.evaluation.gradient[: len(variances)], 0.0)
        )
        # The working residual is known, so its stratum adds nothing.
        to_variances, fitted, df, step = found.to_variances[:-1, :-1], found.fitted[:-1], found.df[:-1], found.step[:-1]
        loadings = (to_variances * np.maximum(fitted + step, 0.1 * fitted)).T
        if _is_fine(problem):
            scaled = variances + AS_NORMAL * np.eye(len(variances))[problem.finest]
            counted = (2 * np.square(loadings[:, problem.finest] / scaled[problem.finest]) / df).sum()
            if (excess := _scale_variance(by_cell or fit.solved) - counted) > 0:
                loadings, df = np.vstack([loadings, scaled]), np.append(df, max(2 / excess, _LEAST_SCALE_DF))
    place = np.eye(terms)[fit.positions]
    return Pivots(fit.variances + to_variances @ step @ place, loadings @ place, df, (), unseen, None)


def _is_fine(problem: Criterion) -> bool:
    """The finest term has so few answers at a level that it passes, in part, for the logistic noise."""
    return problem.cells.rows < 20 * problem.cells.levels(problem.masks[problem.finest])


def _scale_variance(solved: Solved) -> float:
    """Of the log of a factor that stretches the whole latent scale, which only the agreement of repeats pins down."""
    problem, point = solved.problem, solved.optimum.variances
    gradient, step = problem.evaluate(point).gradient, problem.stretched(point, _STRETCH) - point
    return float(2 * np.log(_STRETCH) ** 2 / max((problem.evaluate(point + step).gradient - gradient) @ step, 1e-6))


def threshold_draws(fit: LatentFit, cells: Cells, variances: Floats, generator: np.random.Generator) -> Floats:
    """To go with draws of the variances. The rate of a rare outcome hangs on the few languages that were asked."""
    stretch = np.ones(len(variances))
    if fit.solved is not None and _is_fine(fit.solved.problem):
        finest = fit.positions[fit.solved.problem.finest]
        stretch = np.sqrt((variances[:, finest] + AS_NORMAL) / (fit.variances[finest] + AS_NORMAL))
    return stretch[:, None] * fit.thresholds + mean_errors(cells, fit.masks, variances, generator)[:, None]


def mean_errors(cells: Cells, masks: Sequence[int], variances: Floats, generator: np.random.Generator) -> Floats:
    """Draws of the error of the overall mean, one for each row of variances."""
    levels = np.array([*map(cells.levels, masks), cells.rows])
    return np.asarray(np.sqrt(variances @ (1 / levels)) * generator.standard_normal(len(variances)))
