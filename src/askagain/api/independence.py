"""What the checks of independence need from a panel: the order of its answers, their hours, and their texts."""

import numpy as np

from askagain.change.independence import identical_answers, order_checks
from askagain.change.observations import Ints, Observations
from askagain.change.records import Check
from askagain.errors import AskAgainError
from askagain.tables.answers import SHORTEST_COPY
from askagain.tables.numbers import holds_numbers, read_numbers
from askagain.tables.panel import Panel


def independence_checks(panel: Panel, seen: Observations, seed: int, notes: list[str]) -> list[Check]:
    table, rows = panel.answers.table, panel.answers.rows
    keys, quarter = [], None
    if (repeat := panel.column_of("repeat")) is not None and holds_numbers(table, repeat):
        keys.append(np.nan_to_num(read_numbers(table, repeat, rows)))
    if panel.column_of("time") is not None:
        try:
            times = panel.times()
        except AskAgainError as error:
            notes.append(f"The checks of independence do not use the times. {error}")
        else:
            if not np.isnat(times).any():
                keys.append(times.astype(np.int64).astype(np.float64))
                quarter = (times - times.astype("datetime64[D]")) // np.timedelta64(6, "h")
    checks = order_checks(seen, _ranks(keys), quarter, seed) if keys else order_checks(seen, rows, None, seed)
    role, least = ("text", SHORTEST_COPY) if panel.column_of("fingerprint") is None else ("fingerprint", 1)
    if (text := panel.column_of(role)) is not None:
        cells = table.cells(text)
        is_long = np.array([len(answer) >= least for answer in cells.texts])
        if is_long.any() and np.bincount(seen.cell).max() > 1:
            checks.append(identical_answers(seen.cell, np.where(is_long[cells.codes[rows]], cells.codes[rows], -1)))
    return checks


def _ranks(keys: list[np.typing.NDArray[np.float64]]) -> Ints:
    """By the last key first, with ties kept."""
    ranks = np.zeros(len(keys[0]), np.intp)
    for key in keys[::-1]:
        ranks = ranks * len(key) + np.unique(key, return_inverse=True)[1]
    return ranks
