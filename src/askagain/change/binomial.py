"""The threshold for one rate, exactly: the two-sample bootstrap of a proportion is a difference of binomials."""

from dataclasses import dataclass
from math import ceil, gcd, sqrt

import numpy as np
from scipy.special import gammaln, ndtr, ndtri, xlog1py, xlogy

from askagain.change.intervals import Z
from askagain.change.observations import ALPHA, Floats, Ints

MOST_RUNS = 1_000_000
_MOST_RUNS_SEARCHED = 5_000  # above this, the closed form is within about 2% of the exact answer
_REACH = 8  # standard deviations that a distribution is followed for


class _Difference:
    """|X / n1 - Y / n2| for arrays of rates, in units of 1 / lcm(n1, n2)."""

    def __init__(self, first: int, second: int, rate: Floats, second_rate: Floats) -> None:
        self.units = first * second // gcd(first, second)
        counts, self._chances = _binomial(first, rate)
        self._positions, self._stride = counts * (self.units // first), self.units // second
        counts, chances = _binomial(second, second_rate)
        self._lowest, self._below = counts[:, :1], np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0)))

    def within(self, distance: Ints) -> Floats:
        def below(position: Ints) -> Floats:
            index = np.clip(position // self._stride + 1 - self._lowest, 0, self._below.shape[1] - 1)
            return np.take_along_axis(self._below, index, axis=1)

        inside = below(self._positions + distance[:, None]) - below(self._positions - distance[:, None] - 1)
        chance: Floats = (self._chances * inside).sum(axis=1)
        return chance


def _binomial(runs: int, rate: Floats) -> tuple[Ints, Floats]:
    reach = ceil(_REACH * sqrt(runs * (rate * (1 - rate)).max())) + _REACH
    width = min(2 * reach, runs) + 1
    counts = np.clip((runs * rate).astype(np.intp) - reach, 0, runs + 1 - width)[:, None] + np.arange(width)
    logs = xlogy(counts, rate[:, None]) + xlog1py(runs - counts, -rate[:, None])
    chances = np.exp(logs + gammaln(runs + 1) - gammaln(counts + 1) - gammaln(runs - counts + 1))
    return counts, chances / chances.sum(axis=1, keepdims=True)


def off_the_edge(rate: Floats, runs: Floats | int) -> Floats:
    """0 of n is no proof of 0%. Laplace's rule takes it as 1 of n + 2, and the same at 100%."""
    return np.where(rate <= 0, 1 / (runs + 2), np.where(rate >= 1, 1 - 1 / (runs + 2), rate))


def thresholds(rate: Floats, first: int, second: int) -> Floats:
    """The 95th percentile of the distance between two samples' rates, and never less than one answer."""
    difference = _Difference(first, second, rate, rate)
    guess, lattice = closed_form(rate, first, second) * difference.units, difference.units // min(first, second)
    low, high = np.maximum(guess.astype(np.intp) - 3 * lattice, -1), guess.astype(np.intp) + 3 * lattice
    while (high - low > 1).any():
        middle = (low + high + 1) // 2
        enough = difference.within(middle) >= 1 - ALPHA - 1e-12
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.where(high > 0, high, lattice) / difference.units


def closed_form(rate: Floats, first: int, second: int) -> Floats:
    return Z * np.sqrt(rate * (1 - rate) * (1 / first + 1 / second))


@dataclass(frozen=True)
class Batches:
    """Two batches of these runs, the first at a known rate. A change is signed, and is the second batch's."""

    rate: float
    first: int
    second: int

    @property
    def _rate(self) -> Floats:
        return off_the_edge(np.array([self.rate]), self.first)

    @property
    def threshold(self) -> float:
        return float(thresholds(self._rate, self.first, self.second)[0])

    @property
    def closed_form(self) -> float:
        return float(closed_form(self._rate, self.first, self.second)[0])

    def power(self, change: float, threshold: float | None = None) -> float:
        """The chance that the difference exceeds the threshold."""
        rates = np.array([[self.rate], [min(max(self.rate + change, 0), 1)]])
        difference = _Difference(self.first, self.second, *rates)
        distance = round((threshold or self.threshold) * difference.units)
        return float(np.clip(1 - difference.within(np.array([distance]))[0], 0, 1))

    def closed_form_power(self, change: float) -> float:
        after = self.rate + change
        error = sqrt(max(self.rate * (1 - self.rate) / self.first + after * (1 - after) / self.second, 1e-300))
        return float(ndtr((change - self.closed_form) / error) + ndtr((-change - self.closed_form) / error))

    def detectable(self, power: float, direction: int) -> float | None:
        """The smallest change in this direction that has the power, if one does."""
        low, high, threshold = 0.0, 1 - self.rate if direction > 0 else self.rate, self.threshold
        if self.power(direction * high, threshold) < power:
            return None
        while high - low > 1e-5 * high:
            middle = (low + high) / 2
            low, high = (low, middle) if self.power(direction * middle, threshold) >= power else (middle, high)
        return high


def runs_needed(rate: float, change: float, power: float) -> int:
    """The fewest runs in each batch at which the change exceeds the threshold with this chance."""
    after = rate + change
    errors = Z * sqrt(2 * rate * (1 - rate)) + ndtri(power) * sqrt(rate * (1 - rate) + after * (1 - after))
    guess = ceil((errors / change) ** 2)
    if guess > _MOST_RUNS_SEARCHED or 5 / abs(change) > _MOST_RUNS_SEARCHED:
        return max(guess, ceil(5 / abs(change)))
    # Power is a saw in the runs, whose teeth are about 1 / change long, so a bisection could miss the first.
    runs = max(int(0.98 * guess - 1.5 / abs(change)), 1)
    while Batches(rate, runs, runs).power(change) < power:
        runs += 1
    return runs


def runs_for_exact_test(rate: float, change: float, power: float) -> int:
    """The same for Fisher's test, which does not know the rate: Fleiss' formula with a continuity correction."""
    after, mean = rate + change, rate + change / 2
    errors = Z * sqrt(2 * mean * (1 - mean)) + ndtri(power) * sqrt(rate * (1 - rate) + after * (1 - after))
    runs = (errors / change) ** 2
    return ceil(runs / 4 * (1 + sqrt(1 + 4 / (runs * abs(change)))) ** 2)
