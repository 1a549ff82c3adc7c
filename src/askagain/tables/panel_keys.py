"""Which rows of a panel are copies, and which are one answer. An answer counted twice would shrink the noise."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from askagain.errors import AskAgainError
from askagain.grouping import rank_within
from askagain.tables.codes import Indices, Mask, are_distinct, combine, count, first_with_code, joint_keys
from askagain.tables.dates import read_times
from askagain.tables.keys import KeptRows, duplicate_rows
from askagain.tables.labels import Labels
from askagain.tables.roles import is_row_number
from askagain.tables.selection import Selection
from askagain.tables.table import counted_rows

_LEAST_PASTED = 10  # different rows


def copied_rows(kept: KeptRows, chosen: Selection, has_counts: bool, notes: list[str]) -> Mask | None:
    """Rows that an export wrote twice. With a date alone, rows that share a key are mostly that day's repeats."""
    if chosen.answer is not None or "repeat" in (kept.columns.roles[at] for at in chosen.occasions):
        return duplicate_rows(kept, chosen, np.empty(0), notes)
    key = chosen.design + chosen.other_facets + chosen.occasions
    if are_distinct(kept.sparse_key(key)):
        return None
    if chosen.occasions and (has_counts or (np.bincount(kept.key(key)) > 1).mean() <= 0.1):
        with suppress(AskAgainError):
            return duplicate_rows(kept, chosen, np.empty(0), notes)
    return _pasted_twice(kept, chosen, key, notes)


def _pasted_twice(kept: KeptRows, chosen: Selection, key: list[int], notes: list[str]) -> Mask | None:
    """The second half of each day, or of an undated table, if it is the first half again, row for row."""
    occasion = kept.key(chosen.occasions)
    sizes, turn, order = np.bincount(occasion), rank_within(occasion), np.argsort(occasion, kind="stable")
    later = np.flatnonzero((sizes % 2 == 0)[occasion] & (turn >= sizes[occasion] // 2))
    earlier = order[(sizes.cumsum() - sizes - sizes // 2)[occasion[later]] + turn[later]]
    table, is_pasted = kept.table, sizes % 2 == 0
    content = [at for at, header in enumerate(table.headers) if at not in key and not is_row_number(header)]
    codes = [kept.key(key)]
    for column in [None, *content]:
        if column is not None:
            codes.append(table.cells(column).codes[kept.rows])
        is_pasted[occasion[later[codes[-1][later] != codes[-1][earlier]]]] = False
        if not is_pasted.any():
            return None
    # A few rows, or a brand that is never named, are alike by chance.
    for own, least in ((codes[0], _LEAST_PASTED), (combine([np.zeros_like(turn), *codes[1:]]), 2)):
        is_pasted &= np.bincount(occasion[np.unique(combine([occasion, own]), return_index=True)[1]]) >= least
    copies = np.zeros(len(turn), np.bool_)
    copies[later] = is_pasted[occasion[later]]
    if not copies.any():
        return None
    notes.append(
        f"Left out {counted_rows(int(copies.sum()))}, from {kept.place(int(copies.argmax()))}, that repeat the earlier "
        "ones row for row, as if pasted twice. If they are real repeats, number them in a column `repeat`."
    )
    return copies


def answer_of_rows(kept: KeptRows, chosen: Selection, brand: Labels, cited: list[int]) -> tuple[Indices, bool]:
    """Each row's answer, and whether that is known. If not, each brand's nth row stands in for the nth answer."""
    rows = len(kept.rows)

    def pairs(key: Indices) -> Indices:
        return joint_keys([(key, count(key)), (brand.codes, len(brand.levels))])

    def in_turn(key: Indices) -> Indices:
        # An answer's citations stand on each of its rows, so rows with other lists are other answers.
        key = combine([key, *(kept.table.cells(column).codes[kept.rows] for column in cited)])
        return combine([key, rank_within(combine([pairs(key)]))])

    design = chosen.facets + chosen.other_facets
    asked = kept.key(design + chosen.identifiers)
    if len(brand.levels) == 1:
        return asked if count(asked) == rows else combine([asked, rank_within(asked)]), True
    if count(asked) > 0.75 * rows:  # perhaps the ids, or the times, are each row's own
        times = kept.columns.having("time")
        untimed = replace(chosen, occasions=[at for at in chosen.occasions if at not in times])
        day = combine([kept.key(design + untimed.occasions), *(_days(kept, column) for column in times)])
        if untimed.answer is not None or "repeat" in (kept.columns.roles[at] for at in untimed.occasions):
            by_id = combine([day, kept.key(untimed.identifiers)])
            if count(by_id) < 0.75 * rows and are_distinct(pairs(by_id)):
                return by_id, True
        if cited:
            cells = kept.table.cells(cited[0])
            citing = np.array(["." in text for text in cells.texts])[cells.codes[kept.rows]]
            turns = in_turn(day)
            if (first_with_code(turns) == np.arange(rows))[citing].sum() < 0.75 * citing.sum():
                return turns, False
    return (asked, True) if are_distinct(pairs(asked)) else (in_turn(asked), False)


def _days(kept: KeptRows, column: int) -> Indices:
    try:
        days = read_times(kept.table, column, kept.rows).astype("datetime64[D]")
    except AskAgainError:
        return kept.labels(column).codes
    return np.unique(days, return_inverse=True)[1]
