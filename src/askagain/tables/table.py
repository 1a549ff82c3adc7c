"""A table as it was given: headers, cells, and where the user can find each row."""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.tables.codes import Indices, group_hashes

MIDNIGHT = " 00:00:00"  # what Excel and pandas add to a plain date


@dataclass(frozen=True)
class Cells:
    """A column with each distinct value spelled once: row i holds texts[codes[i]]. Missing is ""."""

    codes: Indices
    texts: list[str]


def counted_rows(number: int, kind: str = "") -> str:
    return " ".join(filter(None, [f"{number:,}", kind, "row" if number == 1 else "rows"]))


def _position(row: int) -> str:
    return f"row {row} (counting from 0)"


class Table(ABC):
    """Columns are addressed by position, because headers can repeat, and converted only when asked for."""

    batches: tuple[str, ...] = ()  # the oldest first, where a store says so
    copied_by = ""  # a column under several of whose values one answer may be counted

    def __init__(
        self,
        headers: Iterable[object],
        height: int,
        place: Callable[[int], str] = _position,
        notes: Sequence[str] = (),
        separator: str | None = None,
    ) -> None:
        self.headers = tuple(cell_text(header).strip().strip("\ufeff") for header in headers)
        self.names = tuple(header or f"column {at}" for at, header in enumerate(self.headers, 1))
        self.height = height
        self.place = place
        self.notes = tuple(notes)
        self.separator = separator
        self._cells: dict[int, Cells] = {}

    def cells(self, column: int) -> Cells:
        if column not in self._cells:
            self._cells[column] = self._read_cells(column)
        return self._cells[column]

    def text(self, row: int, column: int) -> str:
        cells = self.cells(column)
        return cells.texts[int(cells.codes[row])]

    def texts(self, column: int, rows: Indices) -> list[str]:
        cells = self.cells(column)
        return list(map(cells.texts.__getitem__, cells.codes[rows].tolist()))

    @abstractmethod
    def stored_numbers(self, column: int) -> NDArray[np.float64] | None:
        """The column, with NaN for missing, if it is stored as numbers or booleans and not as text."""

    @abstractmethod
    def values(self, column: int, rows: Indices) -> pl.Series | list[Any]:
        """The cells on these rows as they are stored, for lists and objects, which are slow to spell as text."""

    @abstractmethod
    def _read_cells(self, column: int) -> Cells: ...


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame, headers: Iterable[object] | None = None, **about: Any) -> None:
        super().__init__(frame.columns if headers is None else headers, frame.height, **about)
        self._frame = frame

    def stored_numbers(self, column: int) -> NDArray[np.float64] | None:
        series = self._frame.to_series(column)
        if not (series.dtype.is_numeric() or series.dtype == pl.Boolean):
            return None
        return (series if series.dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()

    def values(self, column: int, rows: Indices) -> pl.Series:
        return self._frame.to_series(column).gather(rows)

    def _read_cells(self, column: int) -> Cells:
        series = self._frame.to_series(column)
        if series.dtype.is_integer() and not series.has_nulls() and (cells := _counted_cells(series.to_numpy())):
            return cells
        if series.dtype.is_nested() or series.dtype == pl.Object:
            return cells_of(series.to_list())
        # Several times faster than a cast to Categorical. Two of a million labels share a 64-bit hash
        # in one table out of 37 million.
        codes, examples = group_hashes(series.to_frame().hash_rows().to_numpy())
        if series.dtype == pl.String:
            few = len(examples) < 64  # a gather has a start-up cost
            texts = [series[row] for row in examples.tolist()] if few else series[examples].to_list()
            return Cells(codes, [text or "" for text in texts])
        distinct = series[examples]
        values = distinct.to_numpy() if series.dtype.is_float() else distinct.to_list()
        return Cells(codes, [cell_text(value) for value in values])


class PandasTable(Table):
    """Read in place: a conversion to polars would need pyarrow, and would copy the unused columns."""

    def __init__(self, frame: Any) -> None:
        if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)
        super().__init__(frame.columns.tolist(), len(frame))
        self._unseen = frame.items()
        self._seen: list[Any] = []

    def _series(self, column: int) -> Any:
        # Going through the columns in order costs less than looking each one up by name.
        self._seen += [series for _, series in islice(self._unseen, max(column + 1 - len(self._seen), 0))]
        return self._seen[column]

    def stored_numbers(self, column: int) -> NDArray[np.float64] | None:
        series = self._series(column)
        if series.dtype.kind not in "biuf":
            return None
        plain = isinstance(series.dtype, np.dtype)
        return np.asarray(series.values if plain else series.to_numpy(np.float64, na_value=np.nan), np.float64)

    def values(self, column: int, rows: Indices) -> list[Any]:
        array = self._series(column).array.take(rows)
        return list(np.where(array.isna(), None, array.to_numpy(dtype=object)))

    def _read_cells(self, column: int) -> Cells:
        pandas, series = sys.modules["pandas"], self._series(column)
        values = series.array if series.dtype.kind == "M" else series.values
        if isinstance(values, pandas.arrays.ArrowStringArray):  # saves a third, which is pandas' wrapping
            chunks = values.__arrow_array__()
            strings = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
            encoded = (strings.fill_null("") if strings.null_count else strings).dictionary_encode()
            codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, self.height).astype(np.intp)
            return Cells(codes, encoded.dictionary.to_pylist())
        if isinstance(values, np.ndarray) and values.dtype.kind == "i" and (cells := _counted_cells(values)):
            return cells
        array = series.array
        try:
            codes, distinct = pandas.factorize(np.asarray(array) if array.dtype.name == "object" else array)
        except (TypeError, NotImplementedError):  # lists and dicts have no hash
            return cells_of(np.where(array.isna(), None, array.to_numpy(dtype=object)))
        values = distinct.to_numpy() if array.dtype.kind == "f" else distinct.tolist()
        texts = [cell_text(value) for value in values]
        if codes.min(initial=0) < 0:
            codes = np.where(codes < 0, len(texts), codes)
            texts.append("")
        return Cells(codes.astype(np.intp, copy=False), texts)


