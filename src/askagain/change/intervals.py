"""95% limits of a difference: for these prompts, and for prompts like these."""

import numpy as np
from scipy.special import ndtri, stdtrit

from askagain.change.contrast import Contrast, Side, spread
from askagain.change.observations import ALPHA, Floats, Ints, Mask, joined, quotient, total

Z = float(-ndtri(ALPHA / 2))


def limits(contrast: Contrast, size: Floats, is_share: bool, p_value: Floats) -> tuple[Floats, Floats]:
    """`size` is how far one unusual answer's x lies from the rest."""
    layout, difference = contrast.layout, contrast.difference
    sides = contrast.before, contrast.after
    repeated = (contrast.before.sums.n > 1) & (contrast.after.sums.n > 1)
    variance = sum(
        quotient(spread(layout, side.sums, repeated * side.weight**2 * side.sums.n, side.level), side.volume**2)
        for side in sides
    )
    if (single := ~repeated & (contrast.weight > 0)).any():
        # Without repeats, the strata's differences show the noise, along with any unevenness of the change.
        strata = _effective_count(contrast, contrast.weight, layout.stratum_frame)
        scatter = _scatter(contrast, single, np.arange(len(single)), layout.stratum_frame)
        variance = variance + quotient(scatter * strata, strata - 1)

    # A sample can miss what is rare altogether. As in Wilson's interval, allow for z^2 such answers in each batch.
    before, after = (_unseen(contrast, side, size, is_share) for side in sides)
    rise = fall = np.hypot(before, after)
    if is_share:
        rise = np.hypot(before * contrast.before.level, after * (1 - contrast.after.level))
        fall = np.hypot(before * (1 - contrast.before.level), after * contrast.after.level)
    lower = difference - np.sqrt(Z**2 * variance + fall**2)
    upper = difference + np.sqrt(Z**2 * variance + rise**2)

    # Where the interval and the test disagree about zero, the test decides the nearer limit.
    disagree = ((lower > 0) | (upper < 0)) != (p_value < ALPHA)
    score = -ndtri(p_value / 2)
    near = np.where(p_value < ALPHA, difference * (1 - quotient(Z, score)), 0.0)
    lower = np.where(disagree & (difference > 0), near, lower)
    upper = np.where(disagree & (difference < 0), near, upper)
    return (np.maximum(lower, -1), np.minimum(upper, 1)) if is_share else (lower, upper)


def _unseen(contrast: Contrast, side: Side, size: Floats, is_share: bool) -> Floats:
    one = size * quotient(contrast.layout.over_strata(side.weight**2 * side.sums.c), side.volume**2)
    return Z**2 * one / (1 + is_share * Z**2 * one)


def margin_over_prompts(contrast: Contrast, prompt_of_cell: Ints) -> Floats:
    """The t margin with prompts as the sample. NaN with fewer than two."""
    layout = contrast.layout
    cluster, member = joined(layout.stratum_frame, prompt_of_cell[layout.stratum_cell])
    frame = layout.stratum_frame[member]
    prompts = _effective_count(contrast, total(cluster, contrast.weight), frame)
    scatter = _scatter(contrast, contrast.weight > 0, cluster, frame)
    distinct, index = np.unique(prompts, return_inverse=True)
    t = stdtrit(np.maximum(distinct - 1, 1), 1 - ALPHA / 2)[index]
    return np.where(prompts > 1 + 1e-9, t * np.sqrt(quotient(scatter * prompts, prompts - 1)), np.nan)


def _effective_count(contrast: Contrast, weights: Floats, frame: Ints) -> Floats:
    return quotient(np.bincount(frame, weights) ** 2, np.bincount(frame, weights**2))[contrast.layout.series_frame]


def _scatter(contrast: Contrast, used: Mask, cluster: Ints, cluster_frame: Ints) -> Floats:
    """The sum of squares, over clusters of strata, of what each adds to the difference beyond its due."""
    layout, sides = contrast.layout, (contrast.before, contrast.after)
    part, member = layout.parts(cluster)
    part_series, part_cluster = layout.pair_series[member], cluster[layout.pair_stratum[member]]
    own, due, volumes, factors = np.zeros(len(member)), np.zeros(len(member)), [], []
    for sign, side in zip((-1.0, 1.0), sides, strict=True):
        weight, scale = side.weight * used, quotient(sign, side.volume)
        volumes.append(np.bincount(cluster, weight * side.sums.c))
        factors.append(scale * side.level)
        own += np.bincount(part, weight[layout.pair_stratum] * side.sums.x) * scale[part_series]
        due += volumes[-1][part_cluster] * factors[-1][part_series]
    result = total(part_series, own * (own - 2 * due), len(layout.series_frame))
    for first, second, times in ((0, 0, 1), (0, 1, 2), (1, 1, 1)):
        products = np.bincount(cluster_frame, volumes[first] * volumes[second])[layout.series_frame]
        result += times * factors[first] * factors[second] * products
    return np.maximum(result, 0)
