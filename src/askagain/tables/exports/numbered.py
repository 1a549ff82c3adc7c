"""Citations that are spread over the columns citation_1, citation_2 and so on, as one column of lists."""

import re

import numpy as np
import polars as pl

from askagain.tables.numbers import MISSING
from askagain.tables.roles import normalise, role_of
from askagain.tables.table import PolarsTable, Table
from askagain.tables.urls import NoSource, read_link
from askagain.tables.views import Borrowed, View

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
            return _joined(table, columns)
    return table


def _holds_links(table: Table, column: int) -> bool:
    texts = [text for text in table.cells(column).texts[:_CELLS_TRIED] if text.strip().lower() not in MISSING]
    return 2 * sum("://" in text or read_link(text) is not NoSource.NOT_A_LINK for text in texts) > len(texts)


def _joined(table: Table, numbered: list[int]) -> Table:
    rows, spelled = np.arange(table.height), map(table.cells, numbered)
    frame = pl.DataFrame({str(at): pl.Series(cells.texts).gather(cells.codes) for at, cells in enumerate(spelled)})
    filled = ~pl.element().str.to_lowercase().is_in(MISSING)
    lists = PolarsTable(frame.select(pl.concat_list(pl.all().str.strip_chars()).list.filter(filled)))
    # A column that is called `citations` but holds no links is a count of them.
    headers = [f"n_{name}" if role_of(name) == "citations" else name for name in table.headers]
    kept = [Borrowed(header, table, at, rows) for at, header in enumerate(headers) if at not in numbered]
    return View([*kept, Borrowed("citations", lists, 0, rows)], table.place, table.notes, table.separator)
