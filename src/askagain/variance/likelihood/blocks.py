"""V's inverse for sparse designs: one small system for each block, and one for the shared terms.

Both levels use one identity. Let effects with standard deviations S enter through Z, let W be the inverse
covariance without them, L L' = I + S Z' W Z S, and R = L^-1 S. Then

    inverse with them = W - W Z R' R Z' W,    log|V| with them = log|V| without + 2 log|L|.

It stays exact when a variance is zero. R' R is applied one factor at a time: multiplying it out first
would lose digits as the square of the ratio of the variances to the residual.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from askagain.grouping import one_member, rank_within, renumber
from askagain.variance.cells import Cells, Floats, Ints, sum_by
from askagain.variance.likelihood.layout import Layout
from askagain.variance.likelihood.matrices import (
    indicators,
    inverse_factor,
    inverse_factors,
    similar_sizes,
    stacked_levels,
    times_own_transpose,
)


@dataclass(frozen=True)
class _Batch:
    """Blocks of about one size, padded to the same shape."""

    cells: Ints
    terms: Ints  # (blocks, width): the term of each local level, and one past the last for padding
    rows: Ints  # (cells, local terms): rows of the blocks' matrices, stacked
    slots: Ints  # (cells, local terms): the same, counted inside each block
    links: Ints  # (cells, linked terms): columns among those that the block touches
    touched: Ints | None  # (blocks, columns, columns): places in the shared matrix; None for all of it
    columns: int

    def gram(self, weights: Floats, positions: Ints, count: int) -> Floats:
        flat = _gram(self.rows, positions, weights[self.cells], (self.terms.size, count))
        return flat.reshape(*self.terms.shape, count)


class Blocks:
    def __init__(self, cells: Cells, masks: Sequence[int], layout: Layout) -> None:
        self.cost, self.counts = layout.cost, cells.counts
        self.folded = np.array([mask not in layout.local + layout.shared for mask in masks] + [False])

        def terms_of_levels(chosen: Sequence[int]) -> Ints:
            return np.array([masks.index(mask) for mask in chosen], np.intp).repeat([*map(cells.levels, chosen)] or 0)

        self.shared_terms = terms_of_levels(layout.shared)
        shared, size = stacked_levels(cells, layout.shared)
        self.links, self.link_count = stacked_levels(cells, layout.linked)
        self.levels_of_links = None
        if layout.linked != layout.shared:
            self.levels_of_links = indicators(shared[one_member(self.links[:, 0], self.link_count)], size)
        local, _ = stacked_levels(cells, layout.local)
        block = cells.grouping(layout.by)[0]
        self.batches = list(self._batches(block, local, terms_of_levels(layout.local))) if layout.local else []
        self.starts = [0]
        for batch in self.batches:
            local[batch.cells] = batch.rows + self.starts[-1]
            self.starts.append(self.starts[-1] + batch.terms.size)
        self.spread_local, self.spread_shared = indicators(local, self.starts[-1]), indicators(shared, size)
        self.gather_local, self.gather_shared = self.spread_local.T, self.spread_shared.T

    def invert(self, variances: Floats, counts: Floats | None = None) -> "BlockInverse":
        return BlockInverse(self, variances, self.counts if counts is None else counts)

    def _batches(self, block: Ints, local: Ints, local_terms: Ints) -> Iterator[_Batch]:
        block_of_level = np.empty(len(local_terms), dtype=np.intp)
        block_of_level[local] = block[:, None]
        slot, widths = rank_within(block_of_level), np.bincount(block_of_level)
        size = self.link_count
        pairs = (block[:, None] * size + self.links).ravel()
        link, count = renumber(pairs, len(widths) * size)
        block_of_link = pairs[one_member(link, count)] // max(size, 1)
        links = rank_within(block_of_link)[link].reshape(self.links.shape)
        reach = np.bincount(block_of_link, minlength=len(widths))

        batch_of, place = similar_sizes(widths + reach)
        order = np.argsort(batch_of[block], kind="stable")
        for members in np.split(order, np.bincount(batch_of[block]).cumsum()[:-1]):
            own, position = block[members], place[block[members]][:, None]
            blocks, width, columns = int(position.max()) + 1, int(widths[own].max()), int(reach[own].max())
            slots = slot[local[members]]
            terms = np.full((blocks, width), len(self.folded))
            terms[position, slots] = local_terms[local[members]]
            rows = position * width + slots
            if columns >= 0.7 * size:
                yield _Batch(members, terms, rows, slots, self.links[members], None, size)
            else:
                touched = np.zeros((blocks, columns), dtype=np.intp)
                touched[position, links[members]] = self.links[members]
                places = touched[:, :, None] * size + touched[:, None, :]
                yield _Batch(members, terms, rows, slots, links[members], places, columns)


class BlockInverse:
    def __init__(self, blocks: Blocks, variances: Floats, counts: Floats) -> None:
        self._blocks = blocks
        self._weights = weights = 1 / (variances @ blocks.folded + variances[-1] / counts)
        self.log_determinant = -float(np.log(weights).sum())
        deviations = np.sqrt(np.append(variances, 0.0))

        gram = _gram(blocks.links, blocks.links, weights, (blocks.link_count,) * 2)
        self._factors = [self._absorb_local(batch, deviations[batch.terms], gram) for batch in blocks.batches]
        if (levels := blocks.levels_of_links) is not None:
            gram = np.asarray(levels.T @ (levels.T @ gram).T)
        posterior, remaining = self._absorb_shared(gram, deviations[blocks.shared_terms])
        if levels is not None:
            posterior = np.asarray(levels @ (levels @ posterior).T)
        traces = sum_by(blocks.shared_terms, remaining, len(deviations))
        leverage = _quadratic_forms(posterior, blocks.links, blocks.links)
        for batch, factor in zip(blocks.batches, self._factors, strict=True):
            remaining, added = self._revisit_local(batch, factor, posterior)
            traces += sum_by(batch.terms.ravel(), remaining.ravel(), len(deviations))
            leverage[batch.cells] += added

        self.diagonal = diagonal = weights - weights * weights * leverage
        self.traces = np.where(blocks.folded, diagonal.sum(), traces[:-1])
        self.traces[-1] = (diagonal / counts).sum()

    def _absorb_local(self, batch: _Batch, deviations: Floats, gram: Floats) -> Floats:
        """R for each block. Takes what the blocks' effects account for out of the shared levels' `gram`."""
        width = batch.terms.shape[1]
        own = batch.gram(self._weights, batch.slots, width)
        factor, log_determinant = inverse_factors(own * deviations[:, :, None] * deviations[:, None, :] + np.eye(width))
        self.log_determinant += log_determinant
        factor *= deviations[:, None, :]
        carried = factor @ batch.gram(self._weights, batch.links, batch.columns)
        if batch.touched is None:
            stacked = carried.reshape(batch.terms.size, batch.columns)
            gram -= stacked.T @ stacked
        else:
            np.subtract.at(gram.reshape(-1), batch.touched.ravel(), (carried.mT @ carried).ravel())
        return factor

    def _absorb_shared(self, gram: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        """R' R for the shared levels, and their diagonal of Z' V^-1 Z."""
        system = gram * deviations
        system *= deviations[:, None]
        system.flat[:: len(system) + 1] += 1
        factor, log_determinant = inverse_factor(system)
        self.log_determinant += log_determinant
        explained = 1 - np.einsum("ij,ij->j", factor, factor)
        factor *= deviations
        self._shared_factor = factor
        # Dividing by a variance is accurate only where it is not nearly zero.
        small = explained < 1e-4
        remaining = explained / np.where(small, 1, deviations**2)
        remaining[small] = gram.diagonal()[small] - np.square(gram[small] @ factor.T).sum(axis=1)
        return times_own_transpose(factor), remaining

    def _revisit_local(self, batch: _Batch, factor: Floats, posterior: Floats) -> tuple[Floats, Floats]:
        """The local levels' diagonal of Z' V^-1 Z, and what they add to each cell's prediction variance."""
        own = batch.gram(self._weights, batch.slots, batch.terms.shape[1])
        link = batch.gram(self._weights, batch.links, batch.columns)
        if batch.touched is not None:
            posterior = posterior.take(batch.touched)
        regression = factor.mT @ (factor @ link)  # of the shared levels on the local ones
        left = link - own @ regression
        remaining = np.einsum("bii->bi", own) - np.square(factor @ own).sum(axis=1)
        remaining -= np.einsum("bij,bij->bi", left @ posterior, left)
        cross = regression @ posterior
        added = _quadratic_forms(factor.mT @ factor + cross @ regression.mT, batch.rows, batch.slots)
        return remaining, added - 2 * _quadratic_forms(cross, batch.rows, batch.links)

    def solve(self, columns: Floats) -> Floats:
        blocks, factor = self._blocks, self._shared_factor
        partial = self._solve_local(columns)
        effects = factor.T @ (factor @ np.asarray(blocks.gather_shared @ partial))
        return partial - self._solve_local(np.asarray(blocks.spread_shared @ effects))

    def _solve_local(self, columns: Floats) -> Floats:
        blocks, weights = self._blocks, self._weights[:, None]
        effects = blocks.gather_local @ (weights * columns)
        for start, factor in zip(blocks.starts, self._factors, strict=False):
            part = effects[start : start + factor.shape[0] * factor.shape[1]]
            part[:] = (factor.mT @ (factor @ part.reshape(*factor.shape[:2], -1))).reshape(part.shape)
        return np.asarray(weights * (columns - blocks.spread_local @ effects))


def _entries(rows: Ints, columns: Ints, width: int) -> Ints:
    """Flat positions (row terms, column terms, cells) in a matrix."""
    return rows.T[:, None, :] * width + columns.T[None, :, :]


def _gram(rows: Ints, columns: Ints, weights: Floats, shape: tuple[int, int]) -> Floats:
    entries = _entries(rows, columns, shape[1])
    repeated = np.broadcast_to(weights, entries.shape).ravel()
    return sum_by(entries.ravel(), repeated, shape[0] * shape[1]).reshape(shape)


def _quadratic_forms(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    """For each cell, the sum of the entries at its rows and columns."""
    return np.asarray(matrix.take(_entries(rows, columns, matrix.shape[-1])).sum(axis=(0, 1)))
