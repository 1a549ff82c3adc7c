"""Ordinary drift, learned from the past, and the test of a lasting shift against it.

Each period gives one difference from the baseline. Its sampling variance is known, and its sampling error is
independent of the earlier differences'. The rest is drift: a stationary AR(1) process, less that process's mean over
the baseline. A Kalman filter follows those two states under each of a grid of drift sizes and autocorrelations, and
estimates a shift from each recent onset by generalised least squares. The p-value is the mean of the grid's, by how
well each explains the history. With independent drift that is a t test, in which the variance cannot be below the
sampling variance.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from askagain.change.observations import Floats, Ints, Mask

LEARNING = 4  # differences, so five periods, before the first test

_SIZES = 28
_AUTOCORRELATIONS = np.array([0.0, 0.5, 0.85])

# These were set by simulation, to hold the false alarms at every size of independent drift.
# The part of a period's level for each onset, latest first. One odd period, or a slow wander, proves the least.
_ONSET_LEVELS = np.array([0.2, 0.6, 1, 0.8, 0.5, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4])
_QUIET_ODDS, _QUIET_DRIFT = 100, 0.25  # the prior's lean to independent drift of under this part of the noise
_LEVELS_TO_ALARMS = 0.37  # a series' levels sum to this times its chance of a false alarm

ONSETS = len(_ONSET_LEVELS)


class Shifts(NamedTuple):
    """For each series that raised an alarm."""

    series: Ints
    onset: Ints
    baseline: Floats
    size: Floats
    standard_error: Floats


def spending(periods: int, horizon: int) -> Floats:
    """Each period's level, for a false-alarm chance of 1 in any `horizon` periods.

    Most goes on the 12th to 15th: by then there is a baseline, but little is known about the drift.
    """
    age = np.arange(1, max(periods, horizon + LEARNING + 1))
    shape = np.clip(np.minimum(age / 12, 15 / age) ** 3, 0.1, 1) * (age > LEARNING)
    return np.append(0, _LEVELS_TO_ALARMS * shape / np.sort(shape)[-horizon:].sum())[:periods]


class Detector:
    """Arrays are (series, grid), with a leading axis of onsets for the shifts."""

    def __init__(self, series: int) -> None:
        grid = _SIZES * len(_AUTOCORRELATIONS)
        self.differences = np.zeros(series, np.intp)
        self.mean_variance = np.zeros(series)  # of sampling
        self._drift = np.zeros((series, grid))  # variance
        self._rho = np.repeat(_AUTOCORRELATIONS, _SIZES)
        self._log_likelihood = np.zeros((series, grid))
        # The covariance of the drift now and its baseline mean, and their estimates: first from the differences,
        # then from what a shift of 1 at each onset would add to them.
        self._covariance = np.zeros((3, series, grid))
        self._now, self._mean = np.zeros((2, 1, series, grid))
        self._information, self._score = np.zeros((2, 0, series, grid))
        self._onset = np.full((0, series), -1)
        self._baseline, self._unshifted = np.zeros((2, 0, series))

    def _add_onset(self) -> None:
        """A short history has few onsets, and pays for no more."""
        for name in ("_now", "_mean", "_information", "_score", "_onset", "_baseline", "_unshifted"):
            old = getattr(self, name)
            setattr(self, name, np.concatenate([old, np.full((1, *old.shape[1:]), -(name == "_onset"), old.dtype)]))

    def advance(self, periods: int) -> None:
        kept = self._rho**periods
        self._now *= kept
        self._covariance[0] = kept**2 * self._covariance[0] + (1 - kept**2) * self._drift
        self._covariance[1] *= kept

    def observe(
        self, period: int, seen: Mask, difference: Floats, variance: Floats, baseline: Floats, largest: Floats
    ) -> None:
        """`largest` is a drift too large to be possible."""
        if len(new := np.flatnonzero(seen & (self.differences == 0))):
            smallest = np.minimum(0.2 * np.sqrt(variance[new]), largest[new] / 10)
            sizes = np.geomspace(smallest, largest[new], _SIZES, axis=1)
            self._drift[new] = self._covariance[0, new] = self._covariance[2, new] = np.tile(
                sizes**2, len(_AUTOCORRELATIONS)
            )
            self._covariance[1, new] = self._drift[new] * self._rho
        series = np.flatnonzero(seen)
        slot = self.differences[series] % ONSETS
        if slot.max(initial=-1) == len(self._onset):
            self._add_onset()
        self._now[1 + slot, series] = self._mean[1 + slot, series] = 0
        self._information[slot, series] = self._score[slot, series] = 0
        self._onset[slot, series] = period
        self._baseline[slot, series], self._unshifted[slot, series] = baseline[series], 1
        self.differences += seen
        self.mean_variance += seen * (variance - self.mean_variance) / np.maximum(self.differences, 1)

        now, cross, mean = self._covariance
        total = now - 2 * cross + mean + np.where(seen, variance, 1)[:, None]
        precision = seen[:, None] / total
        surprise = np.vstack([difference, self._unshifted])[:, :, None] - self._now + self._mean
        self._log_likelihood -= (seen[:, None] * np.log(total) + surprise[0] ** 2 * precision) / 2
        weighted = surprise * precision
        self._information += weighted[1:] * surprise[1:]
        self._score += weighted[1:] * surprise[0]
        with_now, with_mean = now - cross, cross - mean
        self._now += weighted * with_now
        self._mean += weighted * with_mean
        self._covariance -= np.array([with_now**2, with_now * with_mean, with_mean**2]) * precision

    def absorb(self, part: Floats) -> None:
        """This period becomes `part` of the baseline."""
        self._unshifted *= 1 - part
        (now, cross, mean), part = self._covariance, part[:, None]
        self._mean += part * (self._now - self._mean)
        mean[:] = (1 - part) ** 2 * mean + 2 * part * (1 - part) * cross + part**2 * now
        cross += part * (now - cross)

    def shifts(self, level: Floats, inflation: Callable[[Ints, Floats, Floats], Floats]) -> Shifts | None:
        """The series with a p-value below their `level`, whose filters then start again.

        `inflation` says how much noisier some series would be after the given moves from their baselines.
        """
        level = level * (self.differences > LEARNING)
        if not level.any():
            return None
        # A mean of p-values is below the level only if one of them is.
        strongest = (self._score**2 / (self._information + 1e-300)).max(axis=(0, 2))
        series = np.flatnonzero(strongest > ndtri(level / 2) ** 2)
        if not len(series):
            return None
        information, score = self._information[:, series] + 1e-300, self._score[:, series]
        sizes, baseline, onset = score / information, self._baseline[:, series], self._onset[:, series]
        fit = self._log_likelihood[series] + (score * sizes - np.log(information)) / 2
        weights, evidence = self._posterior(fit, series)
        size = (weights * sizes).sum(axis=2)
        # Counts near 0% or 100% are skewed. Their variance half way through the shift allows for that.
        direction = np.sign(size) / np.sqrt(inflation(series, baseline, size / 2))
        tails = (weights * ndtr(-sizes * np.sqrt(information) * direction[:, :, None])).sum(axis=2)
        p_values = np.where(onset >= 0, 2 * tails, 1)
        age = (self.differences[series] - 1 - np.arange(len(onset))[:, None]) % ONSETS
        fired = np.flatnonzero((p_values < level[series] * _ONSET_LEVELS[age]).any(axis=0))

        # An onset that the data say little about has a large integral under a flat prior, and is no candidate.
        candidate = p_values <= np.sqrt(p_values.min(axis=0))
        best = np.where(candidate, evidence, -np.inf).argmax(axis=0)[fired], fired
        variance = (weights[best] * (1 / information[best] + (sizes[best] - size[best][:, None]) ** 2)).sum(axis=1)
        series = series[fired]
        self._log_likelihood[series] = fit[best]
        self._onset[:, series] = -1
        self._now[:, series] = self._mean[:, series] = self._score[:, series] = self._unshifted[:, series] = 0
        self._covariance[:, series] = self._drift[series]
        return Shifts(series, onset[best], baseline[best], size[best], np.sqrt(variance) / np.abs(direction[best]))

    def _posterior(self, log_likelihood: Floats, series: Ints) -> tuple[Floats, Floats]:
        """The grid's weights, and the log of their sum. The prior is Jeffreys' on the total variance, with a lean."""
        ratio = self._drift[series] / self.mean_variance[series, None]
        prior = ratio / (1 + ratio) * (1 + _QUIET_ODDS * (self._rho == 0) * np.exp(-ratio / _QUIET_DRIFT))
        top = log_likelihood.max(axis=-1, keepdims=True)
        weights = np.exp(log_likelihood - top) * prior
        whole = weights.sum(axis=-1, keepdims=True)
        return weights / whole, (top + np.log(whole))[..., 0]

    def learned(self) -> tuple[Floats, Floats]:
        """Each series' drift: the posterior mean of its standard deviation and of its autocorrelation."""
        series = np.flatnonzero(self.differences >= LEARNING)
        weights, _ = self._posterior(self._log_likelihood[series], series)
        drift, rho = np.full((2, len(self.differences)), np.nan)
        drift[series], rho[series] = (weights * np.sqrt(self._drift[series])).sum(axis=1), weights @ self._rho
        return drift, rho
