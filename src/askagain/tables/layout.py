"""Finding the table in a grid of text: below titles, right of margins, between empty rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from askagain.tables.codes import Indices, Mask
from askagain.tables.roles import count_roles, normalise
from askagain.tables.table import PolarsTable, Table, counted_rows

_HEADER_SEARCH_ROWS = 200
_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")


@dataclass(frozen=True)
class Layout:
    """Positions in the grid."""

    header: int
    rows: Indices
    columns: Indices
    filled: Mask  # (grid rows, grid columns)
    skipped: Indices  # rows that hold something, but not data


def find_layout(grid: pl.DataFrame) -> Layout | None:
    """None if the grid is blank."""
    if grid.is_empty():
        return None
    filled = grid.select(pl.all().str.contains(r"\S").fill_null(False)).to_numpy()
    widths = filled.sum(axis=1)
    used = np.flatnonzero(widths)
    if not len(used):
        return None
    header = _find_header(grid, filled, used[:_HEADER_SEARCH_ROWS])
    is_data = widths > 0
    is_data[: header + 1] = False
    is_data[_footnotes_start(widths, header) :] = False
    is_data[_copies_of_header(grid, header, np.flatnonzero(filled[header]))] = False
    for last in np.flatnonzero(is_data)[-1:].tolist():
        is_data[last] = not _is_total(grid, last, np.flatnonzero(filled[last]).tolist())
    columns = np.flatnonzero(filled[header] | (filled & is_data[:, None]).any(axis=0))
    return Layout(header, np.flatnonzero(is_data), columns, filled, used[~is_data[used] & (used != header)])


def _find_header(grid: pl.DataFrame, filled: Mask, candidates: Indices) -> int:
    """The wide row with the most recognised headers, or else the first row that spans the table."""
    filled = filled[candidates]
    wide = filled[filled.sum(axis=1) >= min(2, filled.sum(axis=1).max())]
    usual = np.flatnonzero(wide.mean(axis=0) >= min(0.6, wide.mean(axis=0).max()))
    spanning = filled[:, usual]
    recognised = np.array([count_roles(row) for row in grid[candidates].iter_rows()])
    recognised[2 * spanning.sum(axis=1) <= len(usual)] = 0
    if recognised.max() >= 2:
        return int(candidates[recognised.argmax()])
    if len(usual) > 2:
        spanning = spanning[:, 1:]  # pandas and R leave the header of their row numbers blank
    return int(candidates[spanning.sum(axis=1).argmax()])


def _footnotes_start(widths: Indices, header: int) -> int:
    """Lone cells below the table are footnotes if an empty row sets them off."""
    end = int(np.flatnonzero(widths > 1).max(initial=header)) + 1
    gaps = np.flatnonzero(widths[end:] == 0)
    return end + int(gaps[0]) if len(gaps) and widths[header] > 1 else len(widths)


def _is_total(grid: pl.DataFrame, row: int, columns: list[int]) -> bool:
    """A word for a total, then only numbers. Total is also a brand, but a brand has other rows."""
    word, *others = (grid.item(row, column) for column in columns)
    return (
        normalise(word) in _TOTALS
        and not any(char.isalpha() for cell in others for char in cell)
        and (grid.to_series(columns[0]) == word).sum() == 1
    )


def _copies_of_header(grid: pl.DataFrame, header: int, columns: Indices) -> Indices:
    """Files that were joined end to end repeat their header."""
    same = [pl.nth(column).str.strip_chars("\ufeff") == grid.item(header, column) for column in columns.tolist()]
    return np.flatnonzero(grid.select(pl.all_horizontal(same).fill_null(False)).to_series().to_numpy())


def cut_table(
    grid: pl.DataFrame,
    layout: Layout,
    place: Callable[[int], str],
    notes: list[str],
    separator: str | None = None,
) -> Table:
    """`place` names a row of the grid."""
    rows = layout.rows
    if len(layout.skipped):
        notes = [
            f"Skipped {counted_rows(len(layout.skipped))} of titles, totals, footnotes or repeated headers, "
            f"starting at {place(int(layout.skipped[0]))}. The header is {place(layout.header)}.",
            *notes,
        ]
    grid = grid.select(pl.nth(layout.columns.tolist()))
    unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return PolarsTable(
        grid.slice(int(rows[0]), len(rows)) if unbroken else grid[rows],
        grid.row(layout.header),
        place=lambda row: place(int(rows[row])),
        notes=notes,
        separator=separator,
    )
