"""A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe comes first."""

import re

import numpy as np
import polars as pl

from askagain.tables.table import PolarsTable, Table

# A text's own apostrophes get one more, so that taking one off always gives the text back.
FORMULA_START = r"'*(?:\s*[=+\-@]|[\t\r\n])"
_NEGATIVE_NUMBER = r"^-\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$"
_ANY_GUARD = re.compile(r"""'(?<![^,;|\t\r\n"']')(?:[=+\-@\t\r\n]|\s+[=+\-@])""")  # at what may be a cell's start


def guarded(texts: pl.Expr) -> pl.Expr:
    is_formula = texts.str.contains(f"^{FORMULA_START}") & ~texts.str.contains(_NEGATIVE_NUMBER)
    return pl.when(is_formula).then("'" + texts).otherwise(texts)


def without_guards(table: Table, file_text: str) -> Table:
    """The table of a CSV file, with its cells as they were before `guarded`."""
    if "'" not in file_text or not _ANY_GUARD.search(file_text):
        return table
    rows, guard = np.arange(table.height), f"^'({FORMULA_START})"
    cells = pl.DataFrame({str(at): table.values(at, rows) for at in range(len(table.headers))})
    return PolarsTable(
        cells.select(pl.all().str.replace(guard, "$1")),
        [re.sub(guard, r"\1", header) for header in table.headers],
        place=table.place,
        notes=table.notes,
        separator=table.separator,
    )
