"""Rows without an answer: a failed or empty call is missing, never "not mentioned"."""

import re
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices, Mask
from askagain.tables.columns import Columns
from askagain.tables.filters import whole
from askagain.tables.labels import quoted
from askagain.tables.numbers import MISSING
from askagain.tables.roles import normalise
from askagain.tables.table import Table, counted_rows

_SUCCESS = re.compile(
    r"ok|okay|success|successful|succeeded|completed?|done|finished|answered|valid|stop|endturn|true|200(ok)?"
)
_FAILURE = re.compile(
    r".*error|err|fail|failed|failure|timeout|timedout|refused|refusal|blocked|truncated|cutoff|incomplete"
    r"|invalid|length|maxtokens|contentfilter|empty|cancell?ed|ratelimit|ratelimited|false|4(00|01|03|04|08|29)|50[0-4]"
)
_ERROR_HEADERS = ("error", "errormessage", "errormsg", "exception")
_ERROR = re.compile(r"[^\W\d_]{2}|^[45]\d\d$")  # words or an HTTP status, and not a column of numbers
_NO_ERROR = re.compile(r"false|no|ok|success|no error|nil")


def without_failures(table: Table, status: int | None, rows: Indices, notes: list[str]) -> Indices:
    failed = None if status is None else failed_rows(table, status)
    if status is None or failed is None or not failed[rows].any():
        return rows
    failed = failed[rows]
    cells, name = table.cells(status), table.names[status]
    words = sorted({cells.texts[code].strip() for code in np.unique(cells.codes[rows[failed]])})
    shown = ", ".join(map(quoted, words[:5])) + (", ..." if len(words) > 5 else "")
    if failed.all():
        raise AskAgainError(
            f"No row is left: {name} is never a success ({shown}). "
            "Write a success as ok, or ignore the column with --column status="
        )
    notes.append(f"Left out {counted_rows(int(failed.sum()))} whose {name} is not a success ({shown}).")
    return rows[~failed]


def error_rows(table: Table, columns: Columns, used: Container[int | None] = ()) -> Mask:
    """The rows with a message in a column such as `error`, if no status column has the last word."""
    failed = np.zeros(table.height, np.bool_)
    if columns.is_assigned("status") or columns.having("status"):
        return failed
    for at, header in enumerate(table.headers):
        if normalise(header) in _ERROR_HEADERS and at not in used:
            cells = table.cells(at)
            words = [whole(text.strip().lower()) for text in cells.texts]
            is_error = [
                word not in MISSING and bool(_ERROR.search(word)) and not _NO_ERROR.fullmatch(word) for word in words
            ]
            failed |= np.array(is_error)[cells.codes]
    return failed & ~failed.all()


def without_errors(
    table: Table, columns: Columns, used: Container[int | None], rows: Indices, notes: list[str]
) -> Indices:
    failed = error_rows(table, columns, used)[rows]
    if failed.all():
        raise AskAgainError("No row is left: all report an error. To keep them, pass --column status=")
    if failed.any():
        first = table.place(int(rows[failed.argmax()]))
        notes.append(f"Left out {counted_rows(int(failed.sum()))} with an error, starting at {first}.")
    return rows.compress(~failed)


def without_empty_answers(
    table: Table, columns: Columns, rows: Indices, values: NDArray[np.float64], notes: list[str]
) -> tuple[Indices, NDArray[np.float64]]:
    """An empty answer is missing, though a scorer will have given it 0."""
    texts = columns.having("text")
    if len(texts) != 1 or values.all():
        return rows, values
    cells = table.cells(texts[0])
    empty = np.array([not text.strip() for text in cells.texts])[cells.codes[rows]]
    # Otherwise the column is not each row's whole answer, but a quotation, or an answer written only once.
    is_answer = not values[empty].any() and not values[~empty].all()
    if not (empty.any() and is_answer):
        return rows, values
    notes.append(f"Left out {counted_rows(int(empty.sum()))} with an empty {table.names[texts[0]]}: no answer came.")
    return rows[~empty], values[~empty]


def failed_rows(table: Table, status: int) -> Mask | None:
    """Every row whose status is not a success, or None if the column is about something else."""
    cells = table.cells(status)
    words = [normalise(whole(text.strip())) for text in cells.texts]
    succeeded = np.array([bool(_SUCCESS.fullmatch(word)) for word in words])
    if not succeeded.any() and not any(map(_FAILURE.fullmatch, words)):
        return None
    return ~succeeded[cells.codes]
