"""Whether a cell's answers behave like independent draws, which every threshold assumes."""

import numpy as np

from askagain.change.observations import Floats, Ints, Observations, joined, quotient, size_of
from askagain.change.records import Check
from askagain.grouping import rank_within, renumber

STANDARD_ERROR, AUTOCORRELATION, TIME_OF_DAY, IDENTICAL = (
    "standard_error_ratio",
    "lag_1_autocorrelation",
    "time_of_day_spread",
    "identical_answers",
)
_SHUFFLES, _FAILS_BELOW = 199, 0.011
_LEAST_RUNS = 4
_MOST_VALUES = 250_000  # answers x brands; beyond it, a random choice of cells is checked
_MOST_BRANDS = 50


def order_checks(seen: Observations, order: Ints, quarter: Ints | None, seed: int) -> list[Check]:
    """`order` sorts the answers in time, and `quarter` is each one's six hours of the day.

    The reference is the same answers, shuffled within their cells.
    """
    generator = np.random.default_rng(seed)
    if seen.successes is None or (seen.trials is not None and (seen.trials > 1).any()):
        return []
    answers = _some_answers(seen, order, generator)
    cell = np.unique(seen.cell[answers], return_inverse=True)[1]
    values = _values(seen, seen.successes, answers)
    if not values.size:
        return []
    starts = np.flatnonzero(np.diff(cell, prepend=-1))
    scored = ~np.isnan(values)
    runs = np.add.reduceat(scored * 1.0, starts)
    deviations = np.nan_to_num(values - quotient(np.add.reduceat(np.nan_to_num(values), starts), runs)[cell])
    squares = np.add.reduceat(deviations**2, starts)
    varied = squares > 0  # a brand that is always or never named says nothing
    if not varied.any():
        return []
    unit = (deviations * np.sqrt(quotient(1.0, squares))[cell]).astype(np.float32)
    follows = (cell[1:] == cell[:-1]).astype(np.float32)
    # Resampling single answers gives the binomial standard error by construction. Blocks of neighbours need not.
    blocks = np.sqrt(np.bincount(cell)).astype(np.intp)
    block, first = joined(cell, rank_within(cell) * blocks[cell] // np.bincount(cell)[cell])
    block_starts, correction = np.flatnonzero(np.diff(block, prepend=-1)), (blocks / (blocks - 1))[cell[first]]
    quarters = None if quarter is None else (quarter[answers] == np.unique(quarter[answers])[:, None]) * 1.0
    named = varied.any(axis=0)

    def statistics(shuffle: Ints) -> list[float]:
        shuffled = unit[shuffle]
        variance = correction @ (np.add.reduceat(shuffled, block_starts) ** 2).sum(axis=1)
        found = [np.sqrt(variance / varied.sum()), follows @ np.einsum("ij,ij->i", shuffled[1:], shuffled[:-1])]
        found[1] /= varied.sum()
        if quarters is not None and len(quarters) > 1:
            moved = np.empty_like(quarters)
            moved[:, shuffle] = quarters
            means = quotient(moved @ deviations, moved @ scored)
            found.append(np.median(np.ptp(means[:, named], axis=0)))
        return found

    observed = np.array(statistics(np.arange(len(cell))))
    chance = np.array([statistics(np.argsort(cell + generator.random(len(cell)))) for _ in range(_SHUFFLES)])
    expected = chance.mean(axis=0)
    excess, by_chance = observed - expected, chance - expected
    excess[1], by_chance[:, 1] = abs(excess[1]), np.abs(by_chance[:, 1])
    p_values = (1 + (by_chance >= excess - 1e-6).sum(axis=0)) / (1 + _SHUFFLES)
    columns = (STANDARD_ERROR, AUTOCORRELATION, TIME_OF_DAY), observed.tolist(), expected.tolist(), p_values.tolist()
    return [Check(name, value, mean, p, p > _FAILS_BELOW) for name, value, mean, p in zip(*columns, strict=False)]


def _some_answers(seen: Observations, order: Ints, generator: np.random.Generator) -> Ints:
    """Answers by cell and then by time. Ties are shuffled, because a file may be sorted by its outcome."""
    most = _MOST_VALUES // min(size_of(seen.brand), _MOST_BRANDS)
    runs = np.bincount(seen.cell)
    cells = generator.permutation(np.flatnonzero(runs >= _LEAST_RUNS))
    answers = np.flatnonzero(np.isin(seen.cell, cells[runs[cells].cumsum() - runs[cells] < most]))
    answers = answers[np.lexsort((generator.random(len(answers)), order[answers], seen.cell[answers]))]
    return answers[rank_within(seen.cell[answers]) < most]


def _values(seen: Observations, successes: Floats, answers: Ints) -> Floats:
    """(answers, brands) for the brands named most, with NaN where one was not scored."""
    position = np.full(len(seen.cell), -1)
    position[answers] = np.arange(len(answers))
    rows = np.flatnonzero((position[seen.answer] >= 0) & ~np.isnan(successes))
    rows = rows[np.isin(seen.brand[rows], np.argsort(-np.bincount(seen.brand[rows], successes[rows]))[:_MOST_BRANDS])]
    column, brands = renumber(seen.brand[rows], size_of(seen.brand))
    values = np.full((len(answers), brands), np.nan)
    values[position[seen.answer[rows]], column] = successes[rows]
    return values


def identical_answers(cell: Ints, text: Ints) -> Check:
    """The share of answers that repeat another of their cell word for word. `text` is -1 where that is natural."""
    long = text >= 0
    copies = int(long.sum()) - len(joined(cell[long], text[long])[1])
    return Check(IDENTICAL, copies / len(cell), 0.0, None, copies == 0)
