"""CSV and its relatives. Every cell stays text."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices
from askagain.tables.layout import Layout, cut_table, find_layout
from askagain.tables.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, check_shape
from askagain.tables.roles import count_roles
from askagain.tables.table import Table

_SEPARATORS = "\t;,|"  # in a tie, a comma is the likelier to be part of a number or a sentence


def read_delimited(text: str) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\n\x1a") + "\n"
    previous_limit = csv.field_size_limit(MAX_BYTES)
    try:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[: 2**18], candidate))
        grid, widths = _parse_rectangle(text, separator) or _parse_ragged(text, separator)
    finally:
        csv.field_size_limit(previous_limit)
    layout = find_layout(grid)
    if layout is None:
        raise AskAgainError("The file is empty. It needs a header, then one row for each observation.")

    def place(row: int) -> str:
        breaks = sum(grid.head(row).select(pl.all().str.count_matches("\n", literal=True).sum()).row(0))
        return f"row {row + 1} (line {row + 1 + breaks})" if breaks else f"row {row + 1}"

    notes = _check_widths(layout, widths, place)
    if text.count("\n") > grid.height:
        notes += _swallowed_rows(grid, separator, place)
    return cut_table(grid, layout, place, notes, separator)


def _fit(start: str, separator: str) -> tuple[int, int]:
    """How well a separator splits the first rows: into recognised headers, then into equal widths."""
    rows = list(islice(csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True), 100))
    split = [row for row in rows if len(row) > 1]
    recognised = max(map(count_roles, split), default=0)
    return recognised if recognised > 1 else 0, max(Counter(map(len, split)).values(), default=0)


def _parse_rectangle(text: str, separator: str) -> tuple[pl.DataFrame, Indices] | None:
    """The fast way, for files with the same number of cells in every row. None for the others."""
    if f'{separator} "' in text or '\n "' in text:  # polars would keep these quotes as text
        return None
    width = text.count(separator, 0, text.index("\n")) + 1
    if width > MAX_COLUMNS or width * text.count("\n") > MAX_CELLS:  # perhaps too big: count properly
        return None
    try:
        grid = pl.read_csv(text.encode(), has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    # polars pads short rows without a word, so account for every separator.
    quoted = 0
    if '"' in text:
        quoted = sum(grid.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
    if text.count(separator) != quoted + grid.height * (grid.width - 1):
        return None
    return grid, np.full(grid.height, grid.width)


def _parse_ragged(text: str, separator: str) -> tuple[pl.DataFrame, Indices]:
    """The grid, and how many cells each row really has."""
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    blocks: list[pl.DataFrame] = []
    widths: list[int] = []
    widest, lines_read = 1, 0
    while True:
        rows = []
        try:
            for row in islice(reader, 20_000):
                rows.append(row or [""])
                lines_read = reader.line_num
        except csv.Error:
            raise AskAgainError(
                f"The row that starts on line {lines_read + 1} has a quote that is not closed where its cell "
                'ends. Close it, and write a quote inside a cell twice ("").'
            ) from None
        if not rows:
            return pl.concat(blocks, how="diagonal"), np.array(widths)
        widths += [len(row) for row in rows]
        widest = max(widest, *widths[-len(rows) :])
        check_shape(len(widths), widest)
        columns = enumerate(zip_longest(*rows))
        blocks.append(pl.DataFrame([pl.Series(str(at), cells, pl.String) for at, cells in columns]))


def _check_widths(layout: Layout, widths: Indices, place: Callable[[int], str]) -> list[str]:
    """Refuse rows whose cells may have slid into the wrong column."""
    rows, header_width = layout.rows, int(widths[layout.header])
    named_width = int(np.flatnonzero(layout.filled[layout.header])[-1]) + 1
    if not len(rows):
        return []
    widths = widths[rows]
    long = (widths > header_width) & layout.filled[rows, named_width:].any(axis=1)
    # An extra empty cell is harmless only at the end of every row: else it may have been pushed there.
    long |= widths > max(header_width, widths.min())
    short = widths < max(named_width, min(header_width, widths.max()))
    # Some programs leave out the empty cells at the end of a row, but then they always do.
    trimmed = short.sum() > 1 and layout.filled[rows, widths - 1].all()
    wrong = long if trimmed else long | short
    if wrong.any():
        at = int(wrong.argmax())
        way_out = "Quote values that hold the separator." if long[at] else "Add the missing cells."
        raise AskAgainError(
            f"The header has {header_width} cells but {place(int(rows[at]))} has {widths[at]}. {way_out}"
        )
    if not short.any():
        return []
    first = place(int(rows[short.argmax()]))
    return [
        f"{short.sum():,} rows have fewer cells than the header, starting at {first}. "
        "Their last columns were read as empty; check that no earlier cell is missing."
    ]


def _swallowed_rows(grid: pl.DataFrame, separator: str, place: Callable[[int], str]) -> list[str]:
    """Two stray quotes make valid CSV, in which the rows between them are one cell."""
    lines = pl.concat_str(pl.all().fill_null(""), separator=separator).str.split("\n")
    whole_row = pl.element().str.count_matches(separator, literal=True) == grid.width - 1
    suspects = grid.select((lines.list.len() > 1) & lines.list.eval(whole_row).list.all()).to_series().arg_true()
    if suspects.is_empty():
        return []
    return [
        f"A quoted cell in {place(suspects[0])} runs over lines that look like rows of their own. "
        "They were read as one row; if they are not, remove the stray quotes."
    ]