class ListTable(Table):
    """Columns of Python values, each of its own type."""

    def __init__(self, columns: dict[str, list[Any]], place: Callable[[int], str]) -> None:
        self._columns = list(columns.values())
        super().__init__(columns, len(self._columns[0]) if columns else 0, place)

    def stored_numbers(self, column: int) -> NDArray[np.float64] | None:
        values = self._columns[column]
        if not set(map(type, values)) <= {int, float, bool, type(None)}:
            return None
        try:
            return np.array(values, dtype=np.float64)
        except OverflowError:  # read as text, where the message names the row
            return None

    def values(self, column: int, rows: Indices) -> pl.Series | list[Any]:
        return list(map(self._columns[column].__getitem__, rows.tolist()))

    def _read_cells(self, column: int) -> Cells:
        return cells_of(self._columns[column])


def _counted_cells(numbers: NDArray[np.integer[Any]]) -> Cells | None:
    """Repeat numbers and the like are their own codes, if they have no gaps."""
    low, high = int(numbers.min()), int(numbers.max())
    if low < 0 or high > len(numbers):
        return None
    codes = numbers.astype(np.intp) - low
    return Cells(codes, list(map(str, range(low, high + 1)))) if np.bincount(codes).all() else None


def cells_of(values: Iterable[object]) -> Cells:
    code_of: dict[str, int] = {}
    codes = [code_of.setdefault(cell_text(value), len(code_of)) for value in values]
    # JSON can hold half an emoji, which nothing can print.
    texts = [text if text.isascii() else text.encode(errors="replace").decode() for text in code_of]
    return Cells(np.array(codes, dtype=np.intp), texts)


def as_list(values: pl.Series | list[Any]) -> list[Any]:
    return values.to_list() if isinstance(values, pl.Series) else values


def text_series(texts: Sequence[str | None] | pl.Series) -> pl.Series:
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeEncodeError:  # JSON can hold half an emoji
        return text_series([text and text.encode(errors="replace").decode() for text in texts])


def cell_text(value: object) -> str:
    """A value as a CSV file would hold it: 1.0 is "1", missing is "", and a list is JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float | np.floating | Decimal):
        if value != value:
            return ""
        return str(int(value)) if float(value).is_integer() and abs(float(value)) < 2**63 else str(value)
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).removesuffix(MIDNIGHT)
