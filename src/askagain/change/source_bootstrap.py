"""Citation-share thresholds of single cells, with as little resampling as gives the same result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from askagain.change.measures import Measure
from askagain.change.observations import Floats, Ints, members_of, size_of
from askagain.change.resampling import Counts, in_threads, sample_sums, share_thresholds

_COLUMNS_AT_ONCE = 400
_MOST_DRAWN = 2_000  # answers in a sample; the threshold for a cell's own, larger number follows by the square root

# A source's citations, as sorted (in that answer, of all sources in that answer). With the same cell totals, two
# sources with one pattern have one distribution, and most of a long tail has the same few patterns.
Pattern = tuple[tuple[int, int], ...]
Totals = tuple[int, ...]
Block = list[tuple[Totals, list[Pattern]]]


def bootstrap_sources(
    wanted: Sequence[tuple[Measure, Ints]], sizes: Sequence[int], runs: int | None, draws: int, seed: int
) -> list[Floats]:
    """For each measure's chosen series, which lie in one cell each: the thresholds at the sizes, then at `runs`."""
    keys = [list(_patterns(measure, series)) for measure, series in wanted]
    patterns: dict[int, dict[Totals, set[Pattern]]] = defaultdict(lambda: defaultdict(set))
    for cells in keys:
        for totals, own in cells:
            patterns[len(totals)][totals].update(pattern for _, pattern in own)
    blocks = [block for cells_of_size in patterns.values() for block in _blocks(cells_of_size)]
    found: dict[Totals, dict[Pattern, Floats]] = defaultdict(dict)
    for block, curves in zip(blocks, in_threads(lambda b: _curves(b, sizes, runs, draws, seed), blocks), strict=True):
        rows = iter(curves)
        for totals, own_patterns in block:
            found[totals].update(zip(own_patterns, rows, strict=False))
    results = [np.empty((len(series), len(sizes) + 1)) for _, series in wanted]
    for result, cells in zip(results, keys, strict=True):
        for totals, own in cells:
            result[[at for at, _ in own]] = list(map(found[totals].__getitem__, (pattern for _, pattern in own)))
    return results


def _curves(block: Block, sizes: Sequence[int], runs: int | None, draws: int, seed: int) -> Floats:
    answers = len(block[0][0])
    own_size = min(runs or answers, max(_MOST_DRAWN, *sizes))
    drawn = sorted({*sizes, own_size})
    counts, rows, owners = _counts(block, answers)
    samples = sample_sums(counts, drawn, draws, np.random.default_rng(seed))
    curves = np.array([share_thresholds(sums, rows, owners) for sums in samples]).T
    # A threshold is never zero, but at least one citation.
    one = np.minimum(1 / np.outer(counts.mean(axis=0)[owners], drawn), 1)
    curves = np.where(curves > 0, curves, one)[:, [drawn.index(size) for size in (*sizes, own_size)]]
    curves[:, -1] *= np.sqrt(own_size / (runs or answers))
    return curves


def _patterns(measure: Measure, series: Ints) -> Iterator[tuple[Totals, list[tuple[int, Pattern]]]]:
    """For each cell, its answers' totals, and its sources' positions in `series` with their patterns."""
    layout, units, entries = measure.layout, measure.units, measure.entries
    if not len(series) or units.c is None or entries.c is None:
        return
    frames = size_of(layout.stratum_frame)
    units_of = members_of(layout.stratum_frame[units.stratum], frames)
    entries_of = members_of(layout.pair_series[entries.pair], len(layout.series_frame))
    cited = list(zip(entries.x.astype(int).tolist(), entries.c.astype(int).tolist(), strict=True))
    for frame, own in enumerate(members_of(layout.series_frame[series], frames)):
        if len(own):
            totals = tuple(np.sort(units.c[units_of[frame]]).astype(int).tolist())
            yield (
                totals,
                [(at, tuple(sorted(cited[i] for i in entries_of[series[at]].tolist()))) for at in own.tolist()],
            )


def _blocks(cells: dict[Totals, set[Pattern]]) -> Iterator[Block]:
    """Cells with as many answers can share their samples."""
    block: Block = []
    width = 0
    for totals in sorted(cells):
        patterns = sorted(cells[totals])
        for start in range(0, len(patterns), _COLUMNS_AT_ONCE):
            part = patterns[start : start + _COLUMNS_AT_ONCE]
            if block and width + len(part) > _COLUMNS_AT_ONCE:
                yield block
                block, width = [], 0
            block.append((totals, part))
            width += len(part) + 1
    yield block


def _counts(block: Block, answers: int) -> tuple[Counts, Ints, Ints]:
    """(answers, columns) of each cell's totals and sources; the sources' columns; and their totals' columns."""
    counts = np.zeros((answers, sum(len(patterns) + 1 for _, patterns in block)), np.int32)
    rows, owners, owner = [], [], 0
    for totals, patterns in block:
        counts[:, owner] = totals
        first = {total: at for at, total in reversed(list(enumerate(totals)))}
        for column, pattern in enumerate(patterns, owner + 1):
            free = dict(first)
            for citations, total in pattern:
                counts[free[total], column] = citations
                free[total] += 1
            rows.append(column)
            owners.append(owner)
        owner += len(patterns) + 1
    return counts, np.array(rows), np.array(owners)
