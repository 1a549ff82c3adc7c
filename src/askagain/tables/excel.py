"""Workbooks: the first sheet that holds a table."""

import io
import re
import zipfile
import zlib
from typing import TYPE_CHECKING

import polars as pl

from askagain.errors import AskAgainError
from askagain.tables.layout import cut_table, find_layout
from askagain.tables.limits import MAX_SHEET_CELLS, check_archive, check_shape
from askagain.tables.roles import count_roles
from askagain.tables.table import MIDNIGHT, Table

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read_excel(data: bytes) -> Table:
    import fastexcel

    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_archive(archive)
                for name in archive.namelist():
                    if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                        _check_extent(archive.read(name))
        return _first_table(fastexcel.read_excel(data))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error):
        raise AskAgainError(
            "The file is not a readable workbook: it is damaged, has a password, or is another kind of "
            "archive. Save the table again as .xlsx or CSV."
        ) from None


def _check_extent(sheet: bytes) -> None:
    """fastexcel allocates a sheet's whole rectangle, so one far-off cell would abort the process."""
    # The range that a sheet declares may be stale. Up to column Z, even Excel's last row is within the limit.
    columns = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', sheet))
    if not columns:
        return
    letters = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    height = max(int(cell[1]) for cell in re.finditer(rb' r="[A-Z]+(\d{1,20})\d*"[^>/]*>', sheet))
    if width * height > MAX_SHEET_CELLS:
        raise AskAgainError(
            f"A sheet reaches column {letters.decode()} and row {height}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete the stray cells, or save the table as CSV."
        )


def _first_table(book: "ExcelReader") -> Table:
    """A cover sheet can look like a small table, so one with recognised headers goes first."""
    unrecognised = []
    for name in book.sheet_names:
        table = _read_sheet(book, name)
        if table is None:
            continue
        if count_roles(table.headers) > 1:
            return table
        unrecognised.append(table)
    if not unrecognised:
        raise AskAgainError("No visible sheet holds a table. It needs a header, then a row for each observation.")
    return next((table for table in unrecognised if len(table.names) > 2), unrecognised[0])


def _read_sheet(book: "ExcelReader", name: str) -> Table | None:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if sheet.visible != "visible" or sheet.width < 2:
        return None
    check_shape(sheet.height, sheet.width)
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    grid = pl.DataFrame(list(map(_unrounded, sheet.to_polars(), numbers)))
    layout = find_layout(grid)
    if layout is None or not len(layout.rows) or len(layout.columns) < 2:
        return None
    notes = [f"Read the sheet {name!r}, one of {len(book.sheet_names)}."] if len(book.sheet_names) > 1 else []
    return cut_table(grid, layout, lambda row: f"row {row + 1}", notes)


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number when it gives it as text, and turns the text 007 into 7 as a number."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts.str.strip_suffix(MIDNIGHT))
