"""Rare values make a period's mean skewed, so a large move is likelier than its variance suggests."""

import numpy as np

from askagain.change.measures import Measure
from askagain.change.observations import Floats, Ints, quotient, total


def unusual_sizes(measure: Measure, periods: int) -> Floats:
    """Up to each period, how far an unusual value lies from its series' mean: 1 for a rare 0/1, 1.7 SD if Gaussian."""
    layout, units, entries = measure.layout, measure.units, measure.entries
    shape = periods, len(layout.series_frame)
    centre = entries.x.sum() / len(units.stratum)  # the powers of large numbers would cancel

    def so_far(stratum: Ints, occasion: Ints, values: Floats | None) -> Floats:
        sums = total(occasion * shape[1] + layout.stratum_frame[stratum], values, shape[0] * shape[1])
        return np.cumsum(sums.reshape(shape), axis=0, dtype=np.float64)

    n = so_far(units.stratum, units.occasion, None)
    zeros = n - so_far(entries.pair, entries.occasion, None)
    s1, s2, s3, s4 = (
        so_far(entries.pair, entries.occasion, (entries.x - centre) ** k) + zeros * (-centre) ** k for k in (1, 2, 3, 4)
    )
    mean = quotient(s1, n)
    second, fourth = (
        (s2 - mean * s1).sum(axis=1),
        (s4 - 4 * mean * s3 + 6 * mean**2 * s2 - 3 * mean**3 * s1).sum(axis=1),
    )
    varied = second > 1e-9 * s2.sum(axis=1)
    return np.where(
        varied,
        np.sqrt(np.abs(quotient(fourth, second))),
        np.maximum(np.abs(centre + mean).max(axis=1, where=n > 0, initial=0), 1),
    )


def inflation_of_shares(usual: Floats, floor: Floats, series: Ints, baseline: Floats, shift: Floats) -> Floats:
    share, usual, floor = np.clip(baseline + shift, 0, 1), usual[series], floor[series]
    return np.maximum((share * (1 - share) + floor) / (usual * (1 - usual) + floor), 1)


def inflation_of_means(growth: Floats, series: Ints, baseline: Floats, shift: Floats) -> Floats:
    """A shift may be a few unusual values, such as negative answers among neutral ones, which bring their own noise."""
    return np.asarray(1 + 2 * np.abs(shift) * growth[series])
