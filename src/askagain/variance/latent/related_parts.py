"""How a hurdle's parts move together, as when the brands that are named most also rank best.

The outcome is its mean beyond the hurdle times a 0/1 part, plus a deviation that is 0 at the zeros. The two fits give
each of those its components. What they cannot give is the correlation of the two in each term.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askagain.variance.cells import Cells, Floats, sum_by
from askagain.variance.design import Design
from askagain.variance.latent.observed import Moments, inclusion
from askagain.variance.moments import moment_estimates
from askagain.variance.uncertainty import ratio

# One cause tends to relate the parts in every term, so the terms' correlations are taken to differ by about this much.
_AMONG_TERMS = 0.4


@dataclass(frozen=True)
class Relation:
    masks: Sequence[int]
    correlations: Floats  # (terms,)
    errors: Floats

    def product(self, first: Moments, second: Moments, generator: np.random.Generator | None) -> Moments:
        """The outcome's moments. With a generator, the correlations are drawn."""
        whole, correlations = first.times(second), self.correlations
        if generator is not None:
            correlations = correlations + self.errors * generator.standard_normal(whole.covariances.shape)
        by_chance = np.square(second.mean)[:, None] * first.components(self.masks)
        most = 2 * np.sqrt(by_chance * np.maximum(whole.components(self.masks) - by_chance, 0))
        cross = np.clip(correlations, -1, 1) * np.sign(second.mean)[:, None] * most[:, :-1]
        # The total is known, so the residual must give up what the terms gain, and has only so much to give.
        cross *= np.minimum(ratio(most[:, -1], np.abs(cross.sum(axis=1))), 1)[:, None]
        return whole._replace(covariances=whole.covariances + cross @ inclusion(self.masks, self.masks).T)


def relation_of(design: Design, masks: Sequence[int], values: Floats) -> Relation:
    """By the method of moments, shrunk towards what the terms have in common. `values` is 0 at the hurdle."""
    cells, is_past = design.cells, values != 0
    deviations = np.where(is_past, values - values[is_past].mean(), 0.0)
    columns = is_past / is_past.std(), deviations / deviations.std()

    def components(column: Floats) -> Floats:
        means = sum_by(design.cell_of_row, column) / cells.counts
        squares = sum_by(design.cell_of_row, np.square(column - means[design.cell_of_row]))
        return moment_estimates(Cells(cells.index, cells.sizes, cells.counts, means[:, None], squares), masks)

    first, second, both = (components(column) for column in (*columns, columns[0] + columns[1]))
    scale = np.sqrt(np.maximum(first, 1e-12) * np.maximum(second, 1e-12))[:-1]
    found = np.clip((both - first - second)[:-1] / (2 * scale), -1, 1)
    # The mean at a term's level also holds the finer terms' effects, fewer of them the more levels it has.
    levels = np.array([*map(cells.levels, masks), cells.rows])
    held = inclusion([*masks, -1], masks).T * levels[:-1, None] / levels
    noise = (held @ np.maximum(first, 1e-12)) * (held @ np.maximum(second, 1e-12)) / scale**2 / (levels[:-1] - 1)
    weights = 1 / (noise + _AMONG_TERMS**2)
    common, pulled = weights @ found / (weights.sum() + 1), noise * weights
    errors = np.sqrt(_AMONG_TERMS**2 * pulled + pulled**2 / (weights.sum() + 1))
    return Relation(masks, found + pulled * (common - found), errors)
