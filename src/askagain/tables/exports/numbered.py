"""Citations that are spread over the columns citation_1, citation_2 and so on, as one column of lists."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.tables.codes import Indices
from askagain.tables.numbers import MISSING
from askagain.tables.roles import normalise, role_of
from askagain.tables.table import Cells, PolarsTable, Table
from askagain.tables.urls import NoSource, read_link

_NUMBERED = re.compile(r"((?:citation|source|cited)?(?:url|link)|citation|source)s?(\d{1,4})(url|link)?")
_CELLS_TRIED = 50


def with_citations_joined(table: Table) -> Table:
    families: dict[str, list[tuple[int, int]]] = {}
    for at, header in enumerate(table.headers):
        if found := _NUMBERED.fullmatch(normalise(header)):
            families.setdefault(found[1] + (found[3] or ""), []).append((int(found[2]), at))
    if not families:
        return table
    named = [at for at, header in enumerate(table.headers) if role_of(header) == "citations"]
    if any(_holds_links(table, at) for at in named):
        return table
    # Beside citation_1, source_1 is what was retrieved, or the same page again.
    for family in sorted(families, key=lambda name: (not name.startswith("cit"), "url" not in name)):
        columns = [at for _, at in sorted(families[family])]
        if any(_holds_links(table, at) for at in columns[:3]):
            return _Joined(table, columns)
    return table


def _holds_links(table: Table, column: int) -> bool:
    texts = [text for text in table.cells(column).texts[:_CELLS_TRIED] if text.strip().lower() not in MISSING]
    return 2 * sum("://" in text or read_link(text) is not NoSource.NOT_A_LINK for text in texts) > len(texts)


class _Joined(Table):
    """The last column is the joined one, built when first asked for. The others are the original table's."""

    def __init__(self, table: Table, numbered: list[int]) -> None:
        self._table, self._numbered = table, numbered
        self._kept = [at for at in range(len(table.headers)) if at not in numbered]
        # A column that is called `citations` but holds no links is a count of them.
        headers = [f"n_{name}" if role_of(name) == "citations" else name for name in table.headers]
        headers = [*(headers[at] for at in self._kept), "citations"]
        super().__init__(headers, table.height, table.place, table.notes, table.separator)

    def _source(self, column: int) -> tuple[Table, int]:
        return (self._table, self._kept[column]) if column < len(self._kept) else (self._lists, 0)

    @cached_property
    def _lists(self) -> Table:
        columns = [self._table.cells(at) for at in self._numbered]
        frame = pl.DataFrame({str(at): pl.Series(cells.texts).gather(cells.codes) for at, cells in enumerate(columns)})
        filled = ~pl.element().str.to_lowercase().is_in(MISSING)
        return PolarsTable(frame.select(pl.concat_list(pl.all().str.strip_chars()).list.filter(filled)))

    def stored_numbers(self, column: int) -> NDArray[np.float64] | None:
        table, at = self._source(column)
        return table.stored_numbers(at)

    def values(self, column: int, rows: Indices) -> pl.Series | list[Any]:
        table, at = self._source(column)
        return table.values(at, rows)

    def _read_cells(self, column: int) -> Cells:
        table, at = self._source(column)
        return table.cells(at)
