"""A table whose rows repeat those of others, without copying their cells."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.grouping import one_member, renumber
from askagain.tables.codes import Indices
from askagain.tables.table import Cells, Table


class Borrowed(NamedTuple):
    """A column of a table, and its row for each row of the view."""

    header: str
    table: Table
    column: int
    rows: Indices


class View(Table):
    def __init__(
        self, columns: Sequence[Borrowed], place: Callable[[int], str], notes: Sequence[str], separator: str | None
    ) -> None:
        super().__init__([column.header for column in columns], len(columns[0].rows), place, notes, separator)
        self._columns = columns

    def stored_numbers(self, column: int) -> NDArray[np.float64] | None:
        _, table, at, rows = self._columns[column]
        numbers = table.stored_numbers(at)
        return None if numbers is None else numbers[rows]

    def values(self, column: int, rows: Indices) -> pl.Series | list[Any]:
        _, table, at, own = self._columns[column]
        return table.values(at, own[rows])

    def _read_cells(self, column: int) -> Cells:
        _, table, at, rows = self._columns[column]
        cells = table.cells(at)
        borrowed = cells.codes[rows]
        codes, size = renumber(borrowed, len(cells.texts))  # every text of a column occurs in it
        return Cells(codes, [cells.texts[code] for code in borrowed[one_member(codes, size)].tolist()])
