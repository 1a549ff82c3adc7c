"""A cell's likelihood as a function of its latent value, and straight lines fitted to its slope.

An answer falls at or below category j with probability F(threshold_j - latent), F logistic. The probability of a
category is F(above - latent) x (1 - F(below - latent)) x (1 - exp(below - above)), so a cell's log-likelihood is
one binomial for each threshold plus a constant.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from askagain.variance.cells import Floats, Ints

_REACH = 6.5  # standard deviations; a cell that is all 0 has a long tail on one side
_WIDEST_STEP = 1.25  # in logits
_FEWEST_NODES, _MOST_NODES = 8, 150  # on each side
_CELLS_AT_ONCE = 2048


class Lines(NamedTuple):
    """For each cell, d log-likelihood / d latent is about `score - weight x (latent - mean)`."""

    log_likelihood: float
    mean: Floats  # (cells,)
    scores: Floats  # (thresholds, cells): they add up to the score
    weights: Floats  # (thresholds, cells)


class Categories:
    def __init__(self, counts: Floats) -> None:
        """`counts` is (categories, cells), lowest category first."""
        self.counts, self.totals = counts, counts.sum(axis=1)
        self._above, self._beside = counts[1:], counts[1:] + counts[:-1]
        self._parts = [
            (part, list(self._thresholds_of(part)))
            for start in range(0, counts.shape[1], _CELLS_AT_ONCE)
            for part in [slice(start, start + _CELLS_AT_ONCE)]
        ]

    def _thresholds_of(self, part: slice) -> Iterator[tuple[int, Ints | slice]]:
        """Each threshold with the cells that have an answer next to it."""
        for position, beside in enumerate(self._beside[:, part]):
            cells = beside.nonzero()[0]
            yield position, slice(None) if len(cells) > 0.8 * len(beside) else cells

    def constant(self, thresholds: Floats) -> tuple[float, Floats, Floats]:
        """The part of the log-likelihood that is the gaps' alone, with its first and second derivatives in them."""
        gaps, inner = np.diff(thresholds), self.totals[1:-1]
        open_ = -np.expm1(-gaps)
        return float(inner @ np.log(open_)), inner * (1 - open_) / open_, -inner * (1 - open_) / open_**2

    def tangents(self, latent: Floats, thresholds: Floats) -> tuple[Lines, Floats]:
        """The lines at one point each, and the derivatives of their weights."""
        excess = latent - thresholds[:, None]
        softplus = np.logaddexp(0, excess)
        chance = np.exp(excess - softplus)
        weights = self._beside * chance * np.exp(-softplus)
        log_likelihood = float(np.vdot(self._above, excess) - np.vdot(self._beside, softplus))
        return Lines(log_likelihood, latent, self._above - self._beside * chance, weights), weights * (1 - 2 * chance)

    def averages(self, prior: tuple[Floats, Floats], guess: tuple[Floats, Floats], thresholds: Floats) -> Lines:
        """Each cell's likelihood integrated over a normal prior, and the least-squares lines under the posterior.

        `prior` and `guess` are means and variances. The nodes are evenly spaced around the guess at the
        posterior: Gauss-Hermite nodes would step over the edge of a cell that is all 0 or all 1.
        """
        mean, scores, weights = np.empty(len(prior[0])), np.zeros(self._above.shape), np.zeros(self._above.shape)
        log_likelihood = 0.0
        for part, used in self._parts:
            centre, spread = guess[0][part], np.sqrt(guess[1][part])
            side = min(max(ceil(_REACH * spread.max() / _WIDEST_STEP), _FEWEST_NODES), _MOST_NODES)
            step = spread * (_REACH / side)
            nodes = np.arange(-side, side + 1.0)
            latent = nodes[:, None] * step
            latent += centre
            log_mass = np.square(latent - prior[0][part])
            log_mass *= -0.5 / prior[1][part]
            log_mass += latent * self._above[:, part].sum(axis=0)
            odds, chances = np.exp(np.minimum(latent, 600)), []
            for position, cells in used:
                chance = odds[:, cells] * np.exp(-thresholds[position])
                either = 1 + chance
                chances.append(np.divide(chance, either, out=chance))
                log_mass[:, cells] -= self._beside[position, part][cells] * np.log(either, out=either)
            top = log_mass.max(axis=0)
            log_mass -= top
            mass = np.exp(np.maximum(log_mass, -40, out=log_mass), out=log_mass)
            total = mass.sum(axis=0)
            mass /= total
            log_likelihood += float((top + np.log(total * step / np.sqrt(2 * np.pi * prior[1][part]))).sum())
            middle = nodes @ mass
            mean[part] = centre + middle * step
            lever = (nodes[:, None] - middle) * mass
            width = (nodes @ lever - middle * lever.sum(axis=0)) * step
            for (position, cells), chance in zip(used, chances, strict=True):
                beside, expected = self._beside[position, part][cells], np.einsum("nc,nc->c", mass[:, cells], chance)
                scores[position, part][cells] = self._above[position, part][cells] - beside * expected
                chance -= expected
                weights[position, part][cells] = beside * np.einsum("nc,nc->c", lever[:, cells], chance) / width[cells]
        return Lines(log_likelihood - float(thresholds @ self.totals[1:]), mean, scores, weights)
