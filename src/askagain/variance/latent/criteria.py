"""Two approximations to the likelihood of a cumulative logit model, as problems for the optimiser.

A point holds the variances, then the gaps between thresholds, then (for Laplace) the first threshold.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import log, pi

import numpy as np

from askagain.variance.cells import Cells, Floats, contains
from askagain.variance.latent.categories import Categories, Lines
from askagain.variance.latent.working import Structure, Working, as_observations
from askagain.variance.likelihood import Evaluation

# The normal distribution that is closest to the logistic has this variance.
AS_NORMAL = 1.7**2
_MOST_SWEEPS = 200


class Criterion(ABC):
    has_mean: bool
    # Where terms separate the categories, the likelihood rises for ever. A penalty stops the total just past this.
    most_variance: float
    working: Working  # at the last point evaluated

    def __init__(self, cells: Cells, masks: Sequence[int], question: int) -> None:
        """`cells.means` holds the shares of the categories. `question` is the mask of what repeats have in common."""
        self.cells, self.masks = cells, masks
        categories = Categories(np.ascontiguousarray((cells.means.T * cells.counts).round()))
        self.structure, self.categories, self.terms = Structure(cells, masks, self.has_mean), categories, len(masks)
        has_repeats = cells.levels(question) < len(cells)
        self.of_cells = np.array([contains(question, mask) or not has_repeats for mask in masks])
        # Answers may outnumber the cells, but it is the agreement of repeats that tells a term from the noise.
        self.finest = max(reversed(range(len(masks))), key=lambda n: (self.of_cells[n], cells.levels(masks[n])))
        gaps = len(categories.totals) - 2
        # Threshold j is the first plus the first j gaps.
        self._summing = np.tri(gaps + 1, gaps + (not self.has_mean), -1)
        self._summing[:, gaps:] = 1

    def _point(self, variances: Floats, thresholds: Floats) -> Floats:
        return np.concatenate([variances, np.diff(thresholds), thresholds[: not self.has_mean]])

    def starts(self, variances: Floats, thresholds: Floats) -> list[Floats]:
        return [self._point(variances, thresholds)]

    def thresholds(self, point: Floats) -> Floats:
        return self._summing @ point[self.terms :]

    def stretched(self, point: Floats, factor: float) -> Floats:
        """A wider latent scale with the same rates: the finest term makes up for the noise, which cannot grow."""
        variances = point[: self.terms] * factor
        variances[self.finest] = max(variances[self.finest] + AS_NORMAL * (factor - 1), 0.0)
        return np.append(variances, point[self.terms :] * np.sqrt(factor))

    def floor(self, point: Floats) -> Floats:
        lower = np.append(np.zeros(self.terms), point[self.terms :] / 4)
        if not self.has_mean:
            lower[-1] = point[-1] - 10
        return lower

    def evaluate(self, point: Floats) -> Evaluation:
        variances, thresholds = point[: self.terms], self.thresholds(point)
        most = self.most_variance
        if variances.sum() > 10 * most or np.square(thresholds).max() > 200 * most:
            raise np.linalg.LinAlgError("the step is far too long")
        criterion, lines, pull, by_threshold = self._integrate(variances, thresholds)
        working, gaps = self.working, slice(self.terms, self.terms + len(thresholds) - 1)
        constant, slopes, bends = self.categories.constant(thresholds)
        patterns = self.structure.times_patterns(working.residuals)
        gradient = np.append(working.traces - pull @ patterns, by_threshold @ self._summing)
        gradient[gaps] -= 2 * slopes

        # Raising a threshold lowers each cell's working value by that threshold's part of the cell's weight.
        own = self._summing.T @ lines.weights
        moved = np.hstack([patterns, -np.sqrt(2) * (own / working.weights).T])
        curvature = moved.T @ working.project(moved)
        inside = (self._summing.T * lines.weights.sum(axis=1)) @ self._summing - (own / working.weights) @ own.T
        curvature[self.terms :, self.terms :] += 2 * inside
        curvature[gaps, gaps] -= 2 * np.diag(bends)

        if (excess := variances.sum() / most - 1) > 0:
            criterion += 100 * excess**2
            gradient[: self.terms] += 200 * excess / most
            curvature[: self.terms, : self.terms] += 200 / most**2
        return Evaluation(criterion - 2 * constant, gradient, np.zeros(len(point)), (curvature + curvature.T) / 2)

    @abstractmethod
    def noise(self, point: Floats) -> float: ...

    @abstractmethod
    def _integrate(self, variances: Floats, thresholds: Floats) -> tuple[float, Lines, Floats, Floats]:
        """The criterion, the final lines, the p in `gradient = tr(P V_k) - p' V_k r`, and the thresholds' gradient."""


