"""P-values of the stratified permutation test, without drawing permutations.

A correction for thousands of sources needs p-values far smaller than any number of draws could show.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln, ndtr

from askagain.change.contrast import Contrast
from askagain.change.measures import Measure
from askagain.change.observations import VISIBILITY, Floats, Ints, Mask, joined, quotient, total

_LATTICE = 256  # counts this far apart are taken as one, which is over 10 standard deviations each way
_MOST_EXACT_VARIANCE = 12.0**2
_SMALLEST_EXACT = 1e-10  # below this, the transform's rounding shows
_SERIES_AT_ONCE = 2_000
_NEAR_CENTRE = 1.0  # standard errors


def p_values(measure: Measure, contrast: Contrast, lattice: Floats, wanted: Mask) -> Floats:
    """Two-sided. `lattice` is the gap between the values that x can take, 0 if it is continuous."""
    variance = contrast.null_variance
    distance = np.maximum(np.abs(contrast.difference) - lattice * contrast.step / 2, 0)
    z = quotient(distance, np.sqrt(variance))
    tail = ndtr(-z)
    far = wanted & (z > _NEAR_CENTRE)
    if measure.metric == VISIBILITY:
        small = np.flatnonzero((variance > 0) & (variance <= _MOST_EXACT_VARIANCE * contrast.step**2))
        for start in range(0, len(small), _SERIES_AT_ONCE):
            series = small[start : start + _SERIES_AT_ONCE]
            tail[series] = _exact_tails(contrast, series)
        far[small] = tail[small] < _SMALLEST_EXACT
        if far.any():
            known = np.full(len(z), 1.0)
            known[small] = _SMALLEST_EXACT
            tail[far] = np.minimum(_saddlepoint_tails(measure, contrast, distance, far), known[far])
    elif far.any():
        tail[far] = _saddlepoint_tails(measure, contrast, distance, far)
    return np.minimum(2 * tail, 1.0)


def _exact_tails(contrast: Contrast, series: Ints) -> Floats:
    """The smaller tail of the mentions after, which is a sum of one hypergeometric count for each stratum.

    Ties in that sum would make the test stricter than its level. They are broken by the mentions in the lopsided
    strata, where the same movement is rarer by chance (Kim and Agresti's idea of a second statistic).
    """
    layout, pooled, after = contrast.layout, contrast.pooled, contrast.after.sums
    position = np.full(len(layout.series_frame), -1)
    position[series] = np.arange(len(series))
    row = position[layout.pair_series]
    varied = (row >= 0) & (contrast.weight > 0) & (pooled.x > 0) & (pooled.x < pooled.n)
    n, named, drawn, observed = (values[varied].astype(np.intp) for values in (pooled.n, pooled.x, after.n, after.x))
    row = 2 * row[varied] + (4 * np.minimum(named, n - named) <= n)
    table, member = joined(joined(joined(n, np.zeros_like(n))[0], named)[0], drawn)
    centre = drawn * named // n
    log_transforms = _hypergeometric_transforms(n[member], named[member], drawn[member], centre[member])
    tables = sparse.csr_array((np.ones(len(row)), (row, table)), shape=(2 * len(series), len(member)))
    # Each sum is laid out around its own mean, which keeps its tails apart on the circle.
    start = total(row, drawn * named / n - centre, 2 * len(series)).round().astype(np.intp) - _LATTICE // 2
    chances = np.fft.irfft(np.exp(tables @ log_transforms), _LATTICE)
    chances = np.take_along_axis(chances, (start[:, None] + np.arange(_LATTICE)) % _LATTICE, axis=1)
    seen = total(row, (observed - centre).astype(np.float64), 2 * len(series)).astype(np.intp) - start

    beyond = np.arange(_LATTICE) - seen[1::2, None]  # of the lopsided strata, over what they had
    even = np.pad(chances[0::2], ((0, 0), (1, 1)))
    tying = np.clip(seen[0::2, None] - beyond + 1, 0, _LATTICE + 1)
    tie = np.take_along_axis(even, tying, axis=1)
    at_most = np.take_along_axis(even.cumsum(axis=1), tying, axis=1)
    upper = (chances[1::2] * (1 - at_most + tie * (beyond >= 0))).sum(axis=1)
    lower = (chances[1::2] * (at_most - tie * (beyond > 0))).sum(axis=1)
    tail: Floats = np.maximum(np.minimum(upper, lower), 0)
    return tail


def _hypergeometric_transforms(n: Ints, named: Ints, drawn: Ints, centre: Ints) -> np.ndarray:
    """For each table, the log of the Fourier transform of its count less `centre`."""
    reach = min(int(np.minimum(np.minimum(named, n - named), np.minimum(drawn, n - drawn)).max()), _LATTICE // 2 - 1)
    offsets = np.arange(-reach, reach + 1)
    count = centre[:, None] + offsets
    n, named, drawn = n[:, None], named[:, None], drawn[:, None]
    # gammaln is infinite for a negative cell, which gives it no chance.
    logs = -sum(gammaln(cell + 1.0) for cell in (count, named - count, drawn - count, n - named - drawn + count))
    chances = np.zeros((len(count), _LATTICE))
    chances[:, offsets] = np.exp(logs - np.max(logs, axis=1, keepdims=True))
    return np.log(np.fft.rfft(chances / chances.sum(axis=1, keepdims=True)) + 1e-200)


def _saddlepoint_tails(measure: Measure, contrast: Contrast, distance: Floats, wanted: Mask) -> Floats:
    """Lugannani and Rice's tail, with each answer's deviation falling before or after independently.

    That has the permutation's variance and, for a rare source, its skew. Small strata get tails a little too long.
    """
    series, n, size, chance = _deviations(measure, contrast, wanted)
    series = (wanted.cumsum() - 1)[series]
    distance, variance, count = distance[wanted], contrast.null_variance[wanted], int(wanted.sum())
    size = size * (np.sign(contrast.difference[wanted]) / np.sqrt(variance))[series]
    target = distance / np.sqrt(variance)
    # What is left is how c varies among the answers with no x.
    rest = np.maximum(1 - total(series, n * size**2 * chance * (1 - chance), count), 1e-12)
    logit, weighted = np.log(chance / (1 - chance)), n * size
    tilt, low, high = np.minimum(target, 3.0), np.zeros(count), np.full(count, np.inf)
    for _ in range(100):
        tilted = expit(logit + tilt[series] * size)
        gap = total(series, weighted * (tilted - chance), count) + rest * tilt - target
        curvature = total(series, weighted * size * tilted * (1 - tilted), count) + rest
        settled = np.abs(gap) < 1e-5 * target
        if settled.all():
            break
        low, high = np.where(gap < 0, tilt, low), np.where(gap > 0, tilt, high)
        newton = np.minimum(tilt - gap / curvature, 4 * tilt)
        tilt = np.where(settled, tilt, np.where((low < newton) & (newton < high), newton, (low + high) / 2))
    moved = tilt[series] * size
    cumulants = np.logaddexp(0, logit + moved) + np.log1p(-chance) - moved * chance
    root = np.sqrt(2 * np.maximum(tilt * target - total(series, n * cumulants, count) - rest * tilt**2 / 2, 1e-12))
    # Near the edge of what is possible the correction runs away, and the tail is at most Chernoff's bound.
    corrected = ndtr(-root - np.log(tilt * np.sqrt(curvature) / root) / root)
    tail: Floats = np.minimum(corrected, np.exp(-(root**2) / 2))
    return tail


def _deviations(measure: Measure, contrast: Contrast, wanted: Mask) -> tuple[Ints, Floats, Floats, Floats]:
    """For sets of like answers: the series, how many, what each adds to the difference, and its chance to be after."""
    layout, pooled, entries = contrast.layout, contrast.pooled, measure.entries
    is_used = wanted[layout.pair_series] & (contrast.weight > 0)[layout.pair_stratum]
    pairs, chosen = np.flatnonzero(is_used), np.flatnonzero(is_used[entries.pair])
    stratum, series = layout.pair_stratum[pairs], layout.pair_series[pairs]
    pair = (is_used.cumsum() - 1)[entries.pair[chosen]]
    answers, ratio = pooled.n[stratum], contrast.level[series]
    mean = (pooled.x[pairs] - ratio * pooled.c[stratum]) / answers
    n = np.ones(len(pair)) if entries.n is None else entries.n[chosen]
    deviation = entries.x[chosen] - ratio[pair] * (1 if entries.c is None else entries.c[chosen]) - mean[pair]
    without = answers - total(pair, n, len(pairs))
    deviation = np.concatenate([deviation, quotient(-total(pair, n * deviation, len(pairs)), without)])
    pair = np.concatenate([pair, np.arange(len(pairs))])
    before, after = (side.weight[stratum] / side.volume[series] for side in (contrast.before, contrast.after))
    scale = (before + after) * np.sqrt(answers / (answers - 1))
    return series[pair], np.concatenate([n, without]), deviation * scale[pair], (before / (before + after))[pair]
