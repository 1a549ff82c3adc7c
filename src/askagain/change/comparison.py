"""Two batches, every subject and metric: the tests, and their correction for being many."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from askagain.change.contrast import Contrast, noise_limit
from askagain.change.intervals import limits, margin_over_prompts
from askagain.change.measures import Measure
from askagain.change.metrics import measures_of
from askagain.change.observations import (
    ALPHA,
    RANK,
    VISIBILITY,
    Floats,
    Ints,
    Mask,
    Observations,
    joined,
    quotient,
    size_of,
    total,
)
from askagain.change.tails import p_values
from askagain.grouping import rank_within

ADJUSTMENTS = ("holm", "fdr")
MOST_DRIVERS = 3


class Tests:
    """One metric. Arrays have an element for each series, and `rows` are the series that can be compared."""

    def __init__(self, measure: Measure, prompt_of_cell: Ints) -> None:
        self.measure, self._prompt_of_cell = measure, prompt_of_cell
        self.contrast = contrast = Contrast(measure.layout, *measure.sums(2))
        self.answers = contrast.answers(contrast.before), contrast.answers(contrast.after)
        self.size, self.lattice = _scale(measure, contrast)
        is_source = measure.kind != "brand"
        self.rows = np.flatnonzero(contrast.comparable & ((contrast.level > 0) | (not is_source)))
        self.testable = contrast.comparable & (contrast.null_variance > 0)
        if is_source:
            self.testable &= self._is_cited_enough()
        self.p_value = p_values(measure, contrast, self.lattice, contrast.comparable)

    def _is_cited_enough(self) -> Mask:
        """Whether it would be significant for all the answers that cite it to fall in the smaller batch."""
        layout, entries = self.measure.layout, self.measure.entries
        in_both = (self.contrast.weight > 0)[layout.pair_stratum[entries.pair]]
        citing = total(layout.pair_series[entries.pair[in_both]], None, len(layout.series_frame))
        enough: Mask = 2 * quotient(np.minimum(*self.answers), np.add(*self.answers)) ** citing < ALPHA
        return enough

    @property
    def prominence(self) -> Floats:
        """Larger for the subjects that a reader looks for first."""
        return self.contrast.level if self.measure.is_share else np.add(*self.answers)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        return limits(self.contrast, self.size, self.measure.is_share, self.p_value)

    @cached_property
    def similar_limits(self) -> tuple[Floats, Floats]:
        """For prompts like these: never narrower than for these very prompts."""
        margin, difference = margin_over_prompts(self.contrast, self._prompt_of_cell), self.contrast.difference
        bound = 1 if self.measure.is_share else np.inf
        lower, upper = np.minimum(difference - margin, self.limits[0]), np.maximum(difference + margin, self.limits[1])
        return np.maximum(lower, -bound), np.minimum(upper, bound)

    def detectable(self, level: float, changed: Mask) -> Floats:
        """The smallest difference with a p-value below `level`. NaN if even the largest would not have one."""
        contrast, layout = self.contrast, self.measure.layout
        runs = quotient(2 * layout.over_strata(contrast.weight), layout.over_strata((contrast.weight > 0) * 1.0))
        event, z = self.size * contrast.step / 2, -ndtri(level / 2)
        runs = runs if self.measure.metric == VISIBILITY else np.ones(len(runs))
        limit = noise_limit(contrast.null_variance, event, self.lattice * contrast.step / 2, runs, z)
        distance = np.abs(contrast.difference)
        limit = np.where(changed, np.minimum(limit, distance), np.where(limit > distance, limit, distance + event))
        return np.where(self.measure.is_share & (limit > 1), np.nan, limit)

    def drivers(self, series: Ints) -> dict[int, list[tuple[int, float, float, float]]]:
        """For each of these series, the prompts that add most to its difference: prompt, before, after, part."""
        contrast, layout = self.contrast, self.measure.layout
        cluster, _ = joined(layout.stratum_frame, self._prompt_of_cell[layout.stratum_cell])
        part, member = layout.parts(cluster)
        owner, stratum = layout.pair_series[member], layout.pair_stratum[member]
        levels, shares = [], []
        for side in (contrast.before, contrast.after):
            x = np.bincount(part, side.weight[layout.pair_stratum] * side.sums.x)
            levels.append(quotient(x, np.bincount(cluster, side.weight * side.sums.c)[cluster[stratum]]))
            shares.append(quotient(x, side.volume[owner]))
        contribution = shares[1] - shares[0]
        push = contribution * np.sign(contrast.difference[owner])
        chosen = np.flatnonzero(np.isin(owner, series) & (push > 1e-12))
        chosen = chosen[np.argsort(-push[chosen].round(12), kind="stable")]
        chosen = chosen[rank_within(owner[chosen]) < MOST_DRIVERS]
        columns = (owner, self._prompt_of_cell[layout.stratum_cell[stratum]], *levels, contribution)
        found: dict[int, list[tuple[int, float, float, float]]] = {}
        for at, prompt, before, after, added in zip(*(column[chosen].tolist() for column in columns), strict=True):
            found.setdefault(at, []).append((prompt, before, after, added))
        return found


def _scale(measure: Measure, contrast: Contrast) -> tuple[Floats, Floats]:
    """How far an unusual x lies from the rest, and the gap between the values that x takes."""
    layout, x = measure.layout, measure.entries.x
    if measure.is_share:
        # A domain can be cited several times in one answer.
        used, pooled = (contrast.weight > 0)[layout.pair_stratum], contrast.pooled
        size = np.maximum(quotient(layout.over_pairs(used * pooled.xx), layout.over_pairs(used * pooled.x)), 1)
        return size, size
    # A weighted mean that is 1 for a rare 0/1 outcome, and 1.7 standard deviations for a Gaussian one.
    answers = len(measure.units.stratum)
    mean = x.sum() / answers
    squares, zeros = (x - mean) ** 2, answers - len(x)
    second, fourth = squares.sum() + zeros * mean**2, squares @ squares + zeros * mean**4
    size = np.sqrt(fourth / second) if second > 1e-20 * answers * mean**2 else np.maximum(abs(mean), 1)
    values = np.unique(np.append(x, 0) if zeros else x)
    lattice = np.diff(values).min() if len(values) > 1 else 0
    return np.full(len(layout.series_frame), size), np.full(len(layout.series_frame), lattice)


@dataclass(frozen=True)
class Compared:
    """`level` is what the p-value of one more row would have had to be below."""

    tests: list[Tests]
    p_adjusted: list[Floats]
    level: float
    reranked: bool


def compare_batches(seen: Observations, metrics: tuple[str, ...] | None, adjust: str) -> Compared:
    """The occasions are 0 before and 1 after."""
    seen, reranked = _on_common_brands(seen)
    tests = [Tests(measure, seen.prompt) for measure in measures_of(seen, metrics)]
    family = np.concatenate([np.empty(0), *(each.p_value[each.testable] for each in tests)])
    adjusted = adjust_p_values(family, adjust)
    parts, start = [], 0
    for each in tests:
        parts.append(np.ones(len(each.p_value)))
        parts[-1][each.testable] = adjusted[start : start + int(each.testable.sum())]
        start += int(each.testable.sum())
    found, rows = int((adjusted < ALPHA).sum()), max(len(family), 1)
    level = ALPHA / max(rows - found, 1) if adjust == "holm" else ALPHA * min(found + 1, rows) / rows
    return Compared(tests, parts, level, reranked)


def adjust_p_values(p_values: Floats, method: str) -> Floats:
    """Holm's step-down method, or Benjamini and Hochberg's for the false discovery rate."""
    order, count = np.argsort(p_values), len(p_values)
    ascending, adjusted = p_values[order], np.empty(count)
    if method == "holm":
        adjusted[order] = np.maximum.accumulate(ascending * np.arange(count, 0, -1))
    else:
        adjusted[order] = np.minimum.accumulate((ascending * (count / np.arange(1, count + 1)))[::-1])[::-1]
    return np.minimum(adjusted, 1)


def _on_common_brands(seen: Observations) -> tuple[Observations, bool]:
    """Without the brands that only one batch tracks in a cell, which would move the others' shares and ranks."""
    if size_of(seen.brand) < 2 or (seen.successes is None and RANK not in seen.means):
        return seen, False
    occasion, cell = seen.occasion[seen.answer], seen.cell[seen.answer]
    scored = occasion >= 0 if seen.successes is None else (occasion >= 0) & ~np.isnan(seen.successes)
    pair = joined(cell, seen.brand)[0] if seen.lists_absent_brands else seen.brand
    stray = scored & ~in_both(pair, np.where(scored, occasion, -1))[pair]
    stray &= in_both(seen.cell, seen.occasion)[cell]
    if not stray.any():
        return seen, False
    kept = ~stray
    seen = replace(
        seen,
        answer=seen.answer[kept],
        brand=seen.brand[kept],
        successes=None if seen.successes is None else seen.successes[kept],
        trials=None if seen.trials is None else seen.trials[kept],
        means={name: values[kept] for name, values in seen.means.items()},
    )
    if RANK not in seen.means:
        return seen, False
    # Ranks may count the tracked brands or all that were named. Their order among the common ones suits both.
    ranks = seen.means[RANK].copy()
    rows = np.flatnonzero(np.isin(cell, cell[stray])[kept] & ~np.isnan(ranks))
    rows = rows[np.argsort(ranks[rows], kind="stable")]
    ranks[rows] = rank_within(seen.answer[rows]) + 1 if seen.linked else np.nan
    return replace(seen, means={**seen.means, RANK: ranks}), True


def in_both(codes: Ints, occasion: Ints) -> Mask:
    """For each code, whether it occurs both before and after."""
    counts = np.bincount(3 * codes + occasion + 1, minlength=3 * size_of(codes)).reshape(-1, 3)
    both: Mask = (counts[:, 1] > 0) & (counts[:, 2] > 0)
    return both
