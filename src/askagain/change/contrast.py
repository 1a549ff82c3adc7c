"""The difference between two batches, like with like: within each stratum, then averaged over strata.

Strata have Mantel-Haenszel weights, n1 n2 / (n1 + n2), the same in both batches. So a changed mix moves nothing,
and a stratum that one batch lacks has no weight. Variances are of the linearised ratio, y = x - r c.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askagain.change.measures import Layout, Sums
from askagain.change.observations import Floats, quotient

_ROUNDING = 1e-11  # of a sum of squares, relative to its terms


def spread(layout: Layout, sums: Sums, weights: Floats, ratio: Floats) -> Floats:
    """For each series, the weighted sum over strata of the sample variance of x - ratio c."""
    weights = quotient(weights, sums.n - 1)
    stratum = layout.pair_stratum
    of_pairs, mean_x = weights[stratum], quotient(sums.x, sums.n[stratum])
    result = layout.over_pairs(of_pairs * (sums.xx - sums.x * mean_x))
    result -= 2 * ratio * layout.over_pairs(of_pairs * (sums.xc - sums.c[stratum] * mean_x))
    result += ratio**2 * layout.over_strata(weights * (sums.cc - sums.c * quotient(sums.c, sums.n)))
    return np.where(result > _ROUNDING * layout.over_pairs(of_pairs * sums.xx), result, 0.0)


@dataclass(frozen=True)
class Side:
    """One batch. Its level is the sum of weight * x, over `volume`, the sum of weight * c."""

    sums: Sums
    weight: Floats  # of one answer, in each stratum
    volume: Floats  # for each series
    level: Floats


class Contrast:
    """Arrays with one element for each series. They are zero where `comparable` is false."""

    def __init__(self, layout: Layout, before: Sums, after: Sums) -> None:
        self.layout, self.pooled = layout, before.plus(after)
        self.weight = quotient(before.n * after.n, self.pooled.n)
        self.before, self.after = self._side(before), self._side(after)
        self.comparable = (self.before.volume > 0) & (self.after.volume > 0)
        self.difference = (self.after.level - self.before.level) * self.comparable
        volume = self.before.volume + self.after.volume
        self.level = quotient(self.before.level * self.before.volume + self.after.level * self.after.volume, volume)
        self.step = quotient(2.0, volume)  # how far the difference moves when an x of 1 changes sides

    def _side(self, sums: Sums) -> Side:
        layout, weight = self.layout, quotient(self.weight, sums.n)
        volume = layout.over_strata(weight * sums.c)
        return Side(sums, weight, volume, quotient(layout.over_pairs(weight[layout.pair_stratum] * sums.x), volume))

    @cached_property
    def null_variance(self) -> Floats:
        """Of the difference, when answers are dealt to the batches at random within each stratum."""
        within = spread(self.layout, self.pooled, self.weight, self.level)
        return quotient(within, self.before.volume * self.after.volume)

    def answers(self, side: Side) -> Floats:
        return self.layout.over_strata(side.sums.n * (self.weight > 0))


def noise_limit(variance: Floats, event: Floats, gap: Floats, runs: Floats, z: Floats | float) -> Floats:
    """The smallest difference that a test at `z` standard errors calls a change.

    `event` is how far one answer can move the difference, and `gap` the correction for whole counts. Where nothing
    has varied so far, a change d brings its own variance, which it has to clear: with n `runs` in a stratum,
    event * d * (1 - d (n - 1) / (2n - 1)).
    """
    a = 1 + z**2 * event * quotient(runs - 1, 2 * runs - 1)
    b = event * (2 + z**2)
    from_nothing = (b + np.sqrt(np.maximum(b**2 - 4 * a * event**2, 0))) / (2 * a)
    return np.maximum(z * np.sqrt(variance) + gap, from_nothing)
