"""A data frame as a file that is safe to open in a spreadsheet, and is either whole or not there."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import polars.selectors as cs

from askagain.errors import AskAgainError
from askagain.paths import user_path
from askagain.tables.formulas import FORMULA_START, guarded

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_LENGTH = 2**20, 2**14, 2**15 - 1
_EXCEL_LARGEST_INTEGER = 10**15 - 1  # it keeps 15 digits
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_SEPARATORS, ".parquet", ".xlsx")
_OTHER_FORMAT = "Write .csv or .parquet instead."


def check_destination(
    path: str | os.PathLike[str], suffixes: Sequence[str] = _SUFFIXES, inputs: Iterable[object] = ()
) -> None:
    """Fail now, and not after the work, if nothing could be written there, or if it is one of the `inputs`."""
    with _draft_of(path, suffixes, inputs):
        pass


def write_file(
    content: Callable[[], bytes], path: str | os.PathLike[str], suffixes: Sequence[str], inputs: Iterable[object] = ()
) -> None:
    """A page or a chart, which is made only once its destination has been checked."""
    with _draft_of(path, suffixes, inputs) as (draft, destination):
        draft.write_bytes(content())
        _publish(draft, destination)


def write_table(table: pl.DataFrame | Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write CSV, TSV, Parquet or Excel, by the suffix. A file of that name is replaced only by a whole one.

    A table that comes in parts is never in memory as a whole, unless it is small enough for Excel.
    """
    frames = [table] if isinstance(table, pl.DataFrame) else table
    with _draft_of(path) as (draft, destination):
        if draft.suffix == ".xlsx":
            _write_workbook(_flat(_for_one_sheet(frames)), draft)
        elif draft.suffix == ".parquet":
            parts: list[Path] = []
            for frame in frames:
                parts.append(draft.with_name(f"{len(parts)}.part"))
                frame.write_parquet(parts[-1], compression="lz4")
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(draft)
        else:
            with draft.open("wb") as file:
                for at, frame in enumerate(frames):
                    _guarded_frame(_flat(frame)).write_csv(
                        file, separator=_SEPARATORS[draft.suffix], include_header=not at
                    )
        _publish(draft, destination)


def _publish(draft: Path, destination: Path) -> None:
    if destination.exists():
        shutil.copymode(destination, draft)
    draft.replace(destination)


def _is_same_file(first: str | os.PathLike[str], second: Path) -> bool:
    try:
        return second.samefile(user_path(first))
    except (OSError, ValueError):
        return False


@contextmanager
def _draft_of(
    path: str | os.PathLike[str], suffixes: Sequence[str] = _SUFFIXES, inputs: Iterable[object] = ()
) -> Iterator[tuple[Path, Path]]:
    """A temporary path beside the destination, because only a rename within one file system is atomic."""
    shown = os.fspath(path)
    suffix = Path(shown).suffix.lower()
    if suffix not in suffixes:
        raise AskAgainError(f"Cannot tell the format of {shown!r}. End the name with one of {', '.join(suffixes)}.")
    destination = Path(os.path.realpath(user_path(shown)))
    for given in inputs:
        if isinstance(given, str | os.PathLike) and _is_same_file(given, destination):
            raise AskAgainError(f"{shown} would replace {os.fspath(given)}, which is being read. Choose another name.")
    try:
        if not destination.parent.is_dir():
            raise AskAgainError(f"Cannot write {shown}: there is no folder {destination.parent}. Make it first.")
        if destination.exists() and not (destination.is_file() and os.access(destination, os.W_OK)):
            raise AskAgainError(f"Cannot write {shown}: it is read-only or not a file. Choose another name.")
        with TemporaryDirectory(prefix=".askagain-", dir=destination.parent) as folder:
            yield Path(folder, "table" + suffix), destination
    except OSError as error:
        raise AskAgainError(
            f"Cannot write {shown}: {error.strerror or error}. Close it if it is open, or choose another place."
        ) from None


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Only numbers, booleans and text: lists as JSON, dates in ISO form, NaN as missing."""
    nested = [_as_json(column) for column in frame.select(cs.nested())]
    return frame.with_columns(nested).with_columns(
        cs.float().fill_nan(None), (~(cs.numeric() | cs.boolean())).cast(pl.String)
    )


def _as_json(column: pl.Series) -> pl.Series:
    texts = [None if cell is None else json.dumps(cell, ensure_ascii=False, default=str) for cell in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _guarded_frame(frame: pl.DataFrame) -> pl.DataFrame:
    headers = pl.select(guarded(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    texts = [
        guarded(pl.nth(at)).alias(name) for at, (name, kind) in enumerate(frame.schema.items()) if kind == pl.String
    ]
    return frame.with_columns(texts).rename(dict(zip(frame.columns, headers, strict=True)))


def _write_workbook(frame: pl.DataFrame, path: Path) -> None:
    """Cell by cell: polars' own writer lets `{=...}` through as a formula and cuts long text short."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    _check_cell_lengths(frame)
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet, stays_text = book.add_worksheet(), book.add_format({"quote_prefix": True})
    sheet.freeze_panes(1, 0)
    is_formula = re.compile(FORMULA_START).match
    for row, cells in enumerate(chain([frame.columns], frame.iter_rows())):
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif not isinstance(cell, str) and abs(cell) <= _EXCEL_LARGEST_INTEGER:
                sheet.write_number(row, column, cell)
            elif (text := str(cell)).startswith("<r>"):  # XlsxWriter would take it for its own markup
                sheet.write_rich_string(row, column, text[0], text[1], text[2:])
            else:
                sheet.write_string(row, column, text, stays_text if is_formula(text) else None)
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from None


def _for_one_sheet(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    parts = []
    for frame in frames:
        parts.append(frame)
        if sum(map(len, parts)) >= EXCEL_ROWS or frame.width > EXCEL_COLUMNS:
            raise AskAgainError(
                f"The table is too large: an Excel sheet holds {EXCEL_ROWS - 1:,} rows under its header "
                f"and {EXCEL_COLUMNS:,} columns. {_OTHER_FORMAT}"
            )
    return pl.concat(parts)


def _check_cell_lengths(frame: pl.DataFrame) -> None:
    for column in frame.select(cs.string()):
        # Excel counts UTF-16 units, so an emoji is two.
        lengths = column.str.len_chars() + column.str.count_matches("[\U00010000-\U0010ffff]")
        for row in (lengths > EXCEL_CELL_LENGTH).arg_true().head(1):
            raise AskAgainError(
                f"In row {row + 2}, {column.name} has {lengths[row]:,} characters, and an Excel cell holds "
                f"{EXCEL_CELL_LENGTH:,}. {_OTHER_FORMAT}"
            )
