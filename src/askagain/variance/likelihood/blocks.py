"""V's inverse for any design, as one batch of small systems for the blocks and one shared system.

Both levels use one identity. If effects with covariance G enter through Z, and D = Z' W Z for the
inverse covariance W without them, then with N = (I + D G)^-1

    inverse with them = W - W Z G N Z' W,    its log-determinant = log|W| + log|N|,

which never inverts G, and so stays exact when a variance is zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from askagain.variance.cells import Cells, Floats, Ints, contains, one_member, rank_within, renumber, sum_by
from askagain.variance.likelihood.layout import Layout
from askagain.variance.likelihood.matrices import (
    Patterns,
    agreement,
    indicators,
    invert_symmetric,
    similar_sizes,
    stacked_levels,
)


class _Basis:
    """Levels that carry the effects of several terms. Their covariance depends only on where they agree."""

    def __init__(self, cells: Cells, masks: Sequence[int], carried: Sequence[int], basis: Sequence[int]) -> None:
        self.columns, self.size = stacked_levels(cells, basis)
        self.cell = one_member(self.columns.ravel(), self.size) // max(len(basis), 1)
        # One more bit says that two levels are of the same term. The last level is padding.
        same_term = 1 << len(cells.sizes)
        term = np.repeat([*(mask | same_term for mask in basis), 0], [*map(cells.levels, basis), 1])
        self._term = term.astype(np.int16)
        self._index = np.vstack([cells.index[:, np.append(self.cell, 0)], term])
        self._same_term = same_term
        patterns = np.arange(2 * same_term)
        self.slopes = np.zeros((len(masks) + 1, len(patterns)))
        for mask in carried:
            # A term inside several basis terms is the sum of an equal part in each.
            parts = sum(contains(outer, mask) for outer in basis)
            self.slopes[masks.index(mask)] = (~patterns & (mask | same_term) == 0) / parts

    def patterns(self, levels: Ints) -> Patterns:
        return agreement(self._index[:, levels]) & self._term[levels][..., None]

    def traces(self, patterns: Patterns, gram: Floats) -> Floats:
        return self.slopes @ sum_by(patterns.ravel().astype(np.intp), gram.ravel(), self.slopes.shape[1])


@dataclass(frozen=True)
class _Batch:
    """Blocks of about one size, padded to the same shape."""

    cells: Ints
    rows: Ints  # (cells, local terms): rows of the blocks' matrices, stacked
    slots: Ints  # (cells, local terms): the same, counted inside each block
    links: Ints  # (cells, shared terms): columns among those that the block touches
    touched: Ints | None  # (blocks, columns, columns): places in the shared matrix; None for all of it
    patterns: Patterns  # (blocks, width, width)
    columns: int

    def gram(self, weights: Floats, positions: Ints, count: int) -> Floats:
        blocks, width, _ = self.patterns.shape
        return _gram(self.rows, positions, weights[self.cells], (blocks * width, count)).reshape(blocks, width, count)


class Blocks:
    def __init__(self, cells: Cells, masks: Sequence[int], layout: Layout) -> None:
        self.cost, self.counts = layout.cost, cells.counts
        self.folded = np.array([mask not in layout.local + layout.shared for mask in masks] + [False])
        self.local = _Basis(cells, masks, layout.local, layout.local_basis)
        self.shared = _Basis(cells, masks, layout.shared, layout.shared_basis)
        # Where many shared levels are all independent, the term of each.
        self.shared_terms: Ints | None = None
        if layout.shared_basis == layout.shared and self.shared.size > 200:
            positions = [masks.index(mask) for mask in layout.shared]
            self.shared_terms = np.repeat(positions, [cells.levels(mask) for mask in layout.shared])
        else:
            self.shared_patterns = self.shared.patterns(np.arange(self.shared.size))
        self.batches = list(self._batches(*cells.grouping(layout.by)))
        stacked = np.empty_like(self.local.columns)
        self.starts = [0]
        for batch in self.batches:
            stacked[batch.cells] = batch.rows + self.starts[-1]
            self.starts.append(self.starts[-1] + batch.patterns.shape[0] * batch.patterns.shape[1])
        self.spread_local = indicators(stacked, self.starts[-1])
        self.spread_shared = indicators(self.shared.columns, self.shared.size)
        self.gather_local, self.gather_shared = self.spread_local.T, self.spread_shared.T

    def invert(self, variances: Floats) -> "BlockInverse":
        return BlockInverse(self, variances)

    def _batches(self, block: Ints, blocks: int) -> Iterator[_Batch]:
        local, shared = self.local, self.shared
        if not local.size:
            return
        slot = rank_within(block[local.cell])
        widths = np.bincount(block[local.cell])
        pairs = (block[:, None] * shared.size + shared.columns).ravel()
        link, count = renumber(pairs, blocks * shared.size) if shared.size else (pairs, 0)
        link_rank = rank_within(pairs[one_member(link, count)] // max(shared.size, 1))
        links = link_rank[link].reshape(shared.columns.shape)
        reach = np.zeros(blocks, dtype=np.intp)
        np.maximum.at(reach, block, links.max(axis=1, initial=-1) + 1)

        batch_of, place = similar_sizes(widths + reach)
        order = np.argsort(batch_of[block], kind="stable")
        for members in np.split(order, np.bincount(batch_of[block]).cumsum()[:-1]):
            own, position = block[members], place[block[members]][:, None]
            size, width, columns = int(position.max()) + 1, int(widths[own].max()), int(reach[own].max())
            slots = slot[local.columns[members]]
            levels = np.full((size, width), local.size)
            levels[position, slots] = local.columns[members]
            rows, patterns = position * width + slots, local.patterns(levels)
            if columns >= 0.7 * shared.size:
                yield _Batch(members, rows, slots, shared.columns[members], None, patterns, shared.size)
            else:
                touched = np.zeros((size, columns), dtype=np.intp)
                touched[position, links[members]] = shared.columns[members]
                places = touched[:, :, None] * shared.size + touched[:, None, :]
                yield _Batch(members, rows, slots, links[members], places, patterns, columns)


class BlockInverse:
    def __init__(self, structure: Blocks, variances: Floats) -> None:
        self._structure = structure
        local, shared = structure.local, structure.shared
        self._weights = weights = 1 / (variances @ structure.folded + variances[-1] / structure.counts)
        self.log_determinant = -float(np.log(weights).sum())
        self.traces = np.zeros(len(variances))
        self._local_covariance = variances @ local.slopes

        gram = _gram(shared.columns, shared.columns, weights, (shared.size, shared.size))
        self._posteriors: list[Floats] = []
        damped: list[Floats] = []
        for batch in structure.batches:
            own = batch.gram(weights, batch.slots, batch.patterns.shape[1])
            damping, posterior = self._absorb(own, self._local_covariance[batch.patterns])
            self.traces += local.traces(batch.patterns, damping @ own)
            self._posteriors.append(posterior)
            damped.append(damping)
            _subtract_explained(gram, batch, batch.gram(weights, batch.links, batch.columns), posterior)

        if structure.shared_terms is None:
            patterns = structure.shared_patterns
            damping, self._posterior = self._absorb(gram, (variances @ shared.slopes)[patterns])
            self.traces += shared.traces(patterns, damping @ gram)
        else:
            self._posterior, remaining = self._absorb_independent(gram, variances[structure.shared_terms])
            self.traces += sum_by(structure.shared_terms, remaining, len(variances))

        leverage = _quadratic_forms(self._posterior, shared.columns, shared.columns)
        for batch, posterior, damping in zip(structure.batches, self._posteriors, damped, strict=True):
            leverage[batch.cells] += self._local_leverage(batch, posterior, damping)
        diagonal = weights - weights * weights * leverage
        self.traces[structure.folded] = diagonal.sum()
        self.traces[-1] = (diagonal / structure.counts).sum()

    def _absorb(self, gram: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """N and G N of the module's identity."""
        system = gram @ covariance + np.eye(gram.shape[-1])
        self.log_determinant += float(np.linalg.slogdet(system)[1].sum())
        damping = np.asarray(np.linalg.inv(system), np.float64)
        return damping, covariance @ damping

    def _absorb_independent(self, gram: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """G N and the diagonal of N D for a diagonal G, where symmetry saves nine tenths of the work."""
        root = np.sqrt(variances)
        system = gram * root
        system *= root[:, None]
        system.flat[:: len(root) + 1] += 1
        posterior, log_determinant = invert_symmetric(system)
        self.log_determinant += log_determinant
        explained = 1 - posterior.diagonal()
        posterior *= root
        posterior *= root[:, None]
        # Dividing by a variance is accurate only where it is not nearly zero.
        small = explained < 1e-4
        remaining = explained / np.where(small, 1, variances)
        rows = gram[small]
        remaining[small] = gram.diagonal()[small] - (rows @ posterior * rows).sum(axis=1)
        return posterior, remaining

    def _local_leverage(self, batch: _Batch, posterior: Floats, damping: Floats) -> Floats:
        """What the local effects add to each cell's prediction variance. Completes their traces."""
        link = batch.gram(self._weights, batch.links, batch.columns)
        shared = self._posterior
        if batch.touched is not None:
            shared = shared.take(batch.touched)
        carried = link @ shared
        between = carried @ link.mT
        self.traces -= self._structure.local.traces(batch.patterns, damping @ between @ damping.mT)
        own = posterior + posterior @ between @ posterior
        return _quadratic_forms(own, batch.rows, batch.slots) - 2 * _quadratic_forms(
            posterior @ carried, batch.rows, batch.links
        )

    def solve(self, columns: Floats) -> Floats:
        structure = self._structure
        partial = self._solve_local(columns)
        effects = self._posterior @ (structure.gather_shared @ partial)
        return partial - self._solve_local(np.asarray(structure.spread_shared @ effects))

    def _solve_local(self, columns: Floats) -> Floats:
        structure, weights = self._structure, self._weights[:, None]
        effects = structure.gather_local @ (weights * columns)
        for start, posterior in zip(structure.starts, self._posteriors, strict=False):
            part = effects[start : start + posterior.shape[0] * posterior.shape[1]]
            part[:] = (posterior @ part.reshape(*posterior.shape[:2], -1)).reshape(part.shape)
        return np.asarray(weights * (columns - structure.spread_local @ effects))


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


def _subtract_explained(gram: Floats, batch: _Batch, link: Floats, posterior: Floats) -> None:
    """Takes from the shared levels' Gram matrix the part that a batch's local effects account for."""
    carried = posterior @ link
    if batch.touched is None:
        stacked = (link.shape[0] * link.shape[1], len(gram))
        gram -= link.reshape(stacked).T @ carried.reshape(stacked)
    else:
        np.subtract.at(gram.reshape(-1), batch.touched.ravel(), (link.mT @ carried).ravel())
