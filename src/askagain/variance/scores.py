"""Each object's score, how sure it is, and how it shifts from one level of a facet to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from askagain.grouping import one_member
from askagain.variance.cells import Floats, Ints, contains, sum_by
from askagain.variance.design import Design
from askagain.variance.fit import Fit
from askagain.variance.uncertainty import LIMITS, NORMAL_LIMIT, ratio

_MOST_RANKS, _RANKS_AT_ONCE = 20_000_000, 200_000  # draws x objects


@dataclass(frozen=True)
class Means:
    """One entry for each level of a term."""

    cell: Ints  # a cell at that level, from which to read its labels
    rows: Ints
    plain: Floats
    mean: Floats
    standard_error: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Standings:
    shrunken: Floats
    rank: Ints  # among the objects with the same parents
    best_rank: Ints
    worst_rank: Ints


@dataclass(frozen=True)
class Interactions:
    cell: Ints
    mean: Floats
    effect: Floats  # beyond what the object's and the level's own averages predict
    lower: Floats
    upper: Floats
    shrunken: Floats


@dataclass(frozen=True)
class Scorer:
    """`draws` are plausible variances, (draws, terms), in the outcome's own units, as all results are."""

    design: Design
    masks: Sequence[int]
    fit: Fit
    draws: Floats
    seed: int

    def means(self, mask: int, fixed: int = 0) -> Means:
        """For an object's mask its score, and for 0 the overall mean.

        The factors in `fixed` are taken as all that matter, so their levels are error only where some are missing.
        """
        design, cells = self.design, self.design.cells
        codes, count = cells.grouping(mask)
        plain, mean = self._plain_means(mask), self._scores(mask)
        shares = self._error_shares(mask, [not contains(mask, term) for term in self.masks])
        for position, term in enumerate(self.masks):
            if contains(mask | fixed, term):
                lacking = shares[:, position] - 1 / cells.levels(term & fixed)
                shares[:, position] = np.where(contains(term, mask & cells.varying) & (lacking > 1e-12), lacking, 0)
        half_width = self._half_width(shares)
        lower, upper = mean - half_width, mean + half_width
        rows = sum_by(codes, cells.counts)
        if design.is_binary:
            tries = rows
            if self.fit.estimation is None:
                # Nothing shows that repeats are independent, so only the levels of a sampled facet count.
                sampled = [design.closure(1 << axis) for axis in design.facets if not fixed >> axis & 1]
                tries = np.minimum(rows, max((cells.levels(mask | facet) / count for facet in sampled), default=np.inf))
            lower, upper = _wilson(mean, half_width, tries)
        error = np.sqrt(shares @ self._variances)
        return Means(one_member(codes, count), rows.astype(np.intp), plain, mean, error, lower, upper)

    def _plain_means(self, mask: int) -> Floats:
        """Every question has the same weight, however often it was repeated."""
        return self._average(mask, self.design.values[self._row_of_cell] + self._offset_of_cell)

    def _scores(self, mask: int) -> Floats:
        """Plain means, less what an object gains from being asked other questions than the rest of its group."""
        design, plain = self.design, self._plain_means(mask)
        if mask == 0:
            return plain
        of_facets = self._effects @ np.append(
            [not contains(term, mask & design.cells.varying) for term in self.masks], False
        )
        group = design.cells.grouping(design.parents[0])[0][one_member(*design.cells.grouping(mask))]
        gain = self._average(mask, of_facets) - self._average(design.parents[0], of_facets)[group]
        gain[np.abs(gain) < 1e-12 * design.scale] = 0
        if design.is_binary:
            return np.where((plain > 0) & (plain < 1), np.clip(plain - gain, 0, 1), plain)
        return plain - gain

    def standings(self, *, highest_first: bool) -> Standings:
        """Ranks come from the objects' joint posterior, over all the plausible variances."""
        design = self.design
        mask = self._term_for(design.closure(1))
        cell = one_member(*design.cells.grouping(mask))
        group = design.cells.grouping(design.parents[0])[0][cell]
        coarser = [contains(mask, term) for term in self.masks]
        finer = [contains(term, mask) and term != mask for term in self.masks]
        sign = -1.0 if highest_first else 1.0

        deviation = self._average(mask, self._remainder([contains(term, mask) for term in self.masks]))
        deviation -= (sum_by(group, deviation) / np.bincount(group))[group]
        errors, generator, groups = self._error_shares(mask, finer).T, self._generator(), _by_size(group)

        def ranks(draws: Floats) -> NDArray[np.int32]:
            signal = draws[:, [self.masks.index(mask)]] if mask in self.masks else np.zeros((len(draws), 1))
            total = signal + draws @ errors
            # In units of the objects' own spread, so that a draw with no spread is a random order, not a tie.
            plausible = ratio(np.sqrt(signal) * deviation, total)
            plausible += np.sqrt(1 - ratio(signal, total)) * generator.standard_normal(total.shape)
            return _ranks(sign * plausible, groups)

        draws = self.draws[: np.clip(_MOST_RANKS // len(cell), 200, 2000)]
        parts = np.array_split(draws, min(len(draws) * len(cell) // _RANKS_AT_ONCE + 1, len(draws)))
        drawn = np.hstack([ranks(part).T for part in parts])
        drawn.sort(axis=1)
        places = np.quantile(np.arange(len(draws)), LIMITS, method="inverted_cdf").astype(np.intp)
        best, worst = drawn[:, places].T.astype(np.intp)

        shrunken = design.centre + self._intercept + self._effects[cell] @ np.append(coarser, False)
        rank = _competition_ranks(sign * ((self._scores(mask) - design.centre) / design.scale).round(10), group)
        if design.is_binary:
            shrunken = np.clip(shrunken, 0, 1)
        return Standings(shrunken, rank, np.minimum(best, rank), np.maximum(worst, rank))

    def interactions(self, axis: int) -> Interactions:
        """The object's effects at the levels of one facet."""
        design = self.design
        sides = [design.closure(1), design.closure(1 << axis)]
        mask = self._term_for(sides[0] | sides[1])
        cell = one_member(*design.cells.grouping(mask))
        related = [contains(term, mask) or contains(mask, term) for term in self.masks]
        effect = self._average(mask, self._remainder(related))
        margins = [design.cells.grouping(side)[0][cell] for side in sides]
        for _ in range(200):
            before = effect
            for codes in margins:
                effect = effect - (sum_by(codes, effect) / np.bincount(codes))[codes]
            if np.abs(effect - before).max() <= 1e-12 * design.scale:
                break
        kept = np.prod([1 - 1 / np.bincount(codes)[codes] for codes in margins], axis=0)
        finer = [contains(term, mask) and term != mask for term in self.masks]
        half_width = self._half_width(self._error_shares(mask, finer)) * np.sqrt(kept)
        shrunken = self._effects[cell, self.masks.index(mask)] if mask in self.masks else np.zeros(len(cell))
        return Interactions(cell, self._plain_means(mask), effect, effect - half_width, effect + half_width, shrunken)

    def _term_for(self, mask: int) -> int:
        """The fitted term with the same levels as `mask`, which may name more factors."""
        cells = self.design.cells
        mask &= cells.varying
        same = (t for t in self.masks if contains(t, mask) and cells.levels(t) == cells.levels(mask))
        return next(same, mask)

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1])

    @property
    def _variances(self) -> Floats:
        return self.fit.variances * self.design.scale**2

    @cached_property
    def _row_of_cell(self) -> Ints:
        return one_member(self.design.cell_of_row, len(self.design.cells))

    @cached_property
    def _offset_of_cell(self) -> Floats:
        """A cell's mean less one of its rows, so that a cell of zeros has a mean of exactly zero."""
        design = self.design
        deviations = design.values - design.values[self._row_of_cell][design.cell_of_row]
        return sum_by(design.cell_of_row, deviations) / design.cells.counts

    @cached_property
    def _weights(self) -> Floats:
        cells = self.design.cells
        question = cells.grouping(self.design.cell_mask)[0]
        return cells.counts / sum_by(question, cells.counts)[question]

    def _average(self, mask: int, values: Floats) -> Floats:
        codes, _ = self.design.cells.grouping(mask)
        return sum_by(codes, self._weights * values) / sum_by(codes, self._weights)

    def _error_shares(self, mask: int, is_error: list[bool]) -> Floats:
        """How much of each variance is left in each level's average: (levels, terms)."""
        cells = self.design.cells
        codes, count = cells.grouping(mask)
        weights = self._weights / sum_by(codes, self._weights)[codes]
        shares = np.zeros((count, len(self.masks) + 1))
        shares[:, -1] = sum_by(codes, weights * weights / cells.counts)
        for position in np.flatnonzero(is_error).tolist():
            joint, parts = cells.grouping(mask | self.masks[position])
            shares[:, position] = sum_by(codes[one_member(joint, parts)], np.square(sum_by(joint, weights)))
        return shares

    def _half_width(self, shares: Floats) -> Floats:
        """Of a 95% interval for a normal error whose variance is itself uncertain."""
        draws = np.resize(self.draws, (4000, shares.shape[1]))
        # Levels with the same shares, which is most of them, need the work only once.
        distinct, which = np.unique(shares.round(12), axis=0, return_inverse=True)
        squares = np.square(self._generator().standard_normal(len(draws)))
        squares *= NORMAL_LIMIT**2 / np.quantile(squares, 0.95)
        parts, errors = np.array_split(distinct, len(distinct) // 500 + 1), draws.T * squares
        widths = np.concatenate([_upper_quantile(part, errors, 0.95) for part in parts])
        return np.asarray(np.sqrt(widths)[which.ravel()])

    @cached_property
    def _effects(self) -> Floats:
        """The best linear unbiased prediction of each term's effect on each cell: (cells, terms)."""
        cells, estimation = self.design.cells, self.fit.estimation
        effects = np.zeros((len(cells), len(self.masks) + 1))
        if estimation is None:
            return effects
        variances = estimation.optimum.variances
        residuals = estimation.likelihood.residuals(variances)[:, 0]
        groupings = [estimation.cells.grouping(mask)[0] for mask in estimation.masks]
        sums = [
            *(sum_by(codes, residuals)[codes] for codes in groupings),
            residuals / estimation.cells.counts,
        ]
        own = slice(None) if estimation.grouped_by is None else cells.grouping(estimation.grouped_by)[0]
        effects[:, estimation.positions] = (np.stack(sums, axis=1) * variances * self.design.scale)[own]
        return effects

    @cached_property
    def _intercept(self) -> float:
        return float((self.design.cells.means[:, 0] * self.design.scale - self._effects.sum(axis=1)).mean())

    def _remainder(self, kept: list[bool]) -> Floats:
        """The cell means less the other terms' effects, which a ragged design would not average out."""
        removed = np.append(np.logical_not(kept), False)
        return np.asarray(self.design.cells.means[:, 0] * self.design.scale - self._effects @ removed)


def _upper_quantile(shares: Floats, errors: Floats, level: float) -> Floats:
    """Of each row of shares @ errors, which are not negative. Draws that cannot reach it in any row are skipped."""
    below, fraction = divmod(level * (errors.shape[1] - 1), 1)
    floor = np.partition(shares.min(axis=0) @ errors, int(below))[int(below)]
    kept = errors[:, shares.max(axis=0) @ errors >= floor * (1 - 1e-9)]
    at = int(below) - errors.shape[1] + kept.shape[1]
    top = np.partition(shares @ kept, at, axis=1)[:, at:]
    return np.asarray(top[:, 0] + fraction * (top[:, 1:].min(axis=1) - top[:, 0]))


def _wilson(rate: Floats, half_width: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Wilson's interval, for the number of independent answers that would be as precise.

    A rate near 0 or 1 varies less than the average brand's does, and a rate of 0 is still uncertain.
    """
    spread = float(np.mean(rate * (1 - rate)))
    width = np.maximum(ratio(half_width**2, np.array(spread)), NORMAL_LIMIT**2 / rows)  # z^2 / n
    middle, reach = rate + width / 2, np.sqrt(width * rate * (1 - rate) + width**2 / 4)
    return np.clip((middle - reach) / (1 + width), 0, rate), np.clip((middle + reach) / (1 + width), rate, 1)


def _by_size(group: Ints) -> list[Ints]:
    """For each size of group, the members of those that have it: (groups, size)."""
    order = np.argsort(group, kind="stable")
    sizes = np.bincount(group)[group[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes).tolist()]


def _ranks(values: Floats, groups: list[Ints]) -> NDArray[np.int32]:
    """Along the last axis, from 1, inside each group."""
    ranks = np.empty(values.shape, np.int32)
    for members in groups:
        order = values.take(members, axis=1).argsort(axis=-1)
        own = np.empty(order.shape, np.int32)
        np.put_along_axis(own, order, np.arange(1, members.shape[1] + 1), axis=-1)
        ranks[:, members] = own
    return ranks


def _competition_ranks(values: Floats, group: Ints) -> Ints:
    """Equal values share the better rank."""
    order = np.unique(values, return_inverse=True)[1]
    keys = group * len(values) + order
    ordered = np.sort(keys)
    return np.searchsorted(ordered, keys) - np.searchsorted(ordered, group * len(values)) + 1
