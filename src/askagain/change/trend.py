"""A slide that is too slow for an alarm, because the monitor takes it for drift, but has gone far."""

import numpy as np
from scipy.special import stdtr

from askagain.change.observations import Floats, Mask, quotient

_LEAST_PERIODS = 8


def trends(time: Floats, level: Floats, used: Mask, noise: Floats, alpha: Floats | float) -> Floats:
    """From (periods, series): the rise of each series' straight line over its periods, NaN unless it is significant.

    The scatter about the line is taken as independent, and as no less than the sampling `noise`. A line through a step
    overshoots at both ends, so the rise is never more than the range of the levels themselves.
    """
    n = used.sum(axis=0)
    times, levels = (
        np.where(used, v - quotient(np.where(used, v, 0).sum(axis=0), n), 0) for v in (time[:, None], level)
    )
    squares = (times**2).sum(axis=0)
    slope = quotient((times * levels).sum(axis=0), squares)
    scatter = np.fmax(quotient(((levels - slope * times) ** 2).sum(axis=0), n - 2), noise**2)
    p_value = 2 * stdtr(np.maximum(n - 2, 1), -quotient(np.abs(slope), np.sqrt(quotient(scatter, squares))))
    reach = np.ptp(levels, axis=0)
    rise = np.clip(slope * np.ptp(times, axis=0), -reach, reach)
    return np.where((n >= _LEAST_PERIODS) & (p_value < alpha), rise, np.nan)
