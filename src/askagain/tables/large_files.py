"""A large file of answers, read piece by piece, with its texts in a temporary file and not in memory."""

import os
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices
from askagain.tables.files import is_json, table_in
from askagain.tables.limits import check_bytes
from askagain.tables.table import Cells, ListTable, PolarsTable, Table, as_list, cell_text, cells_of

PIECE_BYTES = 2**22
_PARQUET_ROWS = 10_000


class _Irregular(Exception):
    """The pieces might not read as the whole would."""


def read_in_pieces(source: str | os.PathLike[str], text_column: Callable[[Table], int]) -> Table | None:
    """None for a small file, and for anything but plain CSV, JSON Lines or Parquet: the usual reader explains those."""
    path = Path(source)
    with suppress(_Irregular, AskAgainError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        if path.is_file() and path.stat().st_size > 2 * PIECE_BYTES:
            check_bytes(path.stat().st_size)
            with path.open("rb") as file:
                return _Spilled(_pieces(path, file), text_column)
    return None


def _pieces(path: Path, file: IO[bytes]) -> Iterator[Table]:
    header = file.readline(PIECE_BYTES)
    if header.startswith(b"PAR1"):
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        yield from map(PolarsTable, scan.collect_batches(chunk_size=_PARQUET_ROWS))
        return
    if b"\0" in header or not header.endswith(b"\n"):
        raise _Irregular
    has_records = is_json(path, header.decode(errors="replace").lstrip("\ufeff"))
    if has_records and not header.rstrip().endswith(b"}"):
        raise _Irregular
    file.seek(0 if has_records else len(header))
    while lines := file.readlines(PIECE_BYTES):
        quotes = 0 if has_records else sum(line.count(b'"') for line in lines)
        while quotes % 2 and (line := file.readline()):  # inside a quoted cell
            lines.append(line)
            quotes += line.count(b'"')
        # A lone record at the end would be searched for a table.
        if len(rest := file.read(PIECE_BYTES // 2)) < PIECE_BYTES // 2:
            lines.append(rest)
        else:
            file.seek(-len(rest), os.SEEK_CUR)
        yield table_in(path, b"".join(lines if has_records else [header, *lines]))


class _Spilled(ListTable):
    def __init__(self, pieces: Iterator[Table], text_column: Callable[[Table], int]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the table
        weakref.finalize(self, self._file.close)
        self._ends = array("q", [0])
        columns: dict[str, list[Any]] = {}
        shared: dict[str, str] = {}  # one copy of each label
        kinds = set()
        for piece in pieces:
            text, height = text_column(piece), len(self._ends) - 1
            kinds.add((piece.headers[text], piece.separator, piece.headers if piece.separator else ()))
            if piece.notes or len(kinds) > 1 or len(set(piece.headers)) < len(piece.headers):
                raise _Irregular
            for at, header in enumerate(piece.headers):
                values = as_list(piece.values(at, np.arange(piece.height)))
                if at == text:
                    for value in values:
                        self._ends.append(self._ends[-1] + self._file.write(cell_text(value).encode(errors="replace")))
                    values = []
                own = columns.setdefault(header, [None] * height)
                own += [shared.setdefault(value, value) if type(value) is str else value for value in values]
            for own in columns.values():
                own += [None] * (len(self._ends) - 1 - len(own))
        if not kinds:
            raise _Irregular
        super().__init__(columns, lambda row: f"record {row + 1}")
        name, self.separator, _ = kinds.pop()
        self._text = self.headers.index(name)

    def values(self, column: int, rows: Indices) -> pl.Series | list[Any]:
        if column != self._text:
            return super().values(column, rows)
        return pl.Series(list(map(self._text_of, rows.tolist())), dtype=pl.Binary).cast(pl.String)

    def _text_of(self, row: int) -> bytes:
        self._file.seek(self._ends[row])
        return self._file.read(self._ends[row + 1] - self._ends[row])

    def stored_numbers(self, column: int) -> np.typing.NDArray[np.float64] | None:
        return None if column == self._text else super().stored_numbers(column)

    def _read_cells(self, column: int) -> Cells:
        if column != self._text:
            return super()._read_cells(column)
        return cells_of(self._text_of(row).decode() for row in range(self.height))
