"""A table of raw answers: which rows are answers, which of them failed, and their texts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from askagain.errors import AskAgainError, choices
from askagain.tables.answer_keys import answer_of_rows
from askagain.tables.citations import text_series
from askagain.tables.codes import Indices, Mask
from askagain.tables.columns import ColumnOption, Columns
from askagain.tables.filters import WhereOption, matching_rows
from askagain.tables.keys import KeptRows
from askagain.tables.labels import Labels
from askagain.tables.large_files import read_in_pieces
from askagain.tables.missing import error_rows, failed_rows
from askagain.tables.numbers import MISSING
from askagain.tables.roles import PANEL_ROLES, normalise
from askagain.tables.selection import is_blank
from askagain.tables.sources import Source, read_table
from askagain.tables.table import Table, cell_text

OK, EMPTY = "ok", "empty"
SHORTEST_COPY = 200  # characters; a model may well give a shorter answer twice
_TEXTS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Answers:
    """`kept` has every row that was asked for, and `answer` says whose it is. The rest has one element an answer."""

    kept: KeptRows
    answer: Indices
    rows: Indices  # of the table: the one with the text
    text: int
    ids: pl.Series
    status: pl.Series
    fingerprints: pl.Series  # null for a short text
    brand: Labels | None  # of each kept row
    one_brand_each: bool  # so the brand is what was asked about, and not a score
    notes: list[str]

    @property
    def succeeded(self) -> Mask:
        return (self.status == OK).to_numpy()

    def texts(self) -> Iterator[tuple[Indices, pl.Series]]:
        """The answers that succeeded, some at a time."""
        answers = np.flatnonzero(self.succeeded)
        for start in range(0, len(answers), _TEXTS_AT_ONCE):
            chosen = answers[start : start + _TEXTS_AT_ONCE]
            yield chosen, _texts(self.kept.table, self.text, self.rows[chosen])

    def labels(self, column: int) -> list[str]:
        cells = self.kept.table.cells(column)
        return list(map(cells.texts.__getitem__, cells.codes[self.rows].tolist()))


def open_answers(source: Source, column: ColumnOption) -> Table:
    if isinstance(source, str | os.PathLike):
        source = read_in_pieces(source, lambda piece: answer_columns(piece, column)[1]) or source
    return read_table(source)


def answer_columns(table: Table, column: ColumnOption) -> tuple[Columns, int]:
    """The roles, and the column of the texts."""
    columns = Columns(table, column, PANEL_ROLES)
    if not columns.having("text"):  # answers too short to be told from ids
        for at in columns.having("answer"):
            columns.roles[at] = "text" if normalise(table.headers[at]) == "answer" else "answer"
    if (text := columns.best("text")) is None:
        raise AskAgainError(
            "The table has no column of answers to score, such as `text`. Name yours with --column text=NAME, or leave "
            f"out --brands if the table is scored already. {choices('', table.names, 30)}"
        )
    return columns, text


def read_answers(table: Table, where: WhereOption, column: ColumnOption) -> Answers:
    (columns, text), notes = answer_columns(table, column), list(table.notes)
    kept = KeptRows(table, columns, matching_rows(table, columns, where, notes))

    def filled(role: str) -> int | None:
        at = columns.best(role)
        return None if at is None or is_blank(table, at) else at

    hashes, lengths = _fingerprints(table, text, kept.rows)
    identifier, brand = filled("answer"), filled("brand")
    answer, one_brand_each = answer_of_rows(
        kept, identifier, brand, np.unique(hashes, return_inverse=True)[1], lengths > 0, notes
    )
    order = np.lexsort((lengths == 0, answer))
    chosen = order[np.flatnonzero(np.diff(answer[order], prepend=-1))]
    rows = kept.rows[chosen]

    status = pl.Series(np.where(lengths[chosen] > 0, OK, EMPTY))
    status = status.scatter(np.flatnonzero(error_rows(table, columns)[rows]), "error")
    if (at := filled("status")) is not None and (failed := failed_rows(table, at)) is not None:
        written = pl.Series([label.strip() or "unknown" for label in table.cells(at).texts])
        status = written.gather(table.cells(at).codes[rows]).zip_with(pl.Series(failed[rows]), status)
    elif at is not None:
        columns.roles[at] = None
    if not (status == OK).any():
        found = ", ".join(map(repr, status.unique().sort().head(5)))
        raise AskAgainError(
            f"There is no answer to score: all are {found}. Check that {table.names[text]} holds the answers, or name "
            "their column with --column text=NAME. To ignore the status, pass --column status="
        )
    ids = pl.Series(np.arange(1, len(rows) + 1)).cast(pl.String)
    if identifier is not None:
        own = pl.Series(kept.labels(identifier).levels).gather(kept.labels(identifier).codes[chosen])
        ids = own.zip_with(own != "", "no id " + ids)
    spelled = [
        f"h{h:016x}" if n >= SHORTEST_COPY else None for h, n in zip(hashes[chosen], lengths[chosen], strict=True)
    ]
    brands = None if brand is None else kept.labels(brand)
    return Answers(
        kept, answer, rows, text, ids, status, pl.Series(spelled, dtype=pl.String), brands, one_brand_each, notes
    )


def _texts(table: Table, column: int, rows: Indices) -> pl.Series:
    stored = table.values(column, rows)
    if isinstance(stored, pl.Series) and stored.dtype == pl.String:
        return stored.fill_null("")
    return text_series(list(map(cell_text, stored.to_list() if isinstance(stored, pl.Series) else stored)))


def _fingerprints(table: Table, column: int, rows: Indices) -> tuple[np.typing.NDArray[np.uint64], Indices]:
    """A hash of each text, and its length, which is 0 where no answer came."""
    hashes, lengths = [], []
    for start in range(0, len(rows), _TEXTS_AT_ONCE):
        texts = _texts(table, column, rows[start : start + _TEXTS_AT_ONCE]).str.strip_chars()
        hashes.append(texts.hash().to_numpy())
        lengths.append((texts.str.len_chars() * ~texts.str.head(5).str.to_lowercase().is_in(MISSING)).to_numpy())
    return np.concatenate(hashes), np.concatenate(lengths).astype(np.intp)