class Laplace(Criterion):
    """The likelihood of glmer, glmmTMB and clmm: every effect at its mode."""

    has_mean, most_variance = False, 1e4

    def __init__(self, cells: Cells, masks: Sequence[int], question: int) -> None:
        super().__init__(cells, masks, question)
        self._residuals = np.zeros(len(cells))

    def starts(self, variances: Floats, thresholds: Floats) -> list[Floats]:
        """On rare outcomes Laplace has a second optimum, where one fine term takes nearly all of a huge variance."""
        fine = [term for term, mask in enumerate(self.masks) if 10 * self.cells.levels(mask) > self.cells.rows][-3:]
        rivals = [self._point(50 * np.eye(self.terms)[term] + 0.01, 2 * thresholds) for term in fine]
        return [self._point(variances, thresholds), self._point(np.ones(self.terms), thresholds), *rivals]

    def noise(self, point: Floats) -> float:
        return 0.0

    def _integrate(self, variances: Floats, thresholds: Floats) -> tuple[float, Lines, Floats, Floats]:
        def at(residuals: Floats) -> tuple[float, Lines, Floats, Floats]:
            latent = self.structure.times_patterns(residuals) @ variances
            lines, skews = self.categories.tangents(latent, thresholds)
            return float(residuals @ latent) - 2 * lines.log_likelihood, lines, skews, residuals

        misfit, lines, skews, residuals = min(at(self._residuals), at(0 * self._residuals), key=lambda state: state[0])
        for _ in range(_MOST_SWEEPS):
            working = Working(self.structure, variances, *as_observations(lines, variances))
            if np.abs(working.posterior[0] - lines.mean) @ working.weights < 1e-9 * working.weights.sum():
                break
            step = working.residuals - residuals
            while (reached := at(residuals + step))[0] > misfit + 1e-9 * abs(misfit):
                step /= 2
            misfit, lines, skews, residuals = reached
        self.working, self._residuals = working, residuals
        # The determinant also moves with the mode, through the weights.
        uncertain = working.posterior[1]
        skew = uncertain * skews.sum(axis=0) / working.weights
        carried = working.project(skew[:, None])[:, 0]
        shift = skew - carried / working.weights
        by_threshold = 2 * lines.scores.sum(axis=1) - skews @ uncertain + lines.weights @ shift
        criterion = misfit + working.log_determinant + float(np.log(working.weights).sum())
        return criterion, lines, residuals - carried, by_threshold


class Quadrature(Criterion):
    """Expectation propagation: each cell's latent value is integrated by quadrature, given the other cells.

    The lines are refitted until they agree with the integrals. The likelihood is then stationary in them, so its
    gradient is the working model's. The overall level is integrated out too, as REML does.
    """

    has_mean, most_variance = True, 400.0

    def __init__(self, cells: Cells, masks: Sequence[int], question: int) -> None:
        super().__init__(cells, masks, question)
        self._observations: tuple[Floats, Floats] | None = None

    def noise(self, point: Floats) -> float:
        return 1e-3

    def _first_observations(self, thresholds: Floats) -> tuple[Floats, Floats]:
        edges = np.concatenate([[thresholds[0] - 4], thresholds, [thresholds[-1] + 4]])
        counts = self.categories.counts
        return 0.15 * counts.sum(axis=0), (edges[1:] + edges[:-1]) / 2 @ counts / counts.sum(axis=0)

    def _integrate(self, variances: Floats, thresholds: Floats) -> tuple[float, Lines, Floats, Floats]:
        weights, values = self._observations or self._first_observations(thresholds)
        share, previous, enough = 1.0, None, None
        for _ in range(_MOST_SWEEPS):
            working = Working(self.structure, variances, weights, values)
            lines = self.categories.averages(working.cavity, working.posterior, thresholds)
            new_weights, new_values = as_observations(lines, variances)
            change = _change(working, new_weights, new_values)
            disagreement = float(change @ change)
            # Far from the optimum the steps are long, and rough lines will do.
            enough = enough or min(max(1e-3 * disagreement, 1e-5), 1)
            if disagreement < enough:
                break
            # Cells that pull on one effect can overshoot together, and then swing back.
            swings = previous is not None and change @ previous < -0.3 * (previous @ previous)
            share, previous = share / 2 if swings else min(1.25 * share, 1.0), change
            kept, added = (1 - share) * weights, share * new_weights
            weights, values = kept + added, (kept * values + added * new_values) / (kept + added)
        else:
            raise np.linalg.LinAlgError("the lines did not settle")
        self.working, self._observations = working, (new_weights, new_values)
        criterion = working.log_determinant - log(2 * pi) - 2 * lines.log_likelihood
        criterion += float(np.log(working.precisions).sum() + working.residuals @ working.cavity[0])
        return criterion, lines, working.residuals, 2 * lines.scores.sum(axis=1)


def _change(working: Working, weights: Floats, values: Floats) -> Floats:
    """From the working lines to new ones, scaled so that the squares add up to about the criterion's error."""
    (mean, variance), passed_on = working.posterior, working.precisions / working.weights
    in_scores = (weights * (values - mean) - working.residuals) * passed_on
    in_weights = (weights - working.weights) * passed_on**2 * np.sqrt(variance)
    return np.ravel(np.array([in_scores, in_weights]) / np.sqrt(np.maximum(weights, working.weights) * passed_on))
