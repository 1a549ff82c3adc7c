"""A table of raw answers: which rows are answers, which of them failed, and their texts."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from askagain.errors import AskAgainError, choices
from askagain.tables.answer_keys import answer_of_rows
from askagain.tables.codes import Indices, Mask
from askagain.tables.columns import ColumnOption, Columns
from askagain.tables.filters import WhereOption, matching_rows
from askagain.tables.keys import KeptRows
from askagain.tables.labels import Labels
from askagain.tables.large_files import read_in_pieces
from askagain.tables.limits import MAX_TEXT
from askagain.tables.missing import failed_rows, other_failures
from askagain.tables.numbers import MISSING
from askagain.tables.roles import PANEL_ROLES, normalise
from askagain.tables.selection import is_blank
from askagain.tables.sources import Source, read_table
from askagain.tables.store import is_store
from askagain.tables.table import Table, as_list, cell_text, text_series

OK, EMPTY = "ok", "empty"
SHORTEST_COPY = 200  # characters; a model may well give a shorter answer twice
_TEXTS_AT_ONCE = 2_000
_ID = re.compile(r"\S*\d\S*|[a-f]{4,}|\w?")
# What a script stores in place of an answer. "I know nothing about Acme" is an answer.
_ERROR_TEXT = r"(?i)^(?:\[(?:error|failed|timeout)[^\]]*\]|(?:\w*error|exception)(?: code)? ?:|error \d{3}\b|error$)"
_REFUSAL_TEXT = (
    r"(?i)^(?:(?:i.m |i am )?sorry,? (?:but )?)?i(?: can.?t| cannot|.m unable to| am unable to) "
    r"(?:help|assist|comply)(?: you)?(?: with)?(?: (?:that|this)(?: request)?)?\.?$"
)
_LONGEST_ERROR = 500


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
            texts = _texts(self.kept.table, self.text, self.rows[chosen])
            # An escaped line break would join its "n" to the next word. Two characters stay two, for the spans.
            escaped = texts.str.contains("\\n", literal=True) & ~texts.str.contains("\n", literal=True)
            if escaped.any():
                texts = texts.str.replace_all("\\n", " \n", literal=True).zip_with(escaped, texts)
            yield chosen, texts

    def labels(self, column: int) -> list[str]:
        return self.kept.table.texts(column, self.rows)


def open_answers(source: Source, column: ColumnOption) -> Table:
    if isinstance(source, str | os.PathLike) and not is_store(source):
        source = read_in_pieces(source, lambda piece: answer_columns(piece, column)[1]) or source
    return read_table(source)


def answer_columns(table: Table, column: ColumnOption) -> tuple[Columns, int]:
    """The roles, and the column of the texts."""
    columns = Columns(table, column, PANEL_ROLES)
    if not columns.having("text", "mentioned", "fingerprint"):
        for at in columns.having("answer"):  # answers of a word or two pass for ids
            if normalise(table.headers[at]) == "answer" and not all(map(_ID.fullmatch, table.cells(at).texts)):
                columns.roles[at] = "text"
    if (text := columns.best("text")) is None:
        raise AskAgainError(
            "".join(f"{note} " for note in table.notes[:1])
            + "The table has no column of answers to score, such as `text`. Name yours with --column text=NAME. If it "
            f"is scored already, give it to the other commands without --brands. {choices('', table.names, 30)}"
        )
    return columns, text


def read_answers(table: Table, where: WhereOption, column: ColumnOption) -> Answers:
    (columns, text), notes = answer_columns(table, column), list(table.notes)
    kept = KeptRows(table, columns, matching_rows(table, columns, where, notes))

    def filled(role: str) -> int | None:
        at = columns.best(role)
        return None if at is None or is_blank(table, at) else at

    hashes, lengths, verdicts = _first_look(table, text, kept.rows)
    if lengths.max() > MAX_TEXT:
        raise AskAgainError(
            f"The answer in {kept.place(int(lengths.argmax()))} has {lengths.max():,} characters, and the limit is "
            f"{MAX_TEXT:,}. Look there for a stray quote that joins many rows, or shorten it."
        )
    identifier, brand = filled("answer"), filled("brand")
    answer, one_brand_each = answer_of_rows(
        kept, identifier, brand, np.unique(hashes, return_inverse=True)[1], lengths > 0, notes
    )
    order = np.lexsort((lengths == 0, answer))
    chosen = order[np.flatnonzero(np.diff(answer[order], prepend=-1))]
    rows = kept.rows[chosen]

    status = verdicts.gather(chosen)
    if columns.is_assigned("status") and not columns.having("status"):
        status = status.replace(["error", "refused"], OK)
    for word, marked in other_failures(table, columns):
        status = status.scatter(np.flatnonzero(marked[rows]), word)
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
    if ids.n_unique() < len(ids):
        notes.append("Some answers share an id, and are told apart by their prompt, model or other columns.")
    brands = None if brand is None else kept.labels(brand)
    return Answers(
        kept, answer, rows, text, ids, status, pl.Series(spelled, dtype=pl.String), brands, one_brand_each, notes
    )


def _texts(table: Table, column: int, rows: Indices) -> pl.Series:
    stored = table.values(column, rows)
    if isinstance(stored, pl.Series) and stored.dtype == pl.String:
        return stored.fill_null("")
    return text_series(list(map(cell_text, as_list(stored))))


def _first_look(table: Table, column: int, rows: Indices) -> tuple[np.typing.NDArray[np.uint64], Indices, pl.Series]:
    """Each text's hash, its length, which is 0 where no answer came, and the status that it shows by itself."""
    text = pl.col("text")
    # Only a store is sure not to have written "None" for a missing text.
    blanks = [""] if table.batches else MISSING
    start, is_empty = text.str.head(_LONGEST_ERROR), text.str.head(5).str.to_lowercase().is_in(blanks)
    is_error = (start == text) & start.str.contains(_ERROR_TEXT)
    status = pl.when(is_empty).then(pl.lit(EMPTY)).when(is_error).then(pl.lit("error"))
    status = status.when(start.str.contains(_REFUSAL_TEXT)).then(pl.lit("refused"))
    found = pl.concat(
        pl.DataFrame({"text": _texts(table, column, rows[at : at + _TEXTS_AT_ONCE]).str.strip_chars()}).select(
            hash=text.hash(), length=text.str.len_chars() * ~is_empty, status=status.otherwise(pl.lit(OK))
        )
        for at in range(0, len(rows), _TEXTS_AT_ONCE)
    )
    return found["hash"].to_numpy(), found["length"].to_numpy().astype(np.intp), found["status"]
