"""From a path to bytes, and from bytes to the reader of their format."""

import gzip
import io
import os
import re
import string
import zlib
from pathlib import Path
from typing import Any

import polars as pl

from askagain.errors import AskAgainError
from askagain.paths import user_path
from askagain.tables.delimited import read_delimited
from askagain.tables.excel import read_excel
from askagain.tables.exports import is_page
from askagain.tables.exports.inspect_ai import is_log_archive, read_log_archive
from askagain.tables.formulas import without_guards
from askagain.tables.json_records import first_document, read_json
from askagain.tables.limits import check_bytes, check_shape
from askagain.tables.store import is_store, read_store
from askagain.tables.table import PolarsTable, Table

_FORMATS = "Save it as CSV, TSV, Excel, Parquet, JSON or JSON Lines."


def read_file(source: str | os.PathLike[str]) -> Table:
    """Libraries get the bytes and never the path, which they would take for a URL or a pattern."""
    return read_store(source) if is_store(source) else table_in(*_read_bytes(source))


def read_document_or_file(source: str | os.PathLike[str], key: str) -> dict[str, Any] | Table:
    """A JSON object that has `key`, or else the file's table. A pipe can be read only once."""
    if is_store(source):
        return read_store(source)
    path, data = _read_bytes(source)
    # Without its zero bytes, the start of UTF-16 text reads like ASCII.
    if re.match(rb"[\x80-\xff]*\s*(```\w*\s*)?\{", data[:4096].replace(b"\0", b"")):
        document = first_document(_without_fence(_decode(data)[0]))
        if key in document:
            return dict(document)
    return table_in(path, data)


def table_in(path: Path, data: bytes) -> Table:
    if data.startswith(b"PAR1"):
        return _read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_log_archive(data) if is_log_archive(data) else read_excel(data)
    text, encoding = _decode(data)
    text = _without_fence(text)
    table = read_json(text, is_page) if is_json(path, text) else without_guards(read_delimited(text), text)
    check_shape(table.height, len(table.headers))
    if not encoding.lower().startswith(("ascii", "utf")):
        accent = len(text) - len(text.lstrip(string.printable))
        example = text[max(accent - 20, 0) : accent + 20]
        table.notes += (
            f"Read the file as {encoding}, a guess, which gives {example!r}. If that is wrong, save it as UTF-8.",
        )
    return table


def is_json(path: Path, text: str) -> bool:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    opening = r"\s*(\{|\[\s*[\[{])"  # and not a title such as [Draft]
    return suffix in (".json", ".jsonl", ".ndjson") or bool(re.match(opening, text))


def _without_fence(text: str) -> str:
    """A table copied out of a chat comes between ``` lines. The first stays, empty, to keep the numbering."""
    if not text.startswith("```"):
        return text
    return "\n" + text.partition("\n")[2].rstrip().removesuffix("```")


def _read_bytes(source: str | os.PathLike[str]) -> tuple[Path, bytes]:
    shown = os.fspath(source)
    path = user_path(source)
    try:
        check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data, cell_ends = io.BytesIO(), 0
            while block := stream.read(2**22):
                check_bytes(data.tell() + len(block))
                cell_ends += len(block) - len(block.translate(None, b",;\n"))
                check_shape(cell_ends, 1)  # before a parser has spent gigabytes on finding it out
                data.write(block)
            return path, data.getvalue()
    except FileNotFoundError:
        way_out = "Download it first: URLs are not read." if "://" in shown else "Check the path."
        raise AskAgainError(f"There is no file {shown}. {way_out}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise AskAgainError(f"{shown} is a damaged or cut-off gzip file. Compress or copy it again.") from None
    except OSError as error:
        raise AskAgainError(f"Cannot read {shown}: {error.strerror}. Give a readable file.") from None


def _decode(data: bytes) -> tuple[str, str]:
    """The text and the name of its encoding."""
    import chardet

    # All of the bytes, because the first accent can come late. Each code page that no spreadsheet saves
    # would only be one more wrong guess.
    encoding = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        encoding_era=chardet.EncodingEra.ALL & ~(chardet.EncodingEra.MAINFRAME | chardet.EncodingEra.LEGACY_REGIONAL),
        exclude_encodings=["utf-7", "hz", "johab", "mac-iceland", "mac-latin2", "mac-turkish"],
    )["encoding"]
    if encoding is None:
        raise AskAgainError(f"The file is neither text nor a known table format. {_FORMATS}")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeDecodeError as error:
        raise AskAgainError(
            f"The file looks like {encoding} text, but byte {error.start:,} is not. Save it again as UTF-8."
        ) from None


def _read_parquet(data: bytes) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return PolarsTable(scan.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise AskAgainError(f"The Parquet file is damaged ({error}). Write or copy it again.") from None
