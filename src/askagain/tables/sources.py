"""Any path or data frame as a Table: the one reader that every command uses."""

import os
import sys
from contextlib import suppress
from typing import Any, Protocol, TypeAlias

import polars as pl

from askagain.errors import AskAgainError
from askagain.tables.exports import as_own_table
from askagain.tables.files import read_file
from askagain.tables.store import StoreTable
from askagain.tables.table import PandasTable, PolarsTable, Table


class ArrowStream(Protocol):
    """Arrow tables and pandas data frames both have this method, so neither library is imported."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowStream | Table


def read_table(source: Source) -> Table:
    table = _table_of(source)
    if not table.height:
        raise AskAgainError("The table has no rows. It needs a header, then one row for each observation.")
    return table if isinstance(table, StoreTable) else as_own_table(table)


def _table_of(source: Source) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_file(source)
    if isinstance(source, pl.DataFrame):
        return PolarsTable(source)
    if isinstance(source, pl.LazyFrame):
        return PolarsTable(source.collect())
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return PandasTable(source)
    if hasattr(source, "__arrow_c_stream__"):
        with suppress(pl.exceptions.SchemaError):  # a single column has the method too
            return PolarsTable(pl.DataFrame(source))
    raise AskAgainError(
        f"Cannot read a table from {type(source).__name__}. Give a path, or a pandas, polars or Arrow table."
    )
